package plan

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/environ"
)

// homeBins are where npm, pip, go and cargo put the programs that they install in a lane.
var homeBins = []string{layout.Home + "/.local/bin", layout.Home + "/go/bin", layout.Home + "/.cargo/bin"}

// installInHome sends installs to HOME, because the image is read-only. Go and cargo go there by themselves.
var installInHome = []string{
	"NPM_CONFIG_PREFIX=" + layout.Home + "/.local",
	// Without this a distribution's pip refuses even --user. It cannot break a read-only system.
	"PIP_BREAK_SYSTEM_PACKAGES=1",
}

// searchPath returns the PATH of a lane whose environment is env so far: the git
// shim, what was installed in HOME, the mounted toolchains, and the image's own.
func searchPath(env []string, hostMounts []mounts.Mount) string {
	var mounted []string
	for _, m := range hostMounts {
		mounted = append(mounted, m.BinDir())
	}
	var path []string
	for _, dir := range slices.Concat([]string{layout.Bin}, homeBins, mounted, filepath.SplitList(environ.Lookup(env, "PATH"))) {
		if dir != "" && !slices.Contains(path, dir) {
			path = append(path, dir)
		}
	}
	return strings.Join(path, ":")
}
