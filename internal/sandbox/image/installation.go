package image

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
)

// release is the version of the archive or package; scripts/dist sets it.
var release string

// An installation holds the clues to how laneward was installed.
type installation struct {
	// dir holds the program.
	dir     string
	release string
	module  debug.Module
}

func installationAt(dir string) installation {
	inst := installation{dir: dir, release: release}
	if info, ok := debug.ReadBuildInfo(); ok {
		inst.module = info.Main
	}
	return inst
}

// guestHint says how to get the guest that belongs with this laneward.
func (inst installation) guestHint() string {
	prefix := filepath.Dir(inst.dir)
	has := func(path string) bool {
		_, err := os.Stat(filepath.Join(prefix, path))
		return err == nil
	}
	switch {
	case inst.release != "" && has("share/doc/laneward/copyright"):
		return fmt.Sprintf("install the package again: sudo apt-get install --reinstall ./laneward_%s_%s.deb", inst.release, runtime.GOARCH)
	case inst.release != "":
		return fmt.Sprintf("copy bin/%s from laneward_%s_linux_%s.tar.gz into %s", guestName, inst.release, runtime.GOARCH, inst.dir)
	case inst.module.Sum != "": // only a downloaded module has one
		return fmt.Sprintf("GOBIN=%q go install %s/cmd/%s@%s", inst.dir, inst.module.Path, guestName, inst.module.Version)
	case has("cmd/" + guestName):
		return fmt.Sprintf("build both programs: make -C %q", prefix)
	case has("share/doc/laneward/LICENSE"):
		return fmt.Sprintf("in a checkout of Laneward: make && make install PREFIX=%q", prefix)
	}
	return fmt.Sprintf("in a checkout of Laneward: GOBIN=%q go install ./cmd/...", inst.dir)
}
