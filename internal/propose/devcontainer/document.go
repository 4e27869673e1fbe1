package devcontainer

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/laneward/laneward/internal/util/fault"
)

const maxFileBytes = 256 << 10

// A document is a devcontainer.json as it is written.
type document struct {
	Image string
	Build struct {
		Dockerfile, Context, Target string
		Args                        map[string]*scalar
		Options                     any
	}
	DockerFile, Context string // the older places of build.dockerfile and build.context

	DockerComposeFile oneOrMore
	Service           string

	ContainerEnv, RemoteEnv map[string]*scalar
	Features                map[string]any

	OnCreateCommand, UpdateContentCommand, PostCreateCommand json.RawMessage

	InitializeCommand, PostStartCommand, PostAttachCommand any
	Mounts, WorkspaceMount                                 any
	RunArgs, Privileged, CapAdd, SecurityOpt               any
}

// parse reads JSON with comments and trailing commas.
func parse(name, text string) (*document, error) {
	switch {
	case len(text) > maxFileBytes:
		return nil, fault.Input("%s is over the limit of 256 KiB", name)
	case strings.Contains(text, "\x00"):
		return nil, fault.Input("%s is UTF-16 or binary", name).Hint("save it as UTF-8")
	case strings.TrimSpace(text) == "":
		return nil, fault.Input("%s is empty", name)
	}
	// hujson wants UTF-8 even in a comment, and a line break after the last one.
	standard, err := hujson.Standardize([]byte(strings.ToValidUTF8(text, "\ufffd") + "\n"))
	if err != nil {
		return nil, fault.Input("%s: %s", name, strings.TrimPrefix(err.Error(), "hujson: "))
	}
	var doc document
	decoder := json.NewDecoder(bytes.NewReader(standard))
	decoder.UseNumber() // the version 3.10 is not 3.1
	err = decoder.Decode(&doc)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if wrong.Field == "" {
			return nil, fault.Input("%s must be one JSON object, in braces", name)
		}
		key := strings.ToLower(wrong.Field[:1]) + wrong.Field[1:]
		return nil, fault.Input("%s: unexpected %s in %s", name, wrong.Value, key)
	}
	if err != nil {
		return nil, fault.Input("%s: %w", name, err)
	}
	return &doc, nil
}

// leftOut returns the keys that ask for something and are not read: those that
// reach the host or loosen the container, and the commands of an editor's session.
func (d *document) leftOut() []string {
	var keys []string
	for key, value := range map[string]any{
		"initializeCommand": d.InitializeCommand, "postStartCommand": d.PostStartCommand, "postAttachCommand": d.PostAttachCommand,
		"mounts": d.Mounts, "workspaceMount": d.WorkspaceMount, "build.options": d.Build.Options,
		"runArgs": d.RunArgs, "privileged": d.Privileged, "capAdd": d.CapAdd, "securityOpt": d.SecurityOpt,
	} {
		if !isEmpty(value) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case []any:
		return len(value) == 0
	case map[string]any:
		return len(value) == 0
	}
	return value == nil || value == "" || value == false
}

// A scalar is a string, or a number or boolean as it is written.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if strings.IndexByte(`"[{`, data[0]) >= 0 {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// oneOrMore is a string or a list of them.
type oneOrMore []string

func (l *oneOrMore) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]string)(l))
	}
	*l = make(oneOrMore, 1)
	return json.Unmarshal(data, &(*l)[0])
}
