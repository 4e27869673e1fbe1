// Package snapshot keeps what setup commands download, so that later lanes do not
// download it again. Call Cache.Ensure for a snapshot's name, and Cache.Path for its
// directory.
//
// A snapshot is a HOME directory in which setup ran on a base commit, with no agent
// involved. Lanes see it through an overlay and never change it. Setup runs that
// commit's code, so a lane may use a snapshot only if the commit is in the history of
// its own base.
package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/filelock"
)

// Cache holds the snapshots of one repository.
type Cache struct{ Dir string }

// Name returns "RECIPE-MANIFESTS": a hash of the recipe (the image and the setup
// commands), and a hash of the manifests' content. A snapshot's full name adds a dash
// and the commit that it was made on.
func Name(recipe string, manifests []string) string {
	return fmt.Sprintf("%.6x-%.6x", sha256.Sum256([]byte(recipe)), sha256.Sum256([]byte(strings.Join(manifests, "\x00"))))
}

// Request says which snapshot a lane wants.
type Request struct {
	Recipe    string
	Manifests []string
	// Base is the lane's base commit. InHistory reports whether commit is an ancestor of
	// Base.
	Base      string
	InHistory func(commit string) bool
}

// Path is the directory of a snapshot.
func (s Cache) Path(name string) string { return filepath.Join(s.Dir, name) }

// Has reports whether the snapshot exists.
func (s Cache) Has(name string) bool {
	_, err := os.Stat(s.Path(name))
	return name != "" && err == nil
}

// Ensure returns the name of a snapshot that meets need. If there is none, it makes
// one by calling fill on a new HOME, which starts as a copy of the last used snapshot
// with the same recipe. A snapshot appears complete or not at all. If several lanes
// need it at once, only one calls fill.
func (s Cache) Ensure(ctx context.Context, need Request, fill func(home string) error) (name string, err error) {
	inputs := Name(need.Recipe, need.Manifests)
	name = s.lastUsed(inputs+"-", need)
	// Update the modification time, which tells Prune that the snapshot is in use.
	if name != "" && os.Chtimes(s.Path(name), time.Time{}, time.Now()) == nil {
		return name, nil
	}
	unlock, err := s.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	// Another lane may have made it while we waited for the lock.
	name = s.lastUsed(inputs+"-", need)
	if name != "" {
		return name, nil
	}

	home := s.Path(".filling")
	defer dirtree.RemoveAll(home) //nolint:errcheck // the next Ensure tries again, and reports it
	if err := dirtree.RemoveAll(home); err != nil {
		return "", err
	}
	recipe, _, _ := strings.Cut(inputs, "-")
	if earlier := s.lastUsed(recipe+"-", need); earlier != "" {
		err = dirtree.Copy(s.Path(earlier), home)
	} else {
		err = os.Mkdir(home, 0o755)
	}
	if err != nil {
		return "", err
	}
	if err := fill(home); err != nil {
		return "", err
	}
	// Without the flush, a power cut could leave empty files for every later lane.
	if err := dirtree.Flush(home); err != nil {
		return "", err
	}
	name = inputs + "-" + need.Base
	return name, os.Rename(home, s.Path(name))
}

// lastUsed returns the most recently used snapshot whose name has prefix, and that was
// made on need.Base or an ancestor of it. It returns "" if there is none.
func (s Cache) lastUsed(prefix string, need Request) string {
	for _, info := range s.listByLastUse(prefix) {
		parts := strings.Split(info.Name(), "-")
		if len(parts) == 3 && (parts[2] == need.Base || need.InHistory(parts[2])) {
			return info.Name()
		}
	}
	return ""
}

// Prune removes the snapshots that no lane uses, and returns their paths. It keeps the
// most recent one, and any used in the last hour, which a lane may be about to mount.
func (s Cache) Prune(ctx context.Context, inUse func(name string) bool) (removed []string, err error) {
	unlock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	for i, info := range s.listByLastUse("") {
		if i > 0 && !inUse(info.Name()) && time.Since(info.ModTime()) > time.Hour {
			err = errors.Join(err, dirtree.RemoveAll(s.Path(info.Name())))
			removed = append(removed, s.Path(info.Name()))
		}
	}
	return removed, err
}

func (s Cache) lock(ctx context.Context) (unlock func(), err error) {
	if err := os.MkdirAll(s.Dir, 0o755); err != nil {
		return nil, err
	}
	return filelock.Wait(ctx, s.Path(".lock"))
}

// listByLastUse lists the snapshots whose name has prefix, the most recently used
// first.
func (s Cache) listByLastUse(prefix string) []fs.FileInfo {
	entries, _ := os.ReadDir(s.Dir) // treat an unreadable directory as empty
	var found []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && entry.Name()[0] != '.' && strings.HasPrefix(entry.Name(), prefix) {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return found
}
