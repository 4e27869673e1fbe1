package toolchain

import (
	"context"
	"path/filepath"

	"github.com/laneward/laneward/internal/propose/version"
)

// Go is the Go toolchain.
var Go = Kind{
	Name: "Go", Image: "golang", DefaultTag: "1", TagParts: 2,
	program: "go", inspect: Host.golang,
	installs: []string{
		"sdk/go*/bin/go", "go/pkg/mod/golang.org/toolchain@*/bin/go", ".goenv/versions/*/bin/go",
		".asdf/installs/golang/*/go/bin/go", ".local/share/mise/installs/go/*/bin/go",
	},
}

// golang finds the host's Go, and mounts its GOROOT.
func (h Host) golang(ctx context.Context, program string) (Toolchain, error) {
	answer, err := h.queryLines(ctx, 2, program, "env", "GOVERSION", "GOROOT")
	if err != nil {
		return Toolchain{}, err
	}
	t := Toolchain{Version: version.Truncate(answer[0], 3)}
	root := answer[1]
	// Linux distributions move parts of GOROOT elsewhere and leave links, which would dangle in a lane.
	if !contains(root, "src/runtime") || !contains(root, "pkg/tool") || !contains(root, "bin/go") {
		return t, notDedicatedError(root)
	}
	if _, err := checkLibraries(filepath.Join(root, "bin/go")); err != nil {
		return t, err
	}
	return h.addMounts(t, root, "go")
}
