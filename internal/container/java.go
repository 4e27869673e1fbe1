package container

import (
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/environ"
)

// withJavaHome returns env with an option that gives a JVM the lane's HOME. A JVM takes
// its home from /etc/passwd, and many images have a user of their own with the lane's uid.
// The options that env has come later, so they win.
func withJavaHome(env []string) []string {
	const name = "JAVA_TOOL_OPTIONS"
	options := strings.TrimSpace("-Duser.home=" + layout.Home + " " + environ.Lookup(env, name))
	return environ.Merge(env, []string{name + "=" + options})
}
