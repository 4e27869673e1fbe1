package disk

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// A Tally measures things one after another. The size of each is what deleting it
// would free once all the earlier ones are deleted, so the sizes can be added up.
//
// A file with several hard links therefore counts where its last link is met, and nowhere
// if it has a link elsewhere. A path that was measured is left out of a directory above it.
type Tally struct {
	du Du
	// linksMet counts the links to each file that has yet more.
	linksMet map[inode]uint64
	measured map[inode]bool
}

// NewTally returns a Tally that runs du for the directories that it cannot enter.
func NewTally(du Du) *Tally {
	return &Tally{du: du, linksMet: map[inode]uint64{}, measured: map[inode]bool{}}
}

// Add measures one thing, which is made up of paths. After an error it returns what it has counted.
func (t *Tally) Add(ctx context.Context, paths ...string) (bytes int64, failures error) {
	var closed []string
	w := walker{
		visit: func(stat *unix.Stat_t) bool {
			if t.measured[inodeOf(stat)] {
				return false
			}
			if t.isLastLink(stat) {
				bytes += stat.Blocks * 512
			}
			return true
		},
		closed: func(path string) error {
			closed = append(closed, path)
			return nil
		},
	}
	for _, path := range paths {
		if err := w.walk(ctx, unix.AT_FDCWD, "", path, 0); err != nil {
			failures = errors.Join(failures, fmt.Errorf("measure %s: %w", path, err))
		}
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) == nil && !isLinked(&stat) {
			t.measured[inodeOf(&stat)] = true
		}
	}
	if len(closed) == 0 {
		return bytes, failures
	}
	inside, err := runDu(ctx, closed, t.du)
	return bytes + inside, errors.Join(failures, err)
}

func (t *Tally) isLastLink(stat *unix.Stat_t) bool {
	if !isLinked(stat) {
		return true
	}
	id := inodeOf(stat)
	t.linksMet[id]++
	if t.linksMet[id] < uint64(stat.Nlink) { //nolint:unconvert // it is narrower on arm64
		return false
	}
	delete(t.linksMet, id)
	return true
}
