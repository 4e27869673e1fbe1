package store

import (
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
	// flushDelay is how long a container must run before its work is worth a
	// flush. If a power cut takes quicker work, recovery notices.
	flushDelay = 2 * time.Second
	// clockSlack allows for the times of files, which lag behind the clock.
	clockSlack = 20 * time.Millisecond
)

// ThisBoot identifies the running kernel. A lane that was last written in another boot may have met a power cut.
var ThisBoot = sync.OnceValue(func() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // without it, only damaged records are noticed
	return strings.TrimSpace(string(id))
})

func (locked *Locked) markUnflushed() {
	locked.Lane.MarkUnflushed(ThisBoot(), time.Now().Add(-clockSlack))
}

// SaveUnflushed records that the worktree is about to be written. The disk takes
// a moment to have that record, so call synced, which waits for it, just before the first write.
func (locked *Locked) SaveUnflushed() (synced func() error, err error) {
	locked.markUnflushed()
	if err := locked.put(); err != nil {
		return nil, err
	}
	result := make(chan error, 1)
	go func() { result <- locked.store.Sync() }()
	return func() error { return <-result }, nil
}

// SaveFlushed records that all the lane's files are on the disk.
func (locked *Locked) SaveFlushed() error {
	locked.Lane.MarkFlushed(ThisBoot())
	return locked.put()
}

// FlushFiles puts the lane's files and its branch on the disk. The kernel may
// take half a minute to do that by itself, and a power cut before then leaves
// the files there, but empty. It does not touch Lane, so another goroutine may call it.
func (locked *Locked) FlushFiles() error {
	if err := dirtree.Flush(locked.Tree.Repo.CommonDir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := dirtree.Flush(locked.Tree.Dir); err != nil {
		return err
	}
	return locked.Tree.MarkFlushed()
}

// FlushSoon flushes what a container starts from, once it has run for a while.
// Call finish when the container is gone: if it ran that long, what it left is flushed too.
func (locked *Locked) FlushSoon() (finish func() error) {
	early := make(chan error, 1)
	timer := time.AfterFunc(flushDelay, func() { early <- locked.FlushFiles() })
	return func() error {
		if timer.Stop() {
			return nil
		}
		// The flush below makes up for one that found no free descriptor.
		if err := <-early; err != nil && !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENFILE) {
			return err
		}
		if err := locked.FlushFiles(); err != nil {
			return err
		}
		locked.Lane.MarkFlushed(ThisBoot()) // the caller's next Save stores this
		return nil
	}
}
