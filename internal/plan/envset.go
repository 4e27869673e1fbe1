package plan

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/environ"
)

// withSetVariables adds the variables of env.set to env, but for those that the person passes by name.
func withSetVariables(env, set, passedNames []string) []string {
	for _, entry := range set {
		name, value, _ := strings.Cut(entry, "=")
		added := []string{entry}
		switch name {
		case "PATH":
			added = []string{"PATH=" + expandPath(value, environ.Lookup(env, "PATH"))}
		case container.JavaOptions:
			added = container.WithJavaHome(added)
		}
		if !slices.Contains(passedNames, name) {
			env = environ.Merge(env, added)
		}
	}
	return env
}

// expandPath puts the lane's own PATH in place of the element $PATH of wanted. The git shim stays first.
func expandPath(wanted, own string) string {
	dirs := []string{layout.Bin}
	for dir := range strings.SplitSeq(wanted, ":") {
		if dir == "$PATH" || dir == "${PATH}" {
			dir = strings.TrimPrefix(own, layout.Bin+":")
		}
		dirs = append(dirs, dir)
	}
	return strings.Join(dirs, ":")
}
