package runner

import (
	"context"
	"path"

	"github.com/laneward/laneward/internal/container/snapshot"
)

// download makes sure of the snapshot for the lane's base.
func (s *session) download(ctx context.Context) error {
	if len(s.plan.Setup) == 0 {
		return nil
	}
	files, err := s.tree.Repo.Files(ctx, s.lane.Base)
	if err != nil {
		return err
	}
	var manifests []string
	for _, f := range files {
		if snapshot.IsManifest(path.Base(f.Path)) {
			manifests = append(manifests, f.OID)
		}
	}
	need := snapshot.Need{
		Recipe: s.plan.setupRecipe, Manifests: manifests, Base: s.lane.Base,
		InHistory: func(commit string) bool { return s.tree.Repo.InHistory(ctx, commit, s.lane.Base) },
	}
	name, err := s.shelf().Ensure(ctx, need, func(home string) error {
		if s.lane.Pin != nil || s.lane.Partial { // a replay's state is its own, and a baseline is no lane to look at
			s.step("setup: fetching dependencies")
		} else {
			s.step("setup: fetching dependencies, which later lanes will share (laneward logs -f %s)", s.lane.ID)
		}
		if err := s.plan.engine.OwnAll(home); err != nil {
			return err
		}
		return s.inCopy(ctx, s.lane.Base, home, "", func(b *box) error { return s.runSetup(ctx, b) })
	})
	if err != nil {
		return err
	}
	s.lane.Snapshot = name
	return s.save()
}

// setUp readies the worktree and the database for the agent.
func (s *session) setUp(ctx context.Context) error {
	if err := s.install(ctx); err != nil {
		return err
	}
	return s.migrate(ctx)
}

// lend readies the worktree for a container. What a trusted one changes, which
// is setup or a migration, is not the agent's. Call done once the container is gone.
func (s *session) lend(ctx context.Context, trusted bool, uid, gid int) (done func(), err error) {
	if trusted {
		return s.tree.LendForSetup(ctx, uid, gid)
	}
	return func() {}, s.tree.Lend(uid, gid)
}

// install runs setup in the worktree, unless that is done. It does not run
// before every attempt, or an agent that broke it could never mend it.
func (s *session) install(ctx context.Context) error {
	recipe := snapshot.Name(s.plan.setupRecipe, nil)
	if len(s.plan.Setup) == 0 || s.lane.SetUp == recipe {
		return nil
	}
	if err := s.enter("setup"); err != nil {
		return err
	}
	if err := s.download(ctx); err != nil {
		return err
	}
	s.step("setup")
	if _, err := s.inWorktree(ctx, true, func(b *box) error { return s.runSetup(ctx, b) }); err != nil {
		return err
	}
	s.lane.SetUp = recipe
	return s.save()
}
