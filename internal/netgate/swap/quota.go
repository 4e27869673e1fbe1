package swap

import "sync"

// maxOpen limits a lane's open requests through the Swapper, and separately its
// connections to their origins. The gate's own limit is not enough: it counts only the
// lane's connections, and HTTP/2 allows maxStreams requests on each.
const maxOpen = 512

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
