package plan

import (
	"github.com/laneward/laneward/internal/guest/layout"
)

// homeBins are where npm, pip, go and cargo put the programs that they install in a lane.
var homeBins = []string{layout.Home + "/.local/bin", layout.Home + "/go/bin", layout.Home + "/.cargo/bin"}

// installInHome sends installs to HOME, because the image is read-only. Go and cargo go there by themselves.
var installInHome = []string{
	"NPM_CONFIG_PREFIX=" + layout.Home + "/.local",
	// Without this a distribution's pip refuses even --user. It cannot break a read-only system.
	"PIP_BREAK_SYSTEM_PACKAGES=1",
}
