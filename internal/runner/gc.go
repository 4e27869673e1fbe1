package runner

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/worktree"
)

// Collected is what GC did.
type Collected struct {
	Containers  []string `json:"containers"`
	Images      []string `json:"images"`
	Directories []string `json:"directories"`
	// Kept lists lane directories without a lane. They may hold work, so only force removes them.
	Kept []string `json:"kept"`
	// Refs lists the refs, dropped now, under which rm had kept the work of lanes, or that removed lanes had left.
	Refs []DroppedRef `json:"refs"`
}

// GC removes what no lane needs any more. It removes no lane, and nothing that
// Laneward did not make.
func (r *Runner) GC(ctx context.Context, force bool) (*Collected, error) {
	r.store.ReleaseReserve()
	c := &Collected{Containers: []string{}, Images: []string{}, Directories: []string{}, Kept: []string{}}
	// What needs no engine is done without one too, since a full disk can stop Podman.
	e, sweepErr := r.engine()
	if sweepErr == nil {
		sweepErr = r.sweep(ctx, e, c, force)
	}
	cacheErr := r.pruneCaches(ctx, c, force)
	// Last, because git needs room on the disk to delete a ref.
	refs, refErr := r.dropKept(ctx)
	strays, strayErr := r.dropStrayBases(ctx)
	c.Refs = list(append(refs, strays...))
	return c, errors.Join(sweepErr, cacheErr, refErr, strayErr)
}

// sweep removes the containers, lane directories and images that no lane needs.
func (r *Runner) sweep(ctx context.Context, e *engine.Engine, c *Collected, force bool) error {
	// Holding an id recovers its lane, and shows that nobody else is using it.
	held := map[string]*hold{}
	take := func(id string) *hold {
		if _, tried := held[id]; !tried {
			held[id], _ = r.holdID(ctx, id, 0) // nil: leave it alone
		}
		return held[id]
	}
	releaseAll := func() {
		for id, h := range held {
			if delete(held, id); h != nil {
				h.release()
			}
		}
	}
	defer releaseAll()

	databases, databaseErr := r.sweepDatabases(ctx, e, take)
	// A server that is still up has a user, who may be in the sandbox of db shell.
	containers, err := sandbox.Prune(ctx, e, r.dirs.ID(), func(id string) bool { return take(id) != nil && !take(id).databaseRuns() })
	containers, err = append(containers, databases...), errors.Join(err, databaseErr)
	entries, _ := os.ReadDir(r.dirs.Lanes()) // there may be none yet
	for _, entry := range entries {
		dir := filepath.Join(r.dirs.Lanes(), entry.Name())
		switch h := take(entry.Name()); {
		case h == nil || h.lane != nil:
		case force:
			c.Directories, err = append(c.Directories, dir), errors.Join(err, r.removeUnknown(ctx, dir))
		default:
			if _, statErr := os.Lstat(dir); statErr == nil {
				c.Kept = append(c.Kept, dir)
			}
		}
		releaseAll()
	}
	images, imageErr := r.images(e, "").Prune(ctx)
	c.Containers, c.Images = list(containers), list(images)
	return errors.Join(err, imageErr)
}

// removeUnknown removes the directory of a lane that has no record.
func (r *Runner) removeUnknown(ctx context.Context, dir string) error {
	tree, unreadable := worktree.FromDir(dir)
	if err := r.removeAll(dir); err != nil {
		return err
	}
	if unreadable == nil {
		return tree.ReleaseBase(ctx)
	}
	return nil // nothing leads to its repository
}

// pruneCaches removes outdated snapshots; with force, also the whole cache of a repository that has no lanes.
func (r *Runner) pruneCaches(ctx context.Context, c *Collected, force bool) error {
	lanes, err := r.store.List(ctx)
	if err != nil {
		return err
	}
	entries, _ := os.ReadDir(r.dirs.Caches()) // there may be none yet
	for _, entry := range entries {
		cache := filepath.Join(r.dirs.Caches(), entry.Name())
		if force && !slices.ContainsFunc(lanes, func(l *lane.Lane) bool { return r.dirs.Cache(l.Repository) == cache }) {
			c.Directories, err = append(c.Directories, cache), errors.Join(err, r.removeAll(cache))
			continue
		}
		err = errors.Join(err, pruneResults(filepath.Join(cache, "on-base")))
		removed, pruneErr := shelfIn(cache).Prune(ctx, func(name string) bool {
			return slices.ContainsFunc(lanes, func(l *lane.Lane) bool { return l.Snapshot == name })
		})
		c.Directories, err = append(c.Directories, removed...), errors.Join(err, pruneErr)
	}
	return err
}

// pruneResults removes the old ones of the cached results of checks on a base.
func pruneResults(dir string) (failures error) {
	const usefulFor = 14 * 24 * time.Hour
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == ".json" && time.Since(info.ModTime()) > usefulFor {
			failures = errors.Join(failures, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return failures
}
