// Package relay joins the connections that arrive on a listener to a server elsewhere.
package relay

import (
	"context"
	"net"
	"sync"

	"github.com/laneward/laneward/internal/util/accept"
)

// MaxConnections bounds what one relay holds open. Further clients wait in the
// listener's backlog.
const MaxConnections = 256

// Serve relays in the background. A client whose dial fails is hung up on, and
// dial's context ends with the connection.
// stop closes l and every connection, and waits for them.
func Serve(l net.Listener, dial func(context.Context) (net.Conn, error)) (stop func()) {
	l = accept.Listener(l)
	ctx, cancel := context.WithCancel(context.Background())
	var active sync.WaitGroup
	active.Go(func() {
		for slots := make(chan struct{}, MaxConnections); ; {
			slots <- struct{}{}
			client, err := l.Accept()
			if err != nil {
				return
			}
			active.Go(func() {
				defer func() { <-slots }()
				defer client.Close()
				ctx, ended := context.WithCancel(ctx)
				defer ended()
				if server, err := dial(ctx); err == nil {
					join(ctx, client, server)
				}
			})
		}
	})
	return func() {
		cancel()
		l.Close()
		active.Wait()
	}
}

// join copies both ways. A clean end is passed on as a half-close; anything else ends both.
func join(ctx context.Context, a, b net.Conn) {
	hangUp := func() {
		a.Close()
		b.Close()
	}
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	pass := func(to, from net.Conn) {
		_, err := Copy(to, from)
		if half, ok := to.(interface{ CloseWrite() error }); err != nil || !ok || half.CloseWrite() != nil {
			hangUp()
		}
	}
	var back sync.WaitGroup
	back.Go(func() { pass(a, b) })
	pass(b, a)
	back.Wait()
}
