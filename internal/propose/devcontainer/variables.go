package devcontainer

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A reader fills in the variables of one file.
type reader struct {
	file, workspace string
	env             map[string]string // what the file has set so far
	unresolved      []string
}

// variable matches the format's own variables: the kind, then a name and a default.
// Any other ${...} is the shell's, and stays.
var variable = lazyregexp.New(`\$\{(localEnv|env|containerEnv|(?:local|container)WorkspaceFolder(?:Basename)?|devcontainerId)(?::([^:}]*)(:[^}]*)?)?\}`)

// unknown stands for a variable that has no value here. No valid value holds it.
const unknown = "\x00"

// maxRepeated is the size of the longest value that a variable may repeat, which keeps a small file from growing huge.
const maxRepeated = 4096

// substitute replaces each variable by its value, its default, or unknown.
// The host's environment counts as empty.
func (r *reader) substitute(text string) string {
	return variable.ReplaceAllStringFunc(text, func(written string) string {
		parts := variable.FindStringSubmatch(written)
		kind, name := parts[1], parts[2]
		fallback, hasFallback := strings.CutPrefix(parts[3], ":")
		value, isSet := r.env[name]
		switch {
		case kind == "containerEnv" && len(value) > maxRepeated:
			return unknown
		case kind == "containerEnv" && isSet:
			return value
		case kind == "containerEnv" && name == "PATH":
			return "$PATH"
		case kind == "containerWorkspaceFolder" && r.workspace != "":
			return r.workspace
		case kind == "containerWorkspaceFolderBasename" && r.workspace != "":
			return path.Base(r.workspace)
		case hasFallback:
			return fallback
		}
		return unknown
	})
}

// expand fills in variables, and reports whether all of them had a value.
func (r *reader) expand(text string) (string, bool) {
	text = r.substitute(text)
	if strings.Contains(text, unknown) {
		return "", false
	}
	return text, true
}

// resolve is expand, and notes the key of a value that it cannot fill in.
func (r *reader) resolve(key, text string) (string, bool) {
	text, ok := r.expand(text)
	if !ok {
		r.unresolved = append(r.unresolved, key)
	}
	return text, ok
}

// value is resolve for a key that may as well be empty as missing.
func (r *reader) value(key, text string) string {
	text, _ = r.resolve(key, text)
	return text
}

// readEnv lays one object of variables over r.env. A null unsets a variable.
func (r *reader) readEnv(key string, object map[string]*scalar) {
	next := maps.Clone(r.env)
	for _, name := range slices.Sorted(maps.Keys(object)) {
		written := object[name]
		if written == nil {
			delete(next, name)
			continue
		}
		resolve := r.resolve
		if name == "PATH" {
			resolve = r.resolveSearchPath
		}
		if value, ok := resolve(key+"."+name, string(*written)); ok {
			next[name] = value
		}
	}
	r.env = next
}

// pathElement matches one directory of a PATH. A colon inside ${...} does not end it.
var pathElement = lazyregexp.New(`(?:\$\{[^}]*\}|[^:])+`)

// resolveSearchPath is resolve for PATH. It drops only the directories that it cannot fill in.
func (r *reader) resolveSearchPath(key, text string) (string, bool) {
	var dirs []string
	complete := true
	for _, written := range pathElement.FindAllString(text, -1) {
		// The host's own PATH is a common slip for the container's, and without either no program is found.
		if slices.Contains([]string{"$PATH", "${PATH}", "${localEnv:PATH}", "${env:PATH}"}, written) {
			written = "${containerEnv:PATH}"
		}
		dir, ok := r.expand(written)
		if ok {
			dirs = append(dirs, dir)
		}
		complete = complete && ok
	}
	if !complete {
		r.unresolved = append(r.unresolved, key)
	}
	return strings.Join(dirs, ":"), len(dirs) > 0
}
