package attempt

import (
	"cmp"
	"context"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox/mounts"
)

// notCounted are the parts of a lane's directory that no container can write:
// hard links to shared packs and to mounts, and the overlay's own scratch space.
var notCounted = []string{"git", "copy/git", "box/mounts", "box/overlay"}

// watchDisk returns the session's watch on the disk, set to measure a container that has that HOME.
func (s *Session) watchDisk(home string) *disk.Watch {
	l := s.lane
	if s.disk == nil {
		// A lane that is not running is open in exec or shell, which is how the person makes room in it.
		tidying := l.Status != lane.Running && !l.Partial
		if tidying {
			s.supervisor.Store.ReleaseReserve()
		}
		s.disk = &disk.Watch{Dir: l.Dir, Limit: cmp.Or(s.plan.Settings.Limits.Disk, config.DefaultDisk), AllowCleanup: tidying}
	}
	dir := l.Dir
	s.disk.Measure = func(ctx context.Context) (int64, error) {
		paths := disk.PathsExcept(dir, notCounted...)
		if home != "" && !mounts.Within(home, dir) {
			paths = append(paths, home) // a snapshot that is being made
		}
		return disk.Usage(ctx, paths, s.supervisor.Containers.Du)
	}
	return s.disk
}
