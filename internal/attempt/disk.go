package attempt

import (
	"cmp"
	"context"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/lane"
)

// notCounted are the parts of a lane's directory that no container can write:
// hard links to shared packs, caches and mounts, the overlays' scratch space, and finished installs.
var notCounted = []string{"git", "copy/git", "copy/caches", "box/mounts", "box/overlay", "installs"}

// checkFreeSpace refuses to start anything on a disk that is nearly full.
func (s *Session) checkFreeSpace() error {
	return container.ExplainDisk(s.lane.ID, s.watchDisk("").CheckFreeSpace())
}

// watchDisk returns the session's watch on the disk, set to measure the lane and any layer that it is filling.
func (s *Session) watchDisk(draft string) *disk.Watch {
	l := s.lane
	if s.disk == nil {
		// A lane that is not running is open in exec or shell, which is how the person makes room in it.
		tidying := l.Status != lane.Running && !l.Partial
		if tidying {
			s.supervisor.Store.ReleaseReserve()
		}
		s.disk = &disk.Watch{Dir: l.Dir, Limit: cmp.Or(s.plan.Settings.Limits.Disk, config.DefaultDisk), AllowCleanup: tidying}
		s.assumeSizeIfNew()
	}
	dir := l.Dir
	s.disk.Measure = func(ctx context.Context) (int64, error) {
		paths := disk.PathsExcept(dir, notCounted...)
		if draft != "" {
			paths = append(paths, draft)
		}
		return disk.Usage(ctx, paths, s.supervisor.Containers.Du)
	}
	return s.disk
}

// assumeSizeIfNew saves a lane's first attempt a walk of the whole base.
func (s *Session) assumeSizeIfNew() {
	l := s.lane
	if l.Status != lane.Running || l.Begun > 1 || l.Judging {
		return
	}
	if most, isNew := s.locked.Tree.SizeIfNew(); isNew {
		s.disk.Assume(most, l.Created)
	}
}
