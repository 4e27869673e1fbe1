package removal

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/worktree"
)

// baseResultsKeptFor is how long gc leaves the cached results of checks on a base.
const baseResultsKeptFor = 14 * 24 * time.Hour

// trashPrefix begins the name of a cache that is being deleted.
const trashPrefix = ".removed"

// A cache is a directory of what lanes share.
type cache struct {
	dir, repository string
	// serves reports whether a lane uses this cache.
	serves func(*lane.Lane) bool
}

// listCaches lists what the lanes of each repository share, and what all lanes do.
func (s *survey) listCaches() {
	s.listInstalls(cache{serves: func(*lane.Lane) bool { return true }}, files.CommonInstalls(s.Dirs))
	entries, _ := os.ReadDir(s.Dirs.Caches()) // there may be none yet
	for _, entry := range entries {
		c := cache{dir: filepath.Join(s.Dirs.Caches(), entry.Name())}
		c.serves = func(l *lane.Lane) bool { return s.Dirs.Cache(l.Repository) == c.dir }
		c.repository = repositoryName(s.repositoryOf(c))
		if strings.HasPrefix(entry.Name(), trashPrefix) {
			s.addLeftover("half-deleted cache", c.repository, c.dir)
			continue
		}
		s.listInstalls(c, files.Installs(c.dir))
		s.listLayers(c, KindSnapshot, files.Snapshots(c.dir), func(l *lane.Lane, shared layer.Layer, _ bool) bool { return l.Snapshot == shared.Name })
		// No lane records which of these it uses. One that finds none is only slower.
		newest := func(_ *lane.Lane, _ layer.Layer, isNewest bool) bool { return isNewest }
		s.listLayers(c, KindCopy, files.BaseCopies(c.dir), newest)
		s.listLayers(c, KindCompiled, files.CompilerCaches(c.dir), newest)
		s.listOldResults(c)
		s.listRest(c)
	}
}

// repositoryOf returns the git directory of a cache's repository. A cache
// of an earlier release does not name it, but other things may.
func (s *survey) repositoryOf(c cache) string {
	if i := slices.IndexFunc(s.lanes, c.serves); i >= 0 {
		return s.lanes[i].Repository
	}
	removedIn, _ := os.Readlink(filepath.Join(keptLinks(s.Dirs), filepath.Base(c.dir))) // there may be none
	here := worktree.GuessCommonDir(".")
	if s.Dirs.Cache(here) != c.dir {
		here = ""
	}
	return cmp.Or(files.RepositoryOf(c.dir), removedIn, here, c.dir)
}

func (s *survey) listInstalls(c cache, dir string) {
	s.listLayers(c, KindInstall, dir, func(l *lane.Lane, shared layer.Layer, _ bool) bool { return slices.Contains(l.Installs, shared.Name) })
}

// listLayers lists the store of layers in dir. needs says whether a lane that the cache serves needs one.
func (s *survey) listLayers(c cache, kind Kind, dir string, needs func(l *lane.Lane, shared layer.Layer, isNewest bool) bool) {
	store := layer.Store{Dir: dir}
	for i, shared := range store.List() {
		neededBy := func(l *lane.Lane) bool { return c.serves(l) && needs(l, shared, i == 0) }
		item := Item{Kind: kind, Name: layerName(kind, shared), Repository: c.repository, Path: shared.Path, Lanes: s.lanesThat(neededBy)}
		if len(item.Lanes) == 0 && shared.InUse() {
			item.Reason = reasonInUse
		}
		item.remove = func(ctx context.Context) (bool, error) {
			if !s.loadLanes(ctx) || slices.ContainsFunc(s.lanes, neededBy) {
				return false, nil
			}
			return store.Remove(shared)
		}
		s.add(item)
	}
	s.listUnfinished(store, kind, c.repository)
}

// listUnfinished lists the layers that killed processes left half filled or half deleted.
func (s *survey) listUnfinished(store layer.Store, kind Kind, repository string) {
	store.Leftovers(func(path string) {
		item := Item{Kind: KindLeftover, Name: "unfinished " + string(kind), Repository: repository, Path: path}
		item.remove = func(context.Context) (removed bool, err error) {
			store.Leftovers(func(still string) {
				if still == path {
					removed, err = s.removeAll(path)
				}
			})
			return removed, err
		}
		s.add(item)
	})
}

// layerName says what a layer holds, and when it was made, which tells its versions apart.
func layerName(kind Kind, l layer.Layer) string {
	what := map[Kind]string{KindSnapshot: "setup's downloads", KindCopy: "copy of a base", KindCompiled: "compiler caches"}[kind]
	if kind == KindInstall { // a container wrote the whole of some others, and so any title in them
		what = strings.TrimSpace("install " + shortened(l.Title()))
	}
	return what + ", " + l.Made.Format("Jan 2 15:04")
}

// shortened keeps both ends of a long command, where it differs most from others.
func shortened(command string) string {
	const kept = 24
	if text := []rune(command); len(text) > 2*kept+1 {
		return string(text[:kept]) + "…" + string(text[len(text)-kept:])
	}
	return command
}

func (s *survey) listOldResults(c cache) {
	dir := files.BaseResults(c.dir)
	var old []string
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == ".json" && time.Since(info.ModTime()) > baseResultsKeptFor {
			old = append(old, filepath.Join(dir, entry.Name()))
		}
	}
	if len(old) == 0 {
		return
	}
	remove := func(context.Context) (bool, error) { return s.removeAll(old...) }
	s.add(Item{Kind: KindCache, Name: "old results of checks", Repository: c.repository, Path: dir, parts: old, remove: remove})
}

// listRest lists all of a cache that is not in an item of its own. That is mostly git's packs.
func (s *survey) listRest(c cache) {
	item := Item{Kind: KindCache, Name: "git objects and records", Repository: c.repository, Path: c.dir, Lanes: s.lanesThat(c.serves)}
	if len(item.Lanes) == 0 && c.hasLayerInUse() {
		item.Reason = reasonInUse
	}
	item.remove = func(ctx context.Context) (bool, error) {
		trash, err := s.setAside(ctx, c)
		if trash == "" || err != nil {
			return false, err
		}
		return s.removeAll(trash)
	}
	s.add(item)
}

func (c cache) hasLayerInUse() bool {
	for _, dir := range []string{files.Installs(c.dir), files.Snapshots(c.dir), files.BaseCopies(c.dir), files.CompilerCaches(c.dir)} {
		if slices.ContainsFunc(layer.Store{Dir: dir}.List(), layer.Layer.InUse) {
			return true
		}
	}
	return false
}

// setAside takes a cache out of use, and returns where it is now, or "" if it is needed after all.
// Only a stored lane takes the locks inside a cache, so nobody holds or awaits any of those.
func (s *survey) setAside(ctx context.Context, c cache) (trash string, err error) {
	unlock, err := files.LockCaches(ctx, s.Dirs)
	if err != nil {
		return "", err
	}
	defer unlock()
	if !s.loadLanes(ctx) || slices.ContainsFunc(s.lanes, c.serves) || c.hasLayerInUse() {
		return "", nil
	}
	trash = filepath.Join(s.Dirs.Caches(), trashPrefix+filepath.Base(c.dir))
	if err := os.Rename(c.dir, trash); errors.Is(err, fs.ErrNotExist) {
		return "", nil // another gc was first
	} else if err != nil {
		// On a full disk even a rename may fail. New lanes then wait until the cache is deleted.
		return trash, s.Containers.RemoveAll(c.dir)
	}
	return trash, nil
}
