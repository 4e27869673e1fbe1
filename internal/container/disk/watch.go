package disk

import (
	"context"
	"errors"
	"sync"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/util/poll"
)

const (
	// fastestWrite is the assumed top speed of the disk, in bytes a second. It tells how
	// soon a lane could reach the floor, and so when to check again.
	fastestWrite = 4 << 30
	// fastestCreate is the same for new files.
	fastestCreate = 250_000
	minInterval   = 2 * time.Millisecond
	// usualInterval is the time between checks, unless the lane is near the floor or far from every bound.
	usualInterval = 250 * time.Millisecond
	// maxAge is how long a measurement is trusted even if free space has not fallen far. Files
	// that others delete can hide what a lane writes, and some file systems report their
	// free space late.
	maxAge = time.Minute
	// maxQuietAge replaces it while the whole disk loses less than quietBytes, as when all lanes sleep.
	maxQuietAge = 10 * time.Minute
	quietBytes  = 4 << 20
	// tidyingRoom is how much a lane that is over its limit may still grow while the
	// person cleans it up.
	tidyingRoom = 4 << 20
)

// A Watch monitors one lane's use of the disk, over any number of commands. Each error
// that it returns is a *FloorError, a *LimitError, or a failure to measure.
type Watch struct {
	// Dir is any directory on the file system that the lane writes to.
	Dir   string
	Limit int64
	// Measure returns the bytes that the lane's files take.
	Measure func(context.Context) (int64, error)
	// AllowCleanup lets a lane start although it is already past its limit or the floor, so
	// that the person can delete files in it. The lane is still stopped if it uses more.
	AllowCleanup bool

	mu      sync.Mutex
	sampled bool
	free    space // at the last sample
	floor   space
	// consumed is the sum of every drop in free space, whoever caused it.
	consumed int64
	// used is the last measurement. It began at measuredAt, when consumed was
	// consumedAtMeasure.
	used, consumedAtMeasure int64
	measuredAt              time.Time
	// nextWalk is the earliest time for another walk. It keeps walks to a fifth of the
	// time when a lane stays near its limit.
	nextWalk time.Time
}

// Assume stands in for the first measurement, if the lane is known to have taken at most that much at that time.
func (w *Watch) Assume(most int64, at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if time.Since(at) < maxAge && most <= w.Limit {
		w.used, w.measuredAt = most, at
	}
}

// CheckFreeSpace returns a *FloorError if the disk is too full to start anything. It requires
// a quarter more than the floor, so that a lane that was stopped at the floor does not
// start again at once.
func (w *Watch) CheckFreeSpace() error {
	if err := w.sample(); err != nil || w.AllowCleanup {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.requireFree(space{bytes: w.floor.bytes * 5 / 4, inodes: w.floor.inodes * 5 / 4})
}

// Check returns an error unless the lane is within its limit and the disk is above the
// floor.
func (w *Watch) Check(ctx context.Context) error {
	if err := w.checkFloor(); err != nil {
		return err
	}
	if !w.mayBeOver() {
		return nil
	}
	return w.checkLimit(ctx)
}

// During watches the disk in the background, and calls stop from another goroutine as
// soon as the lane passes its limit or the floor. The caller must call end, which
// stops watching, checks once more, and returns the violation if there was one.
func (w *Watch) During(ctx context.Context, stop func()) (end func() error) {
	watching, quit := context.WithCancel(ctx)
	var (
		watchers  sync.WaitGroup
		once      sync.Once
		violation error
	)
	repeat := func(interval func() time.Duration, check func() error) {
		for poll.Pause(watching, interval()) == nil {
			if err := check(); err != nil && watching.Err() == nil {
				once.Do(func() { violation = err })
				stop()
				return
			}
		}
	}
	// Use two goroutines, so that the floor is still checked during a long walk.
	watchers.Go(func() { repeat(w.floorInterval, w.checkFloor) })
	watchers.Go(func() {
		repeat(w.interval, func() error {
			// The other goroutine wakes at the same moment, and its sample may come too late.
			if err := w.sample(); err != nil {
				return err
			}
			if !w.walkIsDue() {
				return nil
			}
			return w.checkLimit(watching)
		})
	})
	return func() error {
		quit()
		watchers.Wait()
		if violation != nil || ctx.Err() != nil {
			return violation
		}
		return w.Check(ctx)
	}
}

// sample reads the free space. The first call also sets the floor.
func (w *Watch) sample() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	free, floor, err := freeSpace(w.Dir)
	if err != nil {
		return err
	}
	switch {
	case w.sampled:
		w.consumed += max(0, w.free.bytes-free.bytes)
	case w.AllowCleanup:
		w.floor = space{bytes: min(floor.bytes, free.bytes/2), inodes: min(floor.inodes, free.inodes/2)}
	default:
		w.floor = floor
	}
	w.free = free
	w.sampled = true
	return nil
}

