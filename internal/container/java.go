package container

import (
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/environ"
)

// JavaOptions is the variable whose options every JVM takes.
const JavaOptions = "JAVA_TOOL_OPTIONS"

// WithJavaHome returns env with an option that gives a JVM the lane's HOME. A JVM takes
// its home from /etc/passwd, and many images have a user of their own with the lane's uid.
// The options that env has come later, so they win.
func WithJavaHome(env []string) []string {
	options := strings.TrimSpace("-Duser.home=" + layout.Home + " " + environ.Lookup(env, JavaOptions))
	return environ.Merge(env, []string{JavaOptions + "=" + options})
}
