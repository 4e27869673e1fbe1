package runner

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/util/dirtree"
)

const (
	// flushDelay spares the disk, and the person, for work that is quicker to
	// repeat. If a power cut takes such work, mend notices.
	flushDelay = 2 * time.Second
	// clockSlack allows for the times of files, which lag behind the clock.
	clockSlack = 20 * time.Millisecond
)

// thisBoot names the running kernel. What it has not flushed is lost if the next one finds it so.
var thisBoot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, only damaged records are noticed
	return strings.TrimSpace(string(id))
})

// noteUnflushed notes in the lane that its worktree is about to be written.
func (h *hold) noteUnflushed() {
	h.lane.Boot = thisBoot()
	if h.lane.Unflushed.IsZero() {
		h.lane.Unflushed = time.Now().Add(-clockSlack).UTC()
	}
}

// recordUnflushed is noteUnflushed, and stores it. The disk takes a moment to
// have that, so call synced, which waits for it, just before the first write.
func (h *hold) recordUnflushed() (synced func() error, err error) {
	h.noteUnflushed()
	if err := h.store.Put(context.Background(), h.lane); err != nil {
		return nil, err
	}
	result := make(chan error, 1)
	go func() { result <- h.store.Sync() }()
	return func() error { return <-result }, nil
}

// flush puts the lane's files and its branch on the disk, and that fact on record.
func (h *hold) flush() error {
	if err := h.flushFiles(); err != nil {
		return err
	}
	h.lane.Unflushed = time.Time{}
	return h.store.Put(context.Background(), h.lane)
}

// flushFiles does not touch the lane's record, so it may run beside the holder.
// The kernel may take half a minute to write a file out, and a power cut before
// then leaves it there, but empty.
func (h *hold) flushFiles() error {
	if err := dirtree.Flush(h.tree.Repo.CommonDir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := dirtree.Flush(h.tree.Dir); err != nil {
		return err
	}
	return h.tree.Flushed()
}

// flushSoon flushes what a container starts from, once it has run for a while.
// When the container is gone, finish flushes what it left, if it ran that long.
func (h *hold) flushSoon() (finish func() error) {
	early := make(chan error, 1)
	timer := time.AfterFunc(flushDelay, func() { early <- h.flushFiles() })
	return func() error {
		if timer.Stop() {
			return nil
		}
		// The flush below makes up for one that found no free descriptor.
		if err := <-early; err != nil && !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE) {
			return err
		}
		if err := h.flushFiles(); err != nil {
			return err
		}
		h.lane.Unflushed = time.Time{} // stored with whatever the caller stores next
		return nil
	}
}
