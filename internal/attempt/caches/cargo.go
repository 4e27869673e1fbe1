package caches

import (
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// Cargo builds beside a manifest, in a directory named cargoTarget, with one directory for each profile.
const (
	cargoManifest = "Cargo.toml"
	cargoLock     = "Cargo.lock"
	cargoTarget   = "target"
	fingerprints  = ".fingerprint"
)

var cargoProfiles = []string{"debug", "release"}

// unitHash matches the hash that cargo puts in the name of all that it builds for one crate.
var unitHash = lazyregexp.New(`-[0-9a-f]{16}\b`)

// IsCargoFile reports whether KeepCargoDependencies needs the text of the file at a path.
func IsCargoFile(name string) bool {
	return path.Base(name) == cargoManifest || path.Base(name) == cargoLock
}

// KeepCargoDependencies moves what cargo has built of a project's downloaded dependencies from the
// tree from to a new one. tracked has the text of the project's files that IsCargoFile accepts, by path.
//
// Any other crate is left out. Cargo goes by file times for those, and keeps what an earlier
// version of their build scripts wrote, so a lane could pass on code that it no longer has.
func KeepCargoDependencies(from, to string, tracked map[string][]byte) (kept bool, err error) {
	var ownCrates, dirs []string // a vendored crate is among the project's own
	for name, text := range tracked {
		if path.Base(name) == cargoManifest {
			var manifest struct{ Package struct{ Name string } }
			_ = toml.Unmarshal(text, &manifest) // one that does not parse was not built
			ownCrates, dirs = append(ownCrates, manifest.Package.Name), append(dirs, path.Dir(name))
		}
	}
	for _, dir := range dirs {
		lock, isTracked := tracked[path.Join(dir, cargoLock)]
		if !isTracked {
			lock = readGenerated(from, path.Join(dir, cargoLock))
		}
		for _, name := range builtFiles(from, dir, downloadedCrates(lock, ownCrates)) {
			if err := os.MkdirAll(filepath.Join(to, path.Dir(name)), 0o755); err != nil {
				return false, err
			}
			if err := os.Rename(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
				return false, err
			}
			kept = true
		}
	}
	return kept, nil
}

// readGenerated returns the text of a regular file that a container has written in tree, or nil.
func readGenerated(tree, name string) []byte {
	root, err := os.OpenRoot(tree)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, err := fileio.OpenRegular(root, name)
	if err != nil {
		return nil
	}
	defer file.Close()
	const longest = 16 << 20
	text, _ := io.ReadAll(io.LimitReader(file, longest)) // a part of it names fewer crates, or does not parse
	return text
}

// downloadedCrates says, by name, which crates a lock file has from a registry or from git alone.
func downloadedCrates(text []byte, ownCrates []string) map[string]bool {
	var lock struct {
		Package []struct{ Name, Source string }
	}
	_ = toml.Unmarshal(text, &lock) // then there are none
	downloaded := map[string]bool{}
	for _, crate := range lock.Package {
		soFar, seen := downloaded[crate.Name]
		downloaded[crate.Name] = (soFar || !seen) && crate.Source != "" && !slices.Contains(ownCrates, crate.Name)
	}
	return downloaded
}

// builtFiles lists the entries that cargo has made for those crates, when it built in a directory of tree.
func builtFiles(tree, dir string, crates map[string]bool) (names []string) {
	for _, profile := range cargoProfiles {
		built := path.Join(dir, cargoTarget, profile)
		isWanted := map[string]bool{} // by hash
		for _, unit := range namesIn(tree, path.Join(built, fingerprints)) {
			hash := unitHash.FindString(unit)
			isWanted[hash] = hash != "" && crates[strings.TrimSuffix(unit, hash)]
		}
		for _, part := range []string{fingerprints, "build", "deps"} {
			for _, name := range namesIn(tree, path.Join(built, part)) {
				if isWanted[unitHash.FindString(name)] {
					names = append(names, path.Join(built, part, name))
				}
			}
		}
	}
	return names
}

// namesIn lists a directory of tree, unless a symbolic link is on the way to it.
func namesIn(tree, dir string) (names []string) {
	if len(present(tree, []string{dir})) == 0 {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(tree, dir)) // what cannot be read is built again
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// CargoManifestsOf lists the manifests for which KeepCargoDependencies has kept something in dir.
func CargoManifestsOf(dir string) (manifests []string) {
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, _ error) error {
		hasProfile := func(profile string) bool { return fileio.Exists(filepath.Join(dir, name, profile, fingerprints)) }
		if path.Base(name) != cargoTarget || !slices.ContainsFunc(cargoProfiles, hasProfile) {
			return nil
		}
		manifests = append(manifests, path.Join(path.Dir(name), cargoManifest))
		return fs.SkipDir
	})
	return manifests
}
