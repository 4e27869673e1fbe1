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
	Name string // such as "node"
	// Version is that of the tool, such as "22" or "lts", not of the feature. It is "" if the file gives none.
	Version string
}

// features returns the features that are turned on, sorted by their ids, such as "ghcr.io/devcontainers/features/node:1".
func features(written map[string]any) []Feature {
	var all []Feature
	for _, id := range slices.Sorted(maps.Keys(written)) {
		var version string
		switch value := written[id].(type) {
		case bool:
			if !value {
				continue
			}
		case string:
			version = value
		case map[string]any:
			if option, ok := value["version"]; ok {
				version = fmt.Sprint(option)
			}
		}
		name, _, _ := strings.Cut(path.Base(id), "@")
		name, _, _ = strings.Cut(name, ":")
		all = append(all, Feature{Name: name, Version: version})
	}
	return all
}
