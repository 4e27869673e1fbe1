package toolchain

import (
	"context"
	"path/filepath"

	"github.com/laneward/laneward/internal/propose/version"
)

// Rust is rustc with cargo.
var Rust = Kind{
	Name: "Rust", Image: "rust", DefaultTag: "1", TagParts: 2,
	program: "rustc", inspect: Host.rust,
}

// rust finds the host's Rust, and mounts its sysroot.
func (h Host) rust(ctx context.Context, program string) (Toolchain, error) {
	answer, err := h.queryLines(ctx, 1, program, "--version")
	if err != nil {
		return Toolchain{}, err
	}
	t := Toolchain{Version: version.Truncate(answer[0], 3)}
	sysroot, err := h.queryLines(ctx, 1, program, "--print", "sysroot")
	if err != nil {
		return t, err
	}
	root := sysroot[0]
	if checkDedicated(root) != nil || !contains(root, "bin/cargo") {
		return t, notDedicatedError(root)
	}
	if _, err := checkLibraries(filepath.Join(root, "bin/cargo")); err != nil {
		return t, err
	}
	return h.addMounts(t, root, "rust")
}
