package propose

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/BurntSushi/toml"
)

func readRust(dir directory) (recipe, error) {
	type table struct {
		RustVersion any `toml:"rust-version"` // a string, or a table if it is inherited from the workspace
	}
	var manifest struct {
		Package   table
		Workspace struct{ Package table }
	}
	if err := dir.decode("Cargo.toml", toml.Unmarshal, &manifest); err != nil {
		return recipe{}, err
	}
	r := recipe{generatedDirs: []string{"target"}}
	if !dir.ignores("target") {
		// Create it during setup, so that ignoreCommand finds it before the first build.
		r.setup = [][]string{{"mkdir", "-p", "target"}}
	}
	if dir.has("Cargo.lock") {
		r.setup = append(r.setup, []string{"cargo", "fetch", "--locked"})
		r.checks = []Check{{"test", []string{"cargo", "test", "--workspace", "--locked"}}}
	} else {
		// Setup does not run cargo fetch, which would write Cargo.lock and so change the worktree.
		r.checks = []Check{{"test", []string{"cargo", "test", "--workspace"}}}
		if !dir.ignores("Cargo.lock") {
			r.notes = []string{"commit or ignore " + dir.pathOf("Cargo.lock") + ": an agent that runs cargo writes one, which counts as a change"}
		}
	}

	for _, t := range []table{manifest.Workspace.Package, manifest.Package} {
		if oldest, ok := t.RustVersion.(string); ok {
			r.versions = versionRange(">=" + oldest)
		}
	}
	if file := dir.firstExisting("rust-toolchain", "rust-toolchain.toml"); file != "" {
		var pin struct{ Toolchain struct{ Channel string } }
		_ = dir.decode(file, toml.Unmarshal, &pin) // a file that is not TOML holds only the channel
		channel := cmp.Or(pin.Toolchain.Channel, strings.TrimSpace(dir.textOrEmpty(file)))
		if channel != "" && channel == truncateVersion(channel, 3) { // a version, and not "stable" or "nightly"
			r.versions = versionRange(channel)
			r.tag = channel
		}
		if len(versionParts(r.tag)) != 3 {
			r.notes = append(r.notes, dir.pathOf(file)+" names no exact release; rustup cannot install one in a lane, so choose an image that has it")
		}
	}
	return r, nil
}

// rust finds the host's Rust, and mounts its sysroot.
func (h Host) rust(ctx context.Context) (toolchain, error) {
	version, err := h.queryLines(ctx, 1, "rustc", "--version")
	if err != nil {
		return toolchain{}, err
	}
	t := toolchain{version: truncateVersion(version[0], 3)}
	sysroot, err := h.queryLines(ctx, 1, "rustc", "--print", "sysroot")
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
