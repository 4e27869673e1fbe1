package removal

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/stall"
)

// A Kind is a sort of thing that takes space.
type Kind string

// docs/disk.md explains the kinds.
const (
	KindLane     Kind = "lane"
	KindInstall  Kind = "install"
	KindSnapshot Kind = "snapshot"
	KindCopy     Kind = "copy"
	KindCompiled Kind = "compiled"
	KindCache    Kind = "cache"
	KindImage    Kind = "image"
	KindDatabase Kind = "database"
	KindLeftover Kind = "leftover"
	KindState    Kind = "state"
)

// An Item is one thing that takes space.
type Item struct {
	Kind Kind `json:"kind"`
	// Name is what a person calls it, such as "install npm ci".
	Name string `json:"name"`
	// Repository is the path of the repository that it is for, or "".
	Repository string `json:"repo"`
	// Path is its directory. An image has none, but has Image, its name or short id.
	Path  string `json:"path"`
	Image string `json:"image"`
	// Bytes leaves out the files that have a hard link in a later item. See disk.Tally.
	Bytes int64 `json:"bytes"`
	// Freeable says that a plain gc removes it. If not, Reason says why.
	Freeable bool   `json:"freeable"`
	Reason   string `json:"reason"`
	// Lanes are those that need it.
	Lanes []string `json:"lanes"`

	// parts are measured in place of Path, unless they are nil.
	parts []string
	// remove looks once more whether the item is needed, and removes it if not.
	remove func(context.Context) (removed bool, err error)
	// forceable says that gc --force removes it, though it is not Freeable.
	forceable bool
}

// The reasons for which items of several kinds stay.
const (
	reasonInUse  = "in use"
	reasonNeeded = "lanes need it"
)

// Usage is what Laneward takes on the disk.
type Usage struct {
	Items         []Item `json:"items"`
	TotalBytes    int64  `json:"total_bytes"`
	FreeableBytes int64  `json:"freeable_bytes"`
}

// Usage lists and measures all that Laneward keeps, and marks what GC would remove. It changes
// nothing. It goes on after a failure, so that it also returns a result with an error.
func (r *Remover) Usage(ctx context.Context) (*Usage, error) {
	s := &survey{Remover: r}
	s.listFiles(ctx)
	s.listImages(ctx)
	// What gc removes comes first, so that its sizes leave out all that is linked from what stays.
	freeable, staying := split(s.items, isFreeable)
	usage := &Usage{Items: nonnil.List(append(freeable, staying...))}
	s.measure(ctx, usage.Items)
	for _, item := range usage.Items {
		usage.TotalBytes += item.Bytes
		if item.Freeable {
			usage.FreeableBytes += item.Bytes
		}
	}
	return usage, s.err(ctx)
}

func isFreeable(item Item) bool { return item.Freeable }

// split returns the items that picked accepts, and the others.
func split(items []Item, picked func(Item) bool) (chosen, others []Item) {
	for _, item := range items {
		if picked(item) {
			chosen = append(chosen, item)
		} else {
			others = append(others, item)
		}
	}
	return chosen, others
}

// A survey is the one listing that Usage and GC both go by. It gathers its failures.
type survey struct {
	*Remover
	// tryLock is GC's argument. Only the items' remove functions call it.
	tryLock func(id string) *store.Locked
	// lanes leaves out those that a killed process left half made.
	lanes    []*lane.Lane
	items    []Item
	failures []error
}

func (s *survey) note(err error) { s.failures = append(s.failures, err) }

func (s *survey) err(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return errors.Join(s.failures...)
}

// add lists an item. It is freeable unless it has lanes or a reason.
func (s *survey) add(item Item) {
	if len(item.Lanes) > 0 && item.Reason == "" {
		item.Reason = reasonNeeded
	}
	item.Freeable = item.Reason == ""
	item.Lanes = nonnil.List(item.Lanes)
	s.items = append(s.items, item)
}

// listFiles lists all that can be listed without Podman. A directory comes after the items inside it.
func (s *survey) listFiles(ctx context.Context) {
	if !s.loadLanes(ctx) {
		return
	}
	s.listLanes(ctx)
	s.listCaches()
	s.listLeftovers()
	state := slices.Compact([]string{s.Dirs.State, s.Dirs.Data})
	s.add(Item{Kind: KindState, Name: "records and logs", Path: s.Dirs.State, parts: state, Reason: "Laneward's own"})
}

// loadLanes reads the lanes anew, and reports whether it could. If not, nothing is known to be unneeded.
func (s *survey) loadLanes(ctx context.Context) bool {
	all, err := s.Store.List(ctx)
	s.note(err)
	s.lanes = nil
	for _, l := range all {
		if !s.isAbandoned(ctx, l) {
			s.lanes = append(s.lanes, l)
		}
	}
	return err == nil
}

// isAbandoned reports whether the process that was making the lane has died.
func (s *survey) isAbandoned(ctx context.Context, l *lane.Lane) bool {
	if !l.Partial || filelock.IsTaken(store.LockPath(s.Dirs, l.ID)) {
		return false
	}
	now, err := s.Store.Get(ctx, l.ID) // it may have been finished since l was read
	return err == nil && now.Partial
}

// lanesThat returns the ids of the lanes that need accepts.
func (s *survey) lanesThat(need func(*lane.Lane) bool) (ids []string) {
	for _, l := range s.lanes {
		if need(l) {
			ids = append(ids, l.ID)
		}
	}
	return ids
}

// measure sets the size of each item.
func (s *survey) measure(ctx context.Context, items []Item) {
	tally := disk.NewTally(s.Containers.Du)
	s.each(ctx, "measuring", items, func(item *Item) {
		paths := item.parts
		if paths == nil && item.Path != "" {
			paths = []string{item.Path}
		}
		var err error
		if item.Bytes, err = tally.Add(ctx, paths...); err != nil && ctx.Err() == nil {
			s.Progress.For("").Warn("%s takes more than is shown: %v", item.Name, err)
		}
	})
}

// progressInterval is how often long work says how far it has got.
const progressInterval = 2 * time.Second

// each calls do for each item until ctx ends, and shows progress if that takes long.
func (s *survey) each(ctx context.Context, doing string, items []Item, do func(*Item)) {
	if len(items) == 0 {
		return
	}
	var current atomic.Int64
	stop := stall.Every(ctx, progressInterval, func(time.Duration) {
		i := current.Load()
		s.Progress.For("").Step("%s %s (%d of %d)", doing, items[i].Name, i+1, len(items))
	})
	defer stop()
	for i := 0; i < len(items) && ctx.Err() == nil; i++ {
		current.Store(int64(i))
		do(&items[i])
	}
}
