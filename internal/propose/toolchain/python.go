package toolchain

import (
	"context"
	"path/filepath"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/propose/version"
)

// Python is CPython with pip.
var Python = Kind{
	Name: "Python", Image: "python", DefaultTag: "3", TagParts: 2,
	Packages: []string{"python3", "python3-dev", "python3-pip", "python3-venv"},
	program:  "python3", inspect: Host.python,
	installs: []string{
		".pyenv/versions/3*/bin/python3", ".local/share/uv/python/cpython-*/bin/python3",
		".asdf/installs/python/3*/bin/python3", ".local/share/mise/installs/python/3*/bin/python3",
	},
}

// python finds the real interpreter behind the host's python3, which may be in a virtual
// environment or be a version manager's shim. It mounts only bin, lib and include, because
// configuration files may lie at the top of the prefix.
func (h Host) python(ctx context.Context, program string) (Toolchain, error) {
	answer, err := h.queryLines(ctx, 2, program, "-I", "-c", "import sys, ensurepip; print(sys.version.split()[0]); print(sys.base_prefix)")
	if err != nil {
		return Toolchain{}, err
	}
	t := Toolchain{Version: version.Truncate(answer[0], 3)}
	prefix := answer[1]
	if checkDedicated(prefix) != nil || !contains(prefix, "bin/python3") {
		return t, notDedicatedError(prefix)
	}
	lib := filepath.Join(prefix, "lib")
	mountedLibraries, err := checkLibraries(filepath.Join(prefix, "bin/python3"), lib)
	if err != nil {
		return t, err
	}
	if len(mountedLibraries) > 0 {
		// The interpreter may look for libpython at its path on the host, as pyenv's does.
		t.Env = []string{"LD_LIBRARY_PATH=" + layout.Toolchains + "/python/lib"}
	}
	pairs := []string{filepath.Join(prefix, "bin"), "python/bin", lib, "python/lib"}
	if contains(prefix, "include") { // for extension modules
		pairs = append(pairs, filepath.Join(prefix, "include"), "python/include")
	}
	return h.addMounts(t, pairs...)
}
