package removal

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// reasonUnrecorded is why a directory of a lane without a record stays.
const reasonUnrecorded = "it has no lane and may hold work: laneward gc --force"

// listLanes lists the directories of lanes.
func (s *survey) listLanes(ctx context.Context) {
	entries, _ := os.ReadDir(s.Dirs.Lanes()) // there may be none yet
	for _, entry := range entries {
		id := entry.Name()
		if lane.CheckID(id) != nil {
			continue // Laneward did not make it
		}
		item := Item{Kind: KindLane, Name: "lane " + id, Path: files.Dir(s.Dirs, id)}
		l, err := s.Store.Get(ctx, id)
		switch {
		case errors.Is(err, store.ErrNotFound) && filelock.IsTaken(store.LockPath(s.Dirs, id)):
			item.Reason = reasonInUse
		case errors.Is(err, store.ErrNotFound):
			item.Reason, item.forceable = reasonUnrecorded, true
			item.remove = func(ctx context.Context) (bool, error) { return s.removeUnrecorded(ctx, id) }
		case err != nil:
			s.note(err)
			continue
		case s.isAbandoned(ctx, l):
			item.Kind, item.Name, item.Repository = KindLeftover, "half-made lane "+id, repositoryName(l.Repository)
			item.remove = func(context.Context) (bool, error) { return s.removeAbandoned(id), nil }
		default:
			s.listLeftInside(l)
			item.Repository, item.Lanes, item.Reason = repositoryName(l.Repository), []string{id}, string(l.Status)
		}
		s.add(item)
	}
}

// listLeftInside lists what a killed install or check has left in a lane's directory.
func (s *survey) listLeftInside(l *lane.Lane) {
	repository, dir := repositoryName(l.Repository), files.CleanCopy(l.Dir)
	s.listUnfinished(layer.Store{Dir: files.Installs(l.Dir)}, KindInstall, repository)
	if !fileio.Exists(dir) || filelock.IsTaken(store.LockPath(s.Dirs, l.ID)) {
		return
	}
	remove := func(context.Context) (bool, error) {
		locked := s.tryLock(l.ID)
		if locked == nil {
			return false, nil
		}
		defer locked.Unlock()
		return s.removeAll(dir)
	}
	s.add(Item{Kind: KindLeftover, Name: "files of a killed check of lane " + l.ID, Repository: repository, Path: dir, remove: remove})
}

// removeAbandoned only locks the lane, since the recovery that comes with that removes it.
func (s *survey) removeAbandoned(id string) (removed bool) {
	locked := s.tryLock(id)
	if locked == nil {
		return false
	}
	defer locked.Unlock()
	return locked.Lane == nil
}

func (s *survey) removeUnrecorded(ctx context.Context, id string) (removed bool, err error) {
	locked := s.tryLock(id)
	if locked == nil {
		return false, nil
	}
	defer locked.Unlock()
	dir := files.Dir(s.Dirs, id)
	if locked.Lane != nil || !fileio.Exists(dir) {
		return false, nil
	}
	tree, unreadable := worktree.FromDir(dir)
	if err := s.Containers.RemoveAll(dir); err != nil {
		return false, err
	}
	if unreadable == nil { // otherwise nothing leads to its repository
		return true, tree.ReleaseBase(ctx)
	}
	return true, nil
}

// repositoryName returns the path by which a person knows the repository with that git directory.
func repositoryName(gitDir string) string {
	if filepath.Base(gitDir) == ".git" {
		return filepath.Dir(gitDir)
	}
	return gitDir
}
