package attempt

import (
	"context"
	"fmt"
	"os"
	"path"

	"github.com/laneward/laneward/internal/attempt/caches"
	"github.com/laneward/laneward/internal/attempt/install"
	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/dirtree"
)

func (s *Session) snapshots() layer.Store { return s.store(files.Snapshots(s.cacheDir())) }

// ensureSnapshot makes sure of the snapshot for the lane's base: what setup writes to HOME on
// a clean copy of that, such as downloads. Lanes with the same manifests share it.
func (s *Session) ensureSnapshot(ctx context.Context) error {
	if len(s.plan.Settings.Setup) == 0 || s.layers.snapshotIsCurrent {
		return nil
	}
	tree := s.locked.Tree
	installs, err := s.installsFor(ctx, s.lane.Base)
	if err != nil {
		return err
	}
	manifests, err := tree.Select(ctx, s.lane.Base, func(file string) bool { return isManifest(path.Base(file)) })
	if err != nil {
		return err
	}
	need := s.request(ctx, s.plan.SetupRecipe, fmt.Sprintf("%s %q %q", manifests.Digest(), tree.Submodules(), installs.Names()))
	need.Waiting = func() { s.say.Step("waiting for another lane's setup to fetch dependencies") }
	snapshot, err := s.snapshots().Ensure(ctx, need, func(draft *layer.Draft) error {
		return s.fillSnapshot(ctx, draft.Dir, s.snapshots().Earlier(need), installs)
	})
	if err != nil {
		return err
	}
	s.layers.snapshot, s.layers.snapshotIsCurrent = snapshot, true
	s.lane.UseSnapshot(snapshot.Name)
	return s.locked.Save()
}

// fillSnapshot fills an empty HOME. It starts from the earlier snapshot, unless that is nil.
func (s *Session) fillSnapshot(ctx context.Context, home string, earlier *layer.Layer, installs install.Stack) error {
	news := "setup: fetching dependencies"
	if len(installs) > 0 {
		news = "setup: filling caches"
	}
	if s.sharesWithLater() {
		news += ", which later lanes will share (laneward logs -f " + s.lane.ID + ")"
	}
	s.say.Step("%s", news)
	if earlier != nil {
		if err := seedSnapshot(home, earlier.Path, installs); err != nil {
			return err
		}
	}
	if err := s.plan.Engine.ChownAll(home); err != nil {
		return err
	}
	c, err := s.startInCopy(ctx, cleanCopy{tree: s.lane.Base, on: beneath{installs: installs}, style: wholeCopy, draftHome: home})
	if err != nil {
		return err
	}
	err = c.RunSetup(ctx, "setup", s.plan.Settings.Setup, s.plan.Timeout)
	if err := c.CloseAfterSetup(err); err != nil {
		return err
	}
	if earlier != nil {
		layer.Share(home, earlier.Path)
	}
	return caches.Freeze(home)
}

// seedSnapshot copies an earlier snapshot into an empty HOME. Over installs it copies only the
// caches, since the rest was made on others, and could hide what these have put in HOME.
func seedSnapshot(home, earlier string, installs install.Stack) error {
	if len(installs) > 0 {
		_, err := caches.CopyAll(earlier, home)
		return err
	}
	if err := os.Remove(home); err != nil {
		return err
	}
	return dirtree.Copy(earlier, home)
}

// linkSnapshotCaches makes a layer in dir of nothing but the snapshot's caches. That fits any installs.
func (s *Session) linkSnapshotCaches(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if _, err := caches.LinkAll(s.layers.snapshot.Path, dir); err != nil {
		return err
	}
	return s.plan.Engine.ChownAll(dir)
}
