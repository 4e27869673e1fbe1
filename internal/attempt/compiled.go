package attempt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/attempt/caches"
	"github.com/laneward/laneward/internal/attempt/install"
	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
)

var errNothingCompiled = errors.New("the checks left no compiler's cache")

// compilerCaches has what baselines have compiled. Its layers have the two parts of an install step's.
func (s *Session) compilerCaches() layer.Store { return s.store(files.CompilerCaches(s.cacheDir())) }

func (s *Session) compiledRequest(ctx context.Context) layer.Request {
	p := s.plan
	content := fmt.Sprintf("%s %q %q %v", s.lane.Base, p.Install.Surroundings, p.SetupRecipe, p.Settings.Checks)
	return s.request(ctx, image.BaseID(p.Template.Image), content)
}

// compiledFor returns the newest compiler caches of the lane's history, if there are any that fit tree.
func (s *Session) compiledFor(ctx context.Context, tree string) (install.Stack, error) {
	// A baseline starts on no earlier cache, so that it leaves all that its base needs and no more.
	if s.layers.baselineSite != nil {
		return nil, nil
	}
	newest := s.compilerCaches().Earlier(s.compiledRequest(ctx))
	if newest == nil {
		return nil, nil
	}
	// The layer must not show a directory whose crate the tree no longer has.
	if needed := caches.CargoManifestsOf(install.SiteIn(newest.Path).Work); len(needed) > 0 {
		found, err := s.locked.Tree.Select(ctx, tree, func(name string) bool { return slices.Contains(needed, name) })
		if err != nil || found.Len() < len(needed) {
			return nil, err
		}
	}
	return install.Stack{*newest}, nil
}

// CheckBase runs setup and the checks on the lane's base. Lanes on that base then go by
// its results. Those and later ones start on what the compilers have cached meanwhile.
func (s *Session) CheckBase(ctx context.Context) (run *judge.CheckRun, err error) {
	store, need := s.compilerCaches(), s.compiledRequest(ctx)
	if !sandbox.CanOverlay(store.Dir) {
		return s.newJudge().Base(ctx)
	}
	_, err = store.Ensure(ctx, need, func(draft *layer.Draft) (err error) {
		left := install.SiteIn(filepath.Join(s.lane.Dir, "baseline"))
		s.layers.baselineSite = &left
		if run, err = s.newJudge().Base(ctx); err != nil {
			return err
		}
		return s.keepCompiled(ctx, left, install.SiteIn(draft.Dir), store.Earlier(need))
	})
	switch {
	case errors.Is(err, errNothingCompiled):
		return run, nil
	case err != nil:
		return nil, err
	case run == nil: // an earlier baseline has made the cache
		return s.newJudge().Base(ctx)
	}
	return run, store.Trim(keptVersions)
}

// keepCompiled fills a layer with the compilers' caches that a baseline's checks have left. earlier may be nil.
func (s *Session) keepCompiled(ctx context.Context, left, draft install.Site, earlier *layer.Layer) error {
	inHome, err := caches.KeepCompiled(left.Home, draft.Home)
	if err != nil {
		return err
	}
	selected, err := s.locked.Tree.Select(ctx, s.lane.Base, caches.IsCargoFile)
	if err != nil {
		return err
	}
	cargoFiles, err := selected.Read(ctx)
	if err != nil {
		return err
	}
	inTree, err := caches.KeepCargoDependencies(left.Work, draft.Work, cargoFiles)
	if err != nil {
		return err
	}
	if !inHome && !inTree {
		return errNothingCompiled
	}
	if earlier != nil { // not in the tree, where cargo compares the times of files
		layer.Share(draft.Home, install.SiteIn(earlier.Path).Home)
	}
	if err := s.plan.Engine.ChownAll(draft.Dir); err != nil {
		return err
	}
	return caches.Freeze(draft.Home)
}

// keepBaselineSite moves the directories of a container that has ended to where keepCompiled looks for them.
func (s *Session) keepBaselineSite(at site) error {
	kept := s.layers.baselineSite
	if err := s.supervisor.Containers.RemoveAll(kept.Dir); err != nil {
		return err
	}
	if err := os.Mkdir(kept.Dir, 0o755); err != nil {
		return err
	}
	if err := os.Rename(at.home, kept.Home); err != nil {
		return err
	}
	return os.Rename(at.work, kept.Work)
}
