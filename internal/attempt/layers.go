package attempt

import (
	"context"
	"crypto/rand"
	"slices"

	"github.com/laneward/laneward/internal/attempt/install"
	"github.com/laneward/laneward/internal/container/layer"
)

// keptVersions is how many base copies, and how many compiler caches, a repository keeps. Each
// is as large as the one before it, and a lane that finds none is only slower.
const keptVersions = 3

// layers is what a session knows of the shared directories that its containers start on.
type layers struct {
	// holds keeps gc from them.
	holds layer.Holds
	// installs lie beneath the worktree, and snapshot, unless it is zero, beneath each HOME.
	installs install.Stack
	snapshot layer.Layer
	// installsByTree and snapshotIsCurrent save looking again for what the session has found.
	installsByTree    map[string]install.Stack
	snapshotIsCurrent bool
	// occasion is a random text, for the installs that must serve no other session.
	occasion string
	// checksStyle is how the checks get their tree, and copiedThinly is set once that has been a thin copy.
	checksStyle  copyStyle
	copiedThinly bool
	// baselineSite is set while the checks' files must outlast their container, and says where they go.
	baselineSite *install.Site
}

// holdLayers finds the layers that the lane had the last time. Any that are gone are due to be made again.
func (s *Session) holdLayers() {
	l := s.lane
	s.layers.installsByTree = map[string]install.Stack{}
	s.layers.occasion = rand.Text()
	s.layers.installs = s.installer().Open(l.Installs)
	l.UseInstalls(s.layers.installs.Names())
	if len(s.plan.Settings.Setup) > 0 {
		s.layers.snapshot, _ = s.snapshots().Open(l.Snapshot)
	}
	if s.layers.snapshot.Name != l.Snapshot {
		l.ForgetSnapshot()
	}
}

// store returns the store of layers in dir. What it hands out is held until the session is closed.
func (s *Session) store(dir string) layer.Store { return layer.Store{Dir: dir, Holds: &s.layers.holds} }

// cacheDir is the directory of what the lanes of this repository share.
func (s *Session) cacheDir() string { return s.supervisor.Dirs.Cache(s.lane.Repository) }

// request asks for a layer for the lane's base.
func (s *Session) request(ctx context.Context, recipe, content string) layer.Request {
	repo, base := s.locked.Tree.Repo, s.lane.Base
	return layer.Request{
		Recipe: recipe, Content: content, Base: base,
		InHistory: func(commit string) bool { return repo.InHistory(ctx, commit, base) },
	}
}

// sharesWithLater reports whether the person can follow this lane's log, and other lanes will use what it makes.
// A replay and a pod share with nobody, and a baseline has no lane to look at.
func (s *Session) sharesWithLater() bool { return s.lane.Pin == nil && !s.lane.Partial && !s.isInPod() }

// isInPod reports whether this is the run of a remote lane, on the cluster.
func (s *Session) isInPod() bool { return s.supervisor.Dirs.SentSettings != "" }

// beneath is all that one container starts on, apart from a copy of the base.
type beneath struct {
	installs, compiled install.Stack
	// snapshot is the directory of setup's snapshot, or "".
	snapshot string
}

// work and home return the layers of a container's two writable directories, the uppermost first.
func (b beneath) work() []string { return slices.Concat(b.compiled.Work(), b.installs.Work()) }

func (b beneath) home() []string {
	dirs := b.compiled.Home()
	if b.snapshot != "" {
		dirs = append(dirs, b.snapshot)
	}
	return append(dirs, b.installs.Home()...)
}
