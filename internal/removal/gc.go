package removal

import (
	"context"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/services/server"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/nonnil"
)

// Collected is what GC did.
type Collected struct {
	// Removed has the names and sizes of what Images and Directories list. FreedBytes is their sum.
	Removed     []Item   `json:"removed"`
	FreedBytes  int64    `json:"freed_bytes"`
	Containers  []string `json:"containers"`
	Images      []string `json:"images"`
	Directories []string `json:"directories"`
	// Kept lists lane directories without a lane. They may hold work, so only force removes them.
	Kept []string `json:"kept"`
	// Refs lists the refs, dropped now, under which rm had kept the work of lanes, or that removed lanes had left.
	Refs []DroppedRef `json:"refs"`
}

// A collector is one run of GC. It goes on after a failure.
type collector struct {
	survey
	result Collected
}

// GC removes what no lane needs any more, which is what Usage marks as freeable. It removes no lane,
// and nothing that Laneward did not make. tryLock locks and recovers an id, or returns nil if it is in use.
func (r *Remover) GC(ctx context.Context, force bool, tryLock func(id string) *store.Locked) (*Collected, error) {
	r.Store.ReleaseReserve()
	c := &collector{
		survey: survey{Remover: r, tryLock: tryLock},
		result: Collected{Removed: []Item{}, Containers: []string{}, Images: []string{}, Directories: []string{}, Kept: []string{}},
	}
	c.listFiles(ctx)
	freeable, staying := split(c.items, isFreeable)
	unrecorded, _ := split(staying, func(item Item) bool { return item.forceable })
	// Files come first, since a full disk can stop Podman.
	c.remove(ctx, freeable)
	c.pruneEngine(ctx)
	if force { // now that no server of theirs is writing there
		c.remove(ctx, unrecorded)
	} else {
		for _, item := range unrecorded {
			c.result.Kept = append(c.result.Kept, item.Path)
		}
	}
	// Refs come last, because git needs room on the disk to delete one.
	old, err := r.dropOldRefs(ctx)
	c.note(err)
	stray, err := r.dropStrayBases(ctx)
	c.note(err)
	c.result.Refs = nonnil.List(append(old, stray...))
	return &c.result, c.err(ctx)
}

// remove measures items and then removes them.
func (c *collector) remove(ctx context.Context, going []Item) {
	c.measure(ctx, going)
	c.each(ctx, "removing", going, func(item *Item) {
		removed, err := item.remove(ctx)
		c.note(err)
		if removed {
			c.result.add(*item)
		}
	})
}

func (c *Collected) add(item Item) {
	c.Removed = append(c.Removed, item)
	c.FreedBytes += item.Bytes
	if item.Kind == KindImage {
		c.Images = append(c.Images, item.Image)
	} else {
		c.Directories = append(c.Directories, item.Path)
	}
}

// pruneEngine removes containers, and then the images that they no longer keep.
func (c *collector) pruneEngine(ctx context.Context) {
	builder, err := c.Containers.Images("")
	if err == nil {
		err = builder.PruneFirstUses(ctx)
	}
	if err != nil {
		c.note(err)
		return
	}
	c.pruneContainers(ctx, builder.Engine)
	c.items = nil
	c.listImages(ctx)
	freeable, _ := split(c.items, isFreeable)
	c.remove(ctx, freeable)
	builder.PruneClaims(ctx, isInForce)
}

// pruneContainers removes the containers of lanes that are gone or idle. It also
// stops the databases that a killed `db shell` or `db url` left running.
func (c *collector) pruneContainers(ctx context.Context, e *engine.Engine) {
	locks := map[string]*store.Locked{} // nil for an id that another process is using
	lock := func(id string) *store.Locked {
		if _, tried := locks[id]; !tried {
			locks[id] = c.tryLock(id)
		}
		return locks[id]
	}
	defer func() {
		for _, locked := range locks {
			if locked != nil {
				locked.Unlock()
			}
		}
	}()
	databases, err := server.Prune(ctx, e, c.Dirs.ID(), func(id string) bool {
		locked := lock(id)
		if locked != nil && locked.Lane != nil {
			c.note(c.Services.Release(locked.Lane))
		}
		return locked != nil && locked.Lane == nil
	})
	c.note(err)
	others, err := c.Containers.Runtime.Prune(ctx, c.Dirs.ID(), func(id string) bool {
		locked := lock(id)
		// A database that is still up has a user, who may be in the container of `db shell`.
		return locked != nil && (locked.Lane == nil || !c.Services.AnyRuns(locked.Lane))
	})
	c.note(err)
	c.result.Containers = nonnil.List(append(others, databases...))
}
