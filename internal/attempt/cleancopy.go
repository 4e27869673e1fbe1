package attempt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/worktree"
)

// A copyStyle says how a tree's files get into a container.
type copyStyle int

const (
	// thinCopy writes only what differs from a copy of the base that lanes share, if the base is large.
	thinCopy copyStyle = iota
	// wholeCopy writes every file. Unlike a layer's, its directories can be renamed.
	wholeCopy
)

// A cleanCopy describes a container that holds a tree on shared layers, and nothing else that the lane wrote.
type cleanCopy struct {
	tree  string
	on    beneath
	style copyStyle
	// onlySnapshotCaches leaves out all of the snapshot but its caches.
	onlySnapshotCaches bool
	// draftHome is the layer that the container fills as its HOME. If it is "", HOME is a fresh one.
	draftHome string
}

// startInCopy starts a container on a clean copy, with empty services. Closing the container deletes the copy.
func (s *Session) startInCopy(ctx context.Context, wanted cleanCopy) (_ *container.Container, err error) {
	l, dir := s.lane, files.CleanCopy(s.lane.Dir)
	at := site{work: filepath.Join(dir, "work"), git: filepath.Join(dir, "git"), home: cmp.Or(wanted.draftHome, filepath.Join(dir, "home")), draft: wanted.draftHome}
	if at.servers, err = s.supervisor.Services.Group(l, services.Scratch, s.plan.Services); err != nil {
		return nil, err
	}
	discard := func() (err error) {
		err = at.servers.Drop()
		return errors.Join(err, s.supervisor.Containers.RemoveAll(dir))
	}
	if err := discard(); err != nil { // left by a crash
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, discard())
		}
	}()

	if err := s.checkFreeSpace(); err != nil {
		return nil, err
	}
	if at.workLayers, err = s.export(ctx, wanted, dir); err != nil {
		return nil, err
	}
	if wanted.onlySnapshotCaches && wanted.on.snapshot != "" {
		wanted.on.snapshot = filepath.Join(dir, "caches")
		if err := s.linkSnapshotCaches(wanted.on.snapshot); err != nil {
			return nil, err
		}
	}
	at.homeLayers = wanted.on.home()
	if err := s.plan.Engine.ChownAll(at.work); err != nil {
		return nil, err
	}
	for _, gitDir := range s.locked.Tree.GitDirs(at.git) {
		if err := s.plan.Engine.Chown(gitDir); err != nil {
			return nil, err
		}
	}
	if err := at.servers.Start(ctx); err != nil {
		return nil, err
	}
	c, err := s.start(ctx, forSetup, at)
	if err != nil {
		return nil, err
	}
	c.AfterClose(func(closeErr error) (err error) {
		if s.layers.baselineSite != nil && at.draft == "" && closeErr == nil {
			err = s.keepBaselineSite(at)
		}
		return errors.Join(err, discard())
	})
	return c, nil
}

// export writes the tree into dir, and returns all the layers that must lie beneath it.
func (s *Session) export(ctx context.Context, wanted cleanCopy, dir string) (layers []string, err error) {
	tree, baseCopy, installed := wanted.tree, "", wanted.on.work()
	if wanted.style == thinCopy {
		built := slices.Concat(wanted.on.installs, []layer.Layer{s.layers.snapshot})
		if len(wanted.on.compiled.Work()) > 0 { // the caches in HOME go by content
			built = append(built, wanted.on.compiled...)
		}
		if baseCopy, err = s.baseCopy(ctx, built); err != nil {
			return nil, err
		}
	}
	if baseCopy != "" {
		err := s.locked.Tree.ExportOver(ctx, tree, dir, baseCopy, installed)
		if !errors.Is(err, worktree.ErrHidesLayer) {
			s.layers.copiedThinly = true
			return slices.Concat([]string{worktree.BaseCopyWork(baseCopy)}, installed), err
		}
	}
	return installed, s.locked.Tree.Export(ctx, tree, dir)
}

// baseCopy returns the directory of a shared copy of the base, or of a commit close to it. It
// makes one if it has to. It returns "" if the lane is better off with a whole copy.
//
// Like a fresh checkout, the copy is newer than all the layers in built. Otherwise a tool that goes
// by the times of files, such as cargo, could take what was built from other sources for up to date.
func (s *Session) baseCopy(ctx context.Context, built []layer.Layer) (string, error) {
	tree, copies := s.locked.Tree, s.store(files.BaseCopies(s.cacheDir()))
	kind, err := tree.BaseCopyKind()
	if err != nil || kind == "" || !sandbox.CanOverlay(copies.Dir) {
		return "", err
	}
	lastBuilt := slices.MaxFunc(built, func(a, b layer.Layer) int { return a.Made.Compare(b.Made) }).Made
	// A copy is not flushed, so it is good only until the host goes down.
	need := s.request(ctx, kind+store.ThisBoot(), fmt.Sprint(s.lane.Base, lastBuilt.UnixNano()))
	if exact, found := copies.Find(need); found {
		return exact.Path, nil
	}
	for _, other := range copies.Versions(need) {
		if held, exists := copies.Open(other.Name); exists && held.Made.After(lastBuilt) && tree.IsCloseTo(held.Path) {
			return held.Path, nil
		}
	}
	made, err := copies.Ensure(ctx, need, func(draft *layer.Draft) error {
		draft.Made, draft.Unflushed = time.Now(), true
		if err := tree.WriteBaseCopy(ctx, draft.Dir); err != nil {
			return err
		}
		return s.plan.Engine.ChownAll(worktree.BaseCopyWork(draft.Dir))
	})
	if err != nil {
		return "", err
	}
	return made.Path, copies.Trim(keptVersions)
}