// checkFloor samples the free space, and returns a *FloorError if it is below the
// floor.
func (w *Watch) checkFloor() error {
	if err := w.sample(); err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.requireFree(w.floor)
}

// requireFree returns a *FloorError if the last sample was below floor. The caller
// holds w.mu.
func (w *Watch) requireFree(floor space) error {
	if w.free.bytes < floor.bytes || w.free.inodes < floor.inodes {
		return &FloorError{Dir: w.Dir, free: w.free, floor: floor}
	}
	return nil
}

// interval returns how long to wait before the next check.
func (w *Watch) interval() time.Duration { return time.Until(poll.NextBeat(w.period())) }

// period returns the time between checks. It is longer than usualInterval only if the lane
// could reach neither its limit nor the floor that soon.
func (w *Watch) period() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.measuredAt.IsZero() {
		return usualInterval
	}
	forBytes := float64(min(w.free.bytes-w.floor.bytes, w.Limit-w.mostUsed())) / fastestWrite
	forFiles := float64(w.free.inodes-w.floor.inodes) / fastestCreate
	period := poll.IdleInterval
	for period > usualInterval && period.Seconds() > min(forBytes, forFiles) {
		period /= 2
	}
	return period
}

// floorInterval returns how long to wait before the next checkFloor. The closer the
// floor, the shorter the wait.
func (w *Watch) floorInterval() time.Duration {
	w.mu.Lock()
	seconds := float64(w.free.bytes-w.floor.bytes) / fastestWrite
	w.mu.Unlock()
	if seconds >= usualInterval.Seconds() {
		return w.interval()
	}
	return max(minInterval, time.Duration(seconds*float64(time.Second)))
}

// mostUsed is the lane's size if it has taken all the space that was consumed since
// the last measurement. The caller holds w.mu.
func (w *Watch) mostUsed() int64 { return w.used + w.consumed - w.consumedAtMeasure }

// mayBeOver reports whether the lane could be over its limit.
func (w *Watch) mayBeOver() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.measuredAt.IsZero() || w.mostUsed() > w.Limit
}

func (w *Watch) walkIsDue() bool {
	mayBeOver := w.mayBeOver()
	w.mu.Lock()
	defer w.mu.Unlock()
	rested := time.Now().After(w.nextWalk)
	trustedFor := maxAge
	if w.consumed-w.consumedAtMeasure < quietBytes {
		trustedFor = maxQuietAge
	}
	return rested && (mayBeOver || time.Since(w.measuredAt) > trustedFor)
}

// checkLimit measures the lane, and returns a *LimitError if it is over its limit.
func (w *Watch) checkLimit(ctx context.Context) error {
	w.mu.Lock()
	consumedBefore := w.consumed
	w.mu.Unlock()
	began := time.Now()
	used, err := w.Measure(ctx)
	if errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) {
		return nil // out of descriptors: retry later; checkFloor needs none, and still protects the disk
	} else if err != nil {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.AllowCleanup && w.measuredAt.IsZero() && used > w.Limit {
		w.Limit = used + tidyingRoom
	}
	w.used = used
	w.consumedAtMeasure = consumedBefore
	w.measuredAt = began
	w.nextWalk = time.Now().Add(4 * time.Since(began))
	if used > w.Limit {
		return &LimitError{Used: used, Limit: w.Limit}
	}
	return nil
}
