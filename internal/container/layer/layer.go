// Package layer keeps the directories that containers start on, such as installed
// dependencies. A container sees a layer through an overlay, and never changes it.
//
// Call Store.Ensure for a layer, and Holds.Release when no container uses it any more.
// Store.List and Store.Remove are for freeing space.
//
// Most layers are written by a commit's code, which may be a stranger's. So a layer
// serves only the lanes that have that commit in their history, unless it is known
// to depend on nothing but what its Request names.
package layer

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Layer is a directory that nothing writes to any more. It is whole, or it does not exist.
//
// Its name is RECIPE-CONTENT-COMMIT, and then -SCOPE if that is not COMMIT. The first two
// are hashes of the Request, and COMMIT is the base of the lane that made it.
type Layer struct {
	Name, Path string
	Made       time.Time
}

// anyHistory is the scope of a layer that serves every lane.
const anyHistory = "any"

// madeOn returns the commit that the layer was made on.
func (l Layer) madeOn() string { return strings.Split(l.Name, "-")[2] }

// scope returns the commit that a lane must have in its history to use the layer, or anyHistory.
func (l Layer) scope() string { return l.Name[strings.LastIndexByte(l.Name, '-')+1:] }

// Hash shortens a text to a part of a layer's name. It is long enough that nobody can forge another's.
func Hash(text string) string { return fmt.Sprintf("%.16x", sha256.Sum256([]byte(text))) }

// titleFile, in a layer, says what made it. A layer that is mounted whole has none.
const titleFile = "title"

// SetTitle notes in a layer that is being filled what makes it.
func SetTitle(dir, title string) error {
	return os.WriteFile(filepath.Join(dir, titleFile), []byte(title), 0o644)
}

// Title returns what SetTitle noted. Call it only for the kinds of layer that have a title.
func (l Layer) Title() string {
	title, _ := os.ReadFile(filepath.Join(l.Path, titleFile)) // without one it still has a name
	return string(title)
}

// A Store is a directory of layers of one kind.
type Store struct {
	Dir string
	// Holds keeps the layers that the store hands out from being removed. List and Remove do not need it.
	Holds *Holds
}

// List returns the store's layers, the newest first.
func (s Store) List() []Layer { return s.list("") }

func (s Store) list(prefix string) (found []Layer) {
	entries, _ := os.ReadDir(s.Dir) // there may be none yet
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, prefix) || name[0] == '.' || strings.Count(name, "-") < 2 {
			continue
		}
		if info, err := entry.Info(); err == nil {
			found = append(found, Layer{Name: name, Path: filepath.Join(s.Dir, name), Made: info.ModTime()})
		}
	}
	slices.SortFunc(found, func(a, b Layer) int { return b.Made.Compare(a.Made) })
	return found
}

// Open holds and returns the layer of that name, if the store has it.
func (s Store) Open(name string) (Layer, bool) {
	path := filepath.Join(s.Dir, name)
	info, err := os.Stat(path)
	if name == "" || err != nil || !s.Holds.add(path) {
		return Layer{}, false
	}
	return Layer{Name: name, Path: path, Made: info.ModTime()}, true
}
