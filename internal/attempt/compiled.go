package attempt

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/laneward/laneward/internal/attempt/caches"
	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
)

var errNothingCompiled = errors.New("the checks left no compiler's cache")

func (s *Session) compilerCaches() layer.Store { return s.store(files.CompilerCaches(s.cacheDir())) }

func (s *Session) compiledRequest(ctx context.Context) layer.Request {
	p := s.plan
	content := fmt.Sprintf("%s %q %q %v", s.lane.Base, p.Install.Surroundings, p.SetupRecipe, p.Settings.Checks)
	return s.request(ctx, image.BaseID(p.Template.Image), content)
}

// CheckBase runs setup and the checks on the lane's base. Lanes on that base then go by
// its results. Those and later ones start on what the compilers have cached meanwhile.
func (s *Session) CheckBase(ctx context.Context) (run *judge.CheckRun, err error) {
	store, need := s.compilerCaches(), s.compiledRequest(ctx)
	if !sandbox.CanOverlay(store.Dir) {
		return s.newJudge().Base(ctx)
	}
	_, err = store.Ensure(ctx, need, func(draft *layer.Draft) (err error) {
		// The run starts on no earlier cache, so that it leaves all that this base needs and no more.
		s.layers.baselineHome = filepath.Join(s.lane.Dir, "home")
		if run, err = s.newJudge().Base(ctx); err != nil {
			return err
		}
		if kept, err := caches.KeepCompiled(s.layers.baselineHome, draft.Dir); err != nil {
			return err
		} else if !kept {
			return errNothingCompiled
		}
		if earlier := store.Earlier(need); earlier != nil {
			layer.Share(draft.Dir, earlier.Path)
		}
		if err := s.plan.Engine.ChownAll(draft.Dir); err != nil {
			return err
		}
		return caches.Freeze(draft.Dir)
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
