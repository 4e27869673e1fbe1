// Package rust reads Cargo's packages and workspaces.
package rust

import (
	"cmp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/netgate/registry"
	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/propose/version"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// Language is Rust.
var Language = language.Language{
	Name: "Rust", Manifests: []string{"Cargo.toml"}, Toolchain: &toolchain.Rust, Presets: []string{"@cargo"},
	Read: read, HasTests: hasTests,
}

// cargoManifest is the part of a Cargo.toml that says which crates it covers, and with which Rust.
type cargoManifest struct {
	Package   cargoPackage
	Workspace *struct {
		Package cargoPackage
		Exclude []string
	}
}

type cargoPackage struct {
	RustVersion any `toml:"rust-version"` // a string, or a table if it is inherited from the workspace
}

func read(dir source.Dir) (language.Recipe, error) {
	var manifest cargoManifest
	if err := dir.Decode("Cargo.toml", toml.Unmarshal, &manifest); err != nil {
		return language.Recipe{}, err
	}
	r := language.Recipe{GeneratedDirs: []string{"target"}}
	if !dir.Ignores("target") {
		// Create it during setup, so that ignoreCommand finds it before the first build.
		r.Setup = [][]string{{"mkdir", "-p", "target"}}
	}
	fetch, test := []string{"cargo", "fetch"}, []string{"cargo", "test", "--workspace"}
	if dir.Has("Cargo.lock") {
		fetch, test = append(fetch, "--locked"), append(test, "--locked")
	} else if !dir.Ignores("Cargo.lock") {
		r.Notes = []string{"commit or ignore " + dir.PathOf("Cargo.lock") + ": an agent that adds a dependency rewrites it, which counts as a change"}
	}
	r.Setup = append(r.Setup, fetch)
	r.Checks = []language.Check{{Name: "test", Command: test}}

	crates := sortCrates(&r, dir, manifest)
	requireRust(&r, crates)
	followToolchainFile(&r, dir)
	addCrateNeeds(&r, dir, crates)
	allowCargoSources(&r, dir, crates)
	return r, nil
}

// hasTests looks for any attribute that ends in test, such as tokio's, and for examples in comments.
func hasTests(root source.Dir) bool {
	marks := []string{"test]", "test)]", "test(", "```"}
	return slices.ContainsFunc(marks, func(mark string) bool { return len(root.FilesWith(".rs", mark)) > 0 })
}

// sortCrates returns the directories of the crates that cargo tests from dir. Below a lone
// package, further crates are projects of their own. Those that a workspace leaves out get a
// note, since they often need another target or toolchain.
func sortCrates(r *language.Recipe, dir source.Dir, manifest cargoManifest) []source.Dir {
	crates := []source.Dir{dir}
	var outside []string
	for _, sub := range dir.ProjectDirs(4, "Cargo.toml") {
		var inner cargoManifest
		_ = dir.Sub(sub).Decode("Cargo.toml", toml.Unmarshal, &inner) // cargo reports it, if it is a member
		switch {
		case source.IsWithin(sub, outside...) || slices.Contains(strings.Split(sub, "/"), "fuzz"):
		case manifest.Workspace == nil:
			outside = append(outside, sub)
		case inner.Workspace != nil || source.IsWithin(sub, manifest.Workspace.Exclude...):
			outside = append(outside, sub)
			r.Notes = append(r.Notes, dir.PathOf(sub)+" is not in the Cargo workspace, so no check covers it")
		default:
			crates = append(crates, dir.Sub(sub))
		}
	}
	if manifest.Workspace == nil {
		r.Nested = outside
	}
	return crates
}

// editionNeeds gives the first Rust that knows an edition.
var (
	rustEdition  = lazyregexp.New(`(?m)^\s*edition\s*=\s*["'](\d+)`)
	editionNeeds = map[string]string{"2018": "1.31", "2021": "1.56", "2024": "1.85"}
)

// requireRust asks for the oldest Rust that builds all the crates. That is only a minimum:
// their dependencies often need a newer one, so the image is the latest.
func requireRust(r *language.Recipe, crates []source.Dir) {
	oldest := ""
	for _, crate := range crates {
		var manifest cargoManifest
		_ = crate.Decode("Cargo.toml", toml.Unmarshal, &manifest)
		needs := []any{manifest.Package.RustVersion}
		if manifest.Workspace != nil {
			needs = append(needs, manifest.Workspace.Package.RustVersion)
		}
		if m := rustEdition.FindStringSubmatch(crate.Text("Cargo.toml")); m != nil {
			needs = append(needs, editionNeeds[m[1]])
		}
		for _, need := range needs {
			if text, ok := need.(string); ok && version.IsNewer(text, oldest) {
				oldest = version.Truncate(text, 3)
			}
		}
	}
	if oldest != "" {
		r.Required = version.Range(">=" + oldest)
	}
	r.Versions, r.Tag = r.Required, toolchain.Rust.DefaultTag
}

// followToolchainFile applies the project's rust-toolchain file, or a version manager's pin.
func followToolchainFile(r *language.Recipe, dir source.Dir) {
	channel := language.PinnedVersion(dir, nil, "rust")
	for _, d := range []source.Dir{dir, dir.Root()} {
		file := d.FirstExisting("rust-toolchain", "rust-toolchain.toml")
		if file == "" {
			continue
		}
		var pin struct{ Toolchain struct{ Channel string } }
		_ = d.Decode(file, toml.Unmarshal, &pin) // a file that is not TOML holds only the channel
		channel = cmp.Or(pin.Toolchain.Channel, strings.TrimSpace(d.Text(file)))
		// An image's rustup would try to install what the file names, and cannot write. A mounted Rust has no rustup.
		r.SetEnv("RUSTUP_TOOLCHAIN", layout.RustToolchain)
		break
	}
	r.Toolchain = toolchain.RustPreview(channel)
	if release := version.Truncate(channel, 3); release != "" && strings.HasPrefix(channel, release) {
		r.Versions, r.Tag = version.Range(release), release
		if version.IsNewer("1.70", release) { // it does not use the sparse index, which is all that a newer host asks for
			r.Domains = registry.GitFetchEntries(registry.CratesGitIndex)
		}
	}
}

var (
	gitCrate   = lazyregexp.New(`(?m)^[^#\n]*(?:\bgit\s*=\s*["']|"git\+)(https?://[^"'?#]+)`)
	crateIndex = lazyregexp.New(`(?m)^\s*(?:index|registry)\s*=\s*["'](sparse\+)?(https?://[^"']+)`)
)

// allowCargoSources allows the git repositories and further registries that crates come from.
func allowCargoSources(r *language.Recipe, dir source.Dir, crates []source.Dir) {
	manifests := dir.Text("Cargo.lock")
	for _, crate := range crates {
		manifests += "\n" + crate.Text("Cargo.toml")
	}
	for _, m := range gitCrate.FindAllStringSubmatch(manifests, -1) {
		r.Domains = lists.AppendNew(r.Domains, registry.GitFetchEntries(m[1])...)
	}
	for _, m := range crateIndex.FindAllStringSubmatch(cargoConfig(dir), -1) {
		entriesFor := registry.GitFetchEntries
		if m[1] != "" {
			entriesFor = registry.DownloadEntries
		}
		r.Domains = lists.AppendNew(r.Domains, entriesFor(m[2])...)
	}
}

// cargoConfig returns the text of the settings that the repository has for cargo in dir.
func cargoConfig(dir source.Dir) (text string) {
	for _, d := range []source.Dir{dir, dir.Root()} {
		text += d.Text(d.FirstExisting(".cargo/config", ".cargo/config.toml")) + "\n"
	}
	return text
}
