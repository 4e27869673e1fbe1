package store

import (
	"context"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/util/poll"
)

// A watcher is the one loop by which a process learns what others ask of its
// lanes: to stop, or to follow a change of policy. However many lanes the
// process runs, it reads the database once each poll.Interval, and only while
// something has subscribed.
type watcher struct {
	policyVersion func(context.Context) (int64, error)

	mu          sync.Mutex
	subscribers map[*subscriber]bool
	running     bool
}

// A subscriber is called at every turn with the version of the policy. It must not block.
type subscriber func(policyVersion int64)

// subscribe adds look to the loop. Once unsubscribe has returned, look is not called again.
func (w *watcher) subscribe(look subscriber) (unsubscribe func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.subscribers[&look] = true
	if !w.running {
		w.running = true
		go w.run()
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.subscribers, &look)
	}
}

func (w *watcher) run() {
	var version int64
	var reading chan int64 // nil unless a read is under way
	for {
		time.Sleep(poll.Interval)
		if reading == nil {
			reading = w.readVersion(version)
		}
		// The read can be held up behind a write that waits for another process. A request to stop must not be.
		select {
		case version = <-reading:
			reading = nil
		case <-time.After(poll.Interval):
		}
		if !w.notify(version) {
			return
		}
	}
}

// readVersion reads the version of the policy in the background. If it cannot, it gives last.
func (w *watcher) readVersion(last int64) chan int64 {
	result := make(chan int64, 1)
	go func() {
		version, err := w.policyVersion(context.Background())
		if err != nil {
			version = last
		}
		result <- version
	}()
	return result
}

// notify calls the subscribers, and reports false if there are none left.
func (w *watcher) notify(version int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	for look := range w.subscribers {
		(*look)(version)
	}
	w.running = len(w.subscribers) > 0
	return w.running
}

// WatchPolicy sends the version of the policy every poll.Interval, changed or
// not, and closes the channel when stop is called. A reader that is busy misses turns.
func (s *Store) WatchPolicy() (versions <-chan int64, stop func()) {
	turns := make(chan int64, 1)
	unsubscribe := s.watcher.subscribe(func(version int64) {
		select {
		case turns <- version:
		default:
		}
	})
	return turns, func() {
		unsubscribe()
		close(turns)
	}
}
