package devcontainer

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Feature is a tool that the file adds to its image.
type Feature struct {
	ID   string // as written, such as "ghcr.io/devcontainers/features/node:1"
	Name string // such as "node"
	// Version is that of the tool, such as "22" or "lts", not of the feature. It is "" if the file gives none.
	Version string
	Options map[string]string
}

// features returns the features that are turned on, sorted by ID.
func features(written map[string]any) []Feature {
	var all []Feature
	for _, id := range slices.Sorted(maps.Keys(written)) {
		options := map[string]string{}
		switch value := written[id].(type) {
		case bool:
			if !value {
				continue
			}
		case string:
			options["version"] = value
		case map[string]any:
			for name, option := range value {
				options[name] = fmt.Sprint(option)
			}
		}
		name, _, _ := strings.Cut(path.Base(id), "@")
		name, _, _ = strings.Cut(name, ":")
		all = append(all, Feature{ID: id, Name: name, Version: options["version"], Options: options})
	}
	return all
}
