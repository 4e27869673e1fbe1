package caches

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"

	"github.com/BurntSushi/toml"
)

// CargoManifest is the file beside which cargo builds, in a directory named cargoTarget.
const (
	CargoManifest = "Cargo.toml"
	cargoTarget   = "target"
)

// unitHash matches the hash that cargo puts in the name of all that it builds for one crate.
var unitHash = lazyregexp.New(`-[0-9a-f]{16}\b`)

// KeepCargoDependencies moves what cargo has built of a project's dependencies from the tree
// from to a new one. manifests has the text of each of the project's CargoManifest files, by path.
//
// The project's own crates are left out. Cargo goes by file times for those, and keeps what an earlier
// version of their build scripts wrote, so a lane could pass on code that it no longer has.
func KeepCargoDependencies(from, to string, manifests map[string][]byte) (kept bool, err error) {
	var ownCrates, profiles []string
	for name, text := range manifests {
		var manifest struct{ Package struct{ Name string } }
		_ = toml.Unmarshal(text, &manifest) // one that does not parse was not built
		ownCrates = append(ownCrates, manifest.Package.Name)
		for _, profile := range []string{"debug", "release"} {
			profiles = append(profiles, path.Join(path.Dir(name), cargoTarget, profile))
		}
	}
	for _, name := range dependencyFiles(from, profiles, ownCrates) {
		if err := os.MkdirAll(filepath.Join(to, path.Dir(name)), 0o755); err != nil {
			return false, err
		}
		if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return false, err
		}
		kept = true
	}
	return kept, nil
}

// dependencyFiles lists the entries that cargo has made in those directories of a tree for other crates than ownCrates.
func dependencyFiles(tree string, profiles, ownCrates []string) (names []string) {
	namesIn := func(dir string) (found []string) {
		if len(present(tree, []string{dir})) > 0 {
			entries, _ := os.ReadDir(filepath.Join(tree, dir)) // what cannot be read is built again
			for _, entry := range entries {
				found = append(found, entry.Name())
			}
		}
		return found
	}
	for _, profile := range profiles {
		isDependency := map[string]bool{} // by hash
		for _, unit := range namesIn(path.Join(profile, ".fingerprint")) {
			hash := unitHash.FindString(unit)
			isDependency[hash] = hash != "" && !slices.Contains(ownCrates, strings.TrimSuffix(unit, hash))
		}
		for _, part := range []string{".fingerprint", "build", "deps"} {
			for _, name := range namesIn(path.Join(profile, part)) {
				if isDependency[unitHash.FindString(name)] {
					names = append(names, path.Join(profile, part, name))
				}
			}
		}
	}
	return names
}

// CargoManifestsOf lists the manifests for which KeepCargoDependencies has kept something in dir.
func CargoManifestsOf(dir string) (manifests []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		if path.Base(name) != cargoTarget {
			return nil
		}
		manifests = append(manifests, path.Join(path.Dir(name), CargoManifest))
		return fs.SkipDir
	})
	return manifests
}
