// Package relay forwards connections. Call Serve to forward those of a listener to a
// server, or Copy for one direction of one connection.
package relay

import (
	"context"
	"net"
	"sync"

	"github.com/laneward/laneward/internal/util/accept"
)

// MaxConnections is the most connections that one Serve holds open. Further clients
// wait in the listener's backlog.
const MaxConnections = 256

// Serve accepts clients from l in the background, and connects each to a server that
// dial returns. If dial fails, it closes the client. dial's context is cancelled when
// the connection ends. stop closes l and every connection, and waits for them.
func Serve(l net.Listener, dial func(context.Context) (net.Conn, error)) (stop func()) {
	l = accept.Listener(l)
	ctx, cancel := context.WithCancel(context.Background())
	var active sync.WaitGroup
	active.Go(func() {
		slots := make(chan struct{}, MaxConnections)
		for {
			slots <- struct{}{}
			client, err := l.Accept()
			if err != nil {
				return
			}
			active.Go(func() {
				defer func() { <-slots }()
				defer client.Close()
				ctx, cancel := context.WithCancel(ctx)
				defer cancel()
				if server, err := dial(ctx); err == nil {
					copyBothWays(ctx, client, server)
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

// copyBothWays copies between a and b. When one direction ends cleanly, it half-closes
// the destination. An error closes both connections.
func copyBothWays(ctx context.Context, a, b net.Conn) {
	closeBoth := func() {
		a.Close()
		b.Close()
	}
	defer closeBoth()
	defer context.AfterFunc(ctx, closeBoth)()
	copyOneWay := func(to, from net.Conn) {
		_, err := Copy(to, from)
		half, ok := to.(interface{ CloseWrite() error })
		if err != nil || !ok || half.CloseWrite() != nil {
			closeBoth()
		}
	}
	var back sync.WaitGroup
	back.Go(func() { copyOneWay(a, b) })
	copyOneWay(b, a)
	back.Wait()
}
