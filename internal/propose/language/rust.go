package language

import (
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/version"

	"cmp"
	"strings"

	"github.com/BurntSushi/toml"
)

func readRust(dir source.Dir) (Recipe, error) {
	type table struct {
		RustVersion any `toml:"rust-version"` // a string, or a table if it is inherited from the workspace
	}
	var manifest struct {
		Package   table
		Workspace struct{ Package table }
	}
	if err := dir.Decode("Cargo.toml", toml.Unmarshal, &manifest); err != nil {
		return Recipe{}, err
	}
	r := Recipe{GeneratedDirs: []string{"target"}, Packages: CCompiler}
	if !dir.Ignores("target") {
		// Create it during setup, so that ignoreCommand finds it before the first build.
		r.Setup = [][]string{{"mkdir", "-p", "target"}}
	}
	if dir.Has("Cargo.lock") {
		r.Setup = append(r.Setup, []string{"cargo", "fetch", "--locked"})
		r.Checks = []Check{{"test", []string{"cargo", "test", "--workspace", "--locked"}}}
	} else {
		// Setup does not run cargo fetch, which would write Cargo.lock and so change the worktree.
		r.Checks = []Check{{"test", []string{"cargo", "test", "--workspace"}}}
		if !dir.Ignores("Cargo.lock") {
			r.Notes = []string{"commit or ignore " + dir.PathOf("Cargo.lock") + ": an agent that runs cargo writes one, which counts as a change"}
		}
	}

	for _, t := range []table{manifest.Workspace.Package, manifest.Package} {
		if oldest, ok := t.RustVersion.(string); ok {
			r.Versions = version.Range(">=" + oldest)
		}
	}
	if file := dir.FirstExisting("rust-toolchain", "rust-toolchain.toml"); file != "" {
		var pin struct{ Toolchain struct{ Channel string } }
		_ = dir.Decode(file, toml.Unmarshal, &pin) // a file that is not TOML holds only the channel
		channel := cmp.Or(pin.Toolchain.Channel, strings.TrimSpace(dir.Text(file)))
		if channel != "" && channel == version.Truncate(channel, 3) { // a version, and not "stable" or "nightly"
			r.Versions = version.Range(channel)
			r.Tag = channel
		}
		if len(version.Parts(r.Tag)) != 3 {
			r.Notes = append(r.Notes, dir.PathOf(file)+" names no exact release; rustup cannot install one in a lane, so choose an image that has it")
		}
	}
	return r, nil
}
