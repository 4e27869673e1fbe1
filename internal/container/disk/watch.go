package disk

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"time"
)

const (
	// fastestWrite, in bytes a second, sets how soon the floor could be reached, and so when to look again.
	fastestWrite = 4 << 30
	minInterval  = 2 * time.Millisecond
	maxInterval  = 250 * time.Millisecond
	// maxAge is how long a measurement is relied on. What others delete can hide
	// what a lane writes, and some file systems report their free space late.
	maxAge = time.Minute
	// tidyingRoom is what a lane that is past its limit may add while the person tidies it.
	tidyingRoom = 4 << 20
)

// A Watch follows one lane's use of the disk, over any number of commands.
// Its errors are a *FloorError, a *LimitError, or a failure to measure.
type Watch struct {
	// Dir is on the file system that the lane writes to.
	Dir   string
	Limit int64
	// Measure returns what the lane takes now.
	Measure func(context.Context) (int64, error)
	// Tidying admits a lane that is past its limit or the floor already, so that
	// the person can delete files in it. It is still stopped if it makes that worse.
	Tidying bool

	mu      sync.Mutex
	sampled bool
	free    space // at the last look
	floor   space
	// lost adds up every fall of the free space, whoever caused it.
	lost int64
	// used is the last measurement, which began at measured, when lost was lostThen.
	used, lostThen int64
	measured       time.Time
	// restUntil keeps walks to a fifth of the time when a lane stays near its limit.
	restUntil time.Time
}

// HasRoom refuses to start anything on a disk that is close to the floor. It
// asks for a little more, so that a lane that was stopped there stays stopped.
func (w *Watch) HasRoom() error {
	if err := w.sample(); err != nil || w.Tidying {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.above(space{bytes: w.floor.bytes * 5 / 4, inodes: w.floor.inodes * 5 / 4})
}

// Admit reports whether the lane is within its limit and the disk above the floor.
func (w *Watch) Admit(ctx context.Context) error {
	if err := w.look(); err != nil {
		return err
	}
	if !w.mayBeOver() {
		return nil
	}
	return w.measure(ctx)
}

// During calls stop, from another goroutine, as soon as the limit or the floor is
// passed. The caller must call end, which says whether either has been since.
func (w *Watch) During(ctx context.Context, stop func()) (end func() error) {
	watching, quit := context.WithCancel(ctx)
	var (
		watchers sync.WaitGroup
		once     sync.Once
		found    error
	)
	repeat := func(interval func() time.Duration, check func() error) {
		for sleep(watching, interval()) {
			if err := check(); err != nil && watching.Err() == nil {
				once.Do(func() { found = err })
				stop()
				return
			}
		}
	}
	// Apart, so that the floor is still watched during a long walk.
	watchers.Go(func() { repeat(w.interval, w.look) })
	watchers.Go(func() {
		repeat(func() time.Duration { return maxInterval }, func() error {
			if !w.walkIsDue() {
				return nil
			}
			return w.measure(watching)
		})
	})
	return func() error {
		quit()
		watchers.Wait()
		if found != nil || ctx.Err() != nil {
			return found
		}
		return w.Admit(ctx)
	}
}

func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// sample notes the free space.
func (w *Watch) sample() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	free, floor, err := freeSpace(w.Dir)
	if err != nil {
		return err
	}
	switch {
	case w.sampled:
		w.lost += max(0, w.free.bytes-free.bytes)
	case w.Tidying:
		w.floor = space{bytes: min(floor.bytes, free.bytes/2), inodes: min(floor.inodes, free.inodes/2)}
	default:
		w.floor = floor
	}
	w.free, w.sampled = free, true
	return nil
}

// look samples the free space, and holds it against the floor.
func (w *Watch) look() error {
	if err := w.sample(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.above(w.floor)
}

// above needs mu held.
func (w *Watch) above(floor space) error {
	if w.free.bytes < floor.bytes || w.free.inodes < floor.inodes {
		return &FloorError{Dir: w.Dir, free: w.free, floor: floor}
	}
	return nil
}

func (w *Watch) interval() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	seconds := float64(w.free.bytes-w.floor.bytes) / fastestWrite
	if seconds >= maxInterval.Seconds() {
		return maxInterval
	}
	return max(minInterval, time.Duration(seconds*float64(time.Second)))
}

// mayBeOver reports whether the lane would be past its limit if all the space that has gone were its own.
func (w *Watch) mayBeOver() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.measured.IsZero() || w.used+w.lost-w.lostThen > w.Limit
}

func (w *Watch) walkIsDue() bool {
	mayBeOver := w.mayBeOver()
	w.mu.Lock()
	defer w.mu.Unlock()
	rested := time.Now().After(w.restUntil)
	return rested && (mayBeOver || time.Since(w.measured) > maxAge)
}

func (w *Watch) measure(ctx context.Context) error {
	w.mu.Lock()
	lostBefore := w.lost
	w.mu.Unlock()
	began := time.Now()
	used, err := w.Measure(ctx)
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return nil // the walk stays due, and the floor needs no descriptor
	} else if err != nil {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.Tidying && w.measured.IsZero() && used > w.Limit {
		w.Limit = used + tidyingRoom
	}
	w.used, w.lostThen, w.measured = used, lostBefore, began
	w.restUntil = time.Now().Add(4 * time.Since(began))
	if used > w.Limit {
		return &LimitError{Used: used, Limit: w.Limit}
	}
	return nil
}
