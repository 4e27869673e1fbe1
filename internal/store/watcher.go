package store

import (
	"context"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/util/bell"
	"github.com/laneward/laneward/internal/util/poll"
)

// unrungInterval is how soon a watcher notices a change for which nobody rang, as when the
// process that made it was killed just then.
const unrungInterval = 4 * poll.IdleInterval

// A watcher is the one loop by which a process learns what others ask of its
// lanes: to stop, or to follow a change of policy. It runs only while something
// has subscribed, and sleeps until a process that asks rings the bell.
type watcher struct {
	policyVersion func(context.Context) (int64, error)
	bellDir       string
	// reading is held while policyVersion runs, which may outlast the last subscriber.
	reading sync.Mutex

	mu          sync.Mutex
	subscribers map[*subscriber]bool
	loop        *watchLoop // nil while there is no subscriber
}

// A watchLoop is one run of a watcher, from its first subscriber to its last.
type watchLoop struct {
	// listener is nil if none could be made, as on a full disk. The loop then polls.
	listener *bell.Listener
}

// A subscriber is called at every turn with the version of the policy. It must not block.
type subscriber func(policyVersion int64)

// ring gives every watcher of the store a turn, in any process.
func (w *watcher) ring() { bell.Ring(w.bellDir) }

// subscribe adds look to the loop, which takes a turn soon. Once unsubscribe has returned, look is not called again.
func (w *watcher) subscribe(look subscriber) (unsubscribe func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.subscribers[&look] = true
	if w.loop == nil {
		listener, _ := bell.Listen(w.bellDir)
		w.loop = &watchLoop{listener: listener}
		go w.run(w.loop)
	} else if w.loop.listener != nil {
		w.loop.listener.Wake()
	}
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.subscribers, &look)
		if len(w.subscribers) > 0 || w.loop == nil {
			return
		}
		if w.loop.listener != nil {
			w.loop.listener.Close()
		}
		w.loop = nil
	}
}

func (w *watcher) run(loop *watchLoop) {
	var version int64
	var reading <-chan versionRead // nil unless a read is under way
	for {
		// A read that an earlier turn began may miss what has been rung for since.
		upToDate := reading == nil
		if reading == nil {
			reading = w.readVersion()
		}
		// The read can be held up behind a write that waits for another process. A request to stop must not be.
		select {
		case read := <-reading:
			reading = nil
			if read.err == nil {
				version = read.version
			} else {
				upToDate = false
			}
		case <-time.After(poll.Interval):
			upToDate = false
		}
		if !w.notify(loop, version) {
			return
		}
		if upToDate && loop.listener != nil {
			loop.listener.Wait(poll.NextBeat(unrungInterval))
		} else {
			time.Sleep(poll.Interval)
		}
	}
}

type versionRead struct {
	version int64
	err     error
}

// readVersion reads the version of the policy in the background.
func (w *watcher) readVersion() <-chan versionRead {
	result := make(chan versionRead, 1)
	go func() {
		w.reading.Lock()
		defer w.reading.Unlock()
		version, err := w.policyVersion(context.Background())
		result <- versionRead{version, err}
	}()
	return result
}

// notify calls the subscribers, and reports false if that loop's have all left.
func (w *watcher) notify(loop *watchLoop, version int64) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.loop != loop {
		return false
	}
	for look := range w.subscribers {
		(*look)(version)
	}
	return true
}

// WatchPolicy sends the version of the policy at first, after each change, and now and then in
// between. A reader that is busy gets only the latest. The channel is closed when stop is called.
func (s *Store) WatchPolicy() (versions <-chan int64, stop func()) {
	latest := make(chan int64, 1)
	unsubscribe := s.watcher.subscribe(func(version int64) {
		select {
		case <-latest:
		default:
		}
		latest <- version
	})
	return latest, func() {
		unsubscribe()
		close(latest)
	}
}
