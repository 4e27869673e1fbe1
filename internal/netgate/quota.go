package netgate

import "sync"

// A quota is a semaphore with as many slots as the channel's capacity.
type quota chan struct{}

// tryAcquire takes a slot if one is free, and never waits. release may be called more
// than once.
func (q quota) tryAcquire() (release func(), ok bool) {
	select {
	case q <- struct{}{}:
		return sync.OnceFunc(func() { <-q }), true
	default:
		return nil, false
	}
}
