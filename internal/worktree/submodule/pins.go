package submodule

import (
	"io/fs"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A Pin is a submodule's place and the commit that it is pinned to. Lanes and bundles
// store it, so its field names must not change.
type Pin struct {
	// Path starts at the top of the outermost repository.
	Path   string `json:"path"`
	Commit string `json:"commit"`
}

// Pins lists submodules. Each comes before those that are nested in it.
type Pins []Pin

// Holding returns the innermost submodule that name lies beneath.
func (pins Pins) Holding(name string) (Pin, bool) {
	for _, pin := range slices.Backward(pins) {
		if strings.HasPrefix(name, pin.Path+"/") {
			return pin, true
		}
	}
	return Pin{}, false
}

// Prefixed returns the entries of the pinned commit with paths that start at the top
// of the outermost repository.
func (pin Pin) Prefixed(entries []git.Entry) []git.Entry {
	entries = slices.Clone(entries)
	for i := range entries {
		entries[i].Path = pin.Path + "/" + entries[i].Path
	}
	return entries
}

// IsPlainPath reports whether name stays beneath the directory that it is joined to,
// has no .git element, and can be written on one line of git's files.
func IsPlainPath(name string) bool {
	isDotGit := func(element string) bool { return strings.EqualFold(element, ".git") }
	return fs.ValidPath(name) && name != "." && !strings.ContainsFunc(name, unicode.IsControl) &&
		!slices.ContainsFunc(strings.Split(name, "/"), isDotGit)
}

// GitDir returns where the git directory of the submodule at name is, within the
// outermost git directory. The paths of one commit's submodules cannot lie beneath each
// other, so neither can these.
func (pins Pins) GitDir(name string) string {
	parent, nested := pins.Holding(name)
	if !nested {
		return path.Join("modules", name)
	}
	return path.Join(pins.GitDir(parent.Path), "modules", strings.TrimPrefix(name, parent.Path+"/"))
}

// Touched returns the outermost submodules that are at or above one of the names, each
// followed by all that are nested in it.
func (pins Pins) Touched(names []string) (touched Pins) {
	for _, pin := range pins {
		_, nested := touched.Holding(pin.Path)
		if nested || slices.ContainsFunc(names, func(name string) bool { return fileio.Within(name, pin.Path) }) {
			touched = append(touched, pin)
		}
	}
	return touched
}

// Paths returns the path of each submodule.
func (pins Pins) Paths() (paths []string) {
	for _, pin := range pins {
		paths = append(paths, pin.Path)
	}
	return paths
}
