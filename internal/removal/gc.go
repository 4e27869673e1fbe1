package removal

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/container/layer"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/services/server"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// baseResultsKeptFor is how long gc leaves the cached results of checks on a base.
const baseResultsKeptFor = 14 * 24 * time.Hour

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

// A collector is one run of GC. It goes on after a failure, and gathers them all.
type collector struct {
	remover *Remover
	force   bool
	tryLock func(id string) *store.Locked
	// locks has those that were tried, and nil for an id that is in use.
	locks    map[string]*store.Locked
	result   Collected
	failures []error
}

// GC removes what no lane needs any more. It removes no lane, and nothing that
// Laneward did not make. tryLock locks and recovers an id, or returns nil if it is in use.
func (r *Remover) GC(ctx context.Context, force bool, tryLock func(id string) *store.Locked) (*Collected, error) {
	r.Store.ReleaseReserve()
	c := &collector{
		remover: r, force: force, tryLock: tryLock, locks: map[string]*store.Locked{},
		result: Collected{Containers: []string{}, Images: []string{}, Directories: []string{}, Kept: []string{}},
	}
	// The rest is done even without an engine, since a full disk can stop Podman.
	images, err := r.Containers.Images("")
	c.note(err)
	if err == nil {
		c.pruneContainers(ctx, images.Engine)
		c.pruneLaneDirs(ctx)
		c.unlockAll()
		c.pruneImages(ctx, images)
	}
	c.pruneCaches(ctx)
	// Refs come last, because git needs room on the disk to delete one.
	old, err := r.dropOldRefs(ctx)
	c.note(err)
	stray, err := r.dropStrayBases(ctx)
	c.note(err)
	c.result.Refs = nonnil.List(append(old, stray...))
	return &c.result, errors.Join(c.failures...)
}

func (c *collector) note(err error) { c.failures = append(c.failures, err) }

// lock returns nil for an id that another process is using.
func (c *collector) lock(id string) *store.Locked {
	if _, tried := c.locks[id]; !tried {
		c.locks[id] = c.tryLock(id)
	}
	return c.locks[id]
}

func (c *collector) unlockAll() {
	for _, locked := range c.locks {
		if locked != nil {
			locked.Unlock()
		}
	}
	clear(c.locks)
}

// pruneContainers removes the containers of lanes that are gone or idle. It also
// stops the databases that a killed `db shell` or `db url` left running.
func (c *collector) pruneContainers(ctx context.Context, e *engine.Engine) {
	r := c.remover
	databases, err := server.Prune(ctx, e, r.Dirs.ID(), func(id string) bool {
		locked := c.lock(id)
		if locked != nil && locked.Lane != nil {
			c.note(r.Services.Release(locked.Lane))
		}
		return locked != nil && locked.Lane == nil
	})
	c.note(err)
	others, err := r.Containers.Runtime.Prune(ctx, r.Dirs.ID(), func(id string) bool {
		locked := c.lock(id)
		// A database that is still up has a user, who may be in the container of `db shell`.
		return locked != nil && (locked.Lane == nil || !r.Services.AnyRuns(locked.Lane))
	})
	c.note(err)
	c.result.Containers = nonnil.List(append(others, databases...))
}

// pruneImages removes outdated images, but none that a lane's verdict or bundle names.
func (c *collector) pruneImages(ctx context.Context, images *image.Builder) {
	lanes, err := c.remover.Store.List(ctx)
	if err != nil {
		c.note(err)
		return
	}
	recorded := map[string]bool{}
	for _, l := range lanes {
		if l.Pin != nil {
			recorded[l.Pin.RunConfig.Image.ID] = true
		}
		if l.Verdict != nil && l.Verdict.RunConfig != nil {
			recorded[l.Verdict.RunConfig.Image.ID] = true
		}
	}
	removed, err := images.Prune(ctx, func(id string) bool { return recorded[id] })
	c.note(err)
	c.result.Images = nonnil.List(removed)
}

// pruneLaneDirs lists the directories of lanes that have no record, or with force removes them.
func (c *collector) pruneLaneDirs(ctx context.Context) {
	entries, _ := os.ReadDir(c.remover.Dirs.Lanes()) // there may be none yet
	for _, entry := range entries {
		dir := files.Dir(c.remover.Dirs, entry.Name())
		locked := c.lock(entry.Name())
		switch {
		case locked == nil || locked.Lane != nil:
		case c.force:
			c.result.Directories = append(c.result.Directories, dir)
			c.note(c.removeUnrecorded(ctx, dir))
		case fileio.Exists(dir): // locking it may have removed a lane that was half made
			c.result.Kept = append(c.result.Kept, dir)
		}
		c.unlockAll()
	}
}

func (c *collector) removeUnrecorded(ctx context.Context, dir string) error {
	tree, unreadable := worktree.FromDir(dir)
	if err := c.remover.Containers.RemoveAll(dir); err != nil {
		return err
	}
	if unreadable == nil { // otherwise nothing leads to its repository
		return tree.ReleaseBase(ctx)
	}
	return nil
}

// pruneCaches removes outdated snapshots and results. With force it also removes the whole cache of a repository that has no lanes.
func (c *collector) pruneCaches(ctx context.Context) {
	r := c.remover
	lanes, err := r.Store.List(ctx)
	if err != nil {
		c.note(err)
		return
	}
	snapshotInUse := func(name string) bool {
		return slices.ContainsFunc(lanes, func(l *lane.Lane) bool { return l.Snapshot == name })
	}
	entries, _ := os.ReadDir(r.Dirs.Caches()) // there may be none yet
	for _, entry := range entries {
		cache := filepath.Join(r.Dirs.Caches(), entry.Name())
		hasLanes := slices.ContainsFunc(lanes, func(l *lane.Lane) bool { return r.Dirs.Cache(l.Repository) == cache })
		if c.force && !hasLanes {
			c.result.Directories = append(c.result.Directories, cache)
			c.note(r.Containers.RemoveAll(cache))
			continue
		}
		c.pruneBaseResults(files.BaseResults(cache))
		snapshots := layer.Store{Dir: files.Snapshots(cache)}
		for _, snapshot := range snapshots.List() {
			if snapshotInUse(snapshot.Name) {
				continue
			}
			removed, err := snapshots.Remove(snapshot)
			c.note(err)
			if removed {
				c.result.Directories = append(c.result.Directories, snapshot.Path)
			}
		}
	}
}

func (c *collector) pruneBaseResults(dir string) {
	entries, _ := os.ReadDir(dir) // there may be none
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && filepath.Ext(entry.Name()) == ".json" && time.Since(info.ModTime()) > baseResultsKeptFor {
			c.note(os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
}
