package toolchain

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Rust is a release of rustc, with cargo.
var Rust = Kind{
	Name: "Rust", Image: "rust", DefaultTag: "1", TagParts: 2, Packages: []string{"cargo"},
	program: "rustc", inspect: Host.rust,
	installs: []string{".rustup/toolchains/stable-*/bin/rustc", ".rustup/toolchains/[0-9]*/bin/rustc"},
}

var previewChannel = lazyregexp.New(`^(nightly|beta)(-\d{4}-\d\d-\d\d)?`)

// RustPreview returns the kind for a channel such as nightly or beta-2026-01-31, and nil for
// any other. No official image has one, so it must be among the toolchains of the host's rustup.
func RustPreview(channel string) *Kind {
	channel = previewChannel.FindString(channel)
	if channel == "" {
		return nil
	}
	inspect := func(h Host, ctx context.Context, program string) (Toolchain, error) {
		if !strings.Contains(program, "/"+channel+"-") {
			return Toolchain{}, fmt.Errorf("the project asks for %s, which this host's rustup does not have", channel)
		}
		return h.rust(ctx, program)
	}
	// The host's triple follows the channel, and starts with a letter where a date does not.
	return &Kind{Name: Rust.Name, program: Rust.program, inspect: inspect, installs: []string{".rustup/toolchains/" + channel + "-[a-z]*/bin/rustc"}}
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
