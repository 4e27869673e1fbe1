package netgate

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"syscall"
	"time"
)

const (
	maxAddresses = 8
	headStart    = 250 * time.Millisecond
)

// dial returns a connection to the first of addrs that answers. It starts one dial
// every headStart without waiting for the earlier ones, so a dead IPv6 route costs a
// short delay and not a timeout.
func (g *Gate) dial(ctx context.Context, addrs []string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	if len(addrs) == 1 { // nothing to race, so save the cost of a goroutine
		return g.opts.Dial(ctx, "tcp", addrs[0])
	}
	addrs = addrs[:min(len(addrs), maxAddresses)]

	type result struct {
		conn net.Conn
		err  error
	}
	results := make(chan result)
	var winner result
	for pending := 0; len(addrs) > 0 || pending > 0; {
		var next <-chan time.Time
		if len(addrs) > 0 {
			go func(addr string) {
				conn, err := g.opts.Dial(ctx, "tcp", addr)
				results <- result{conn, err}
			}(addrs[0])
			addrs = addrs[1:]
			pending++
			next = time.After(headStart)
		}
		select {
		case <-next:
		case r := <-results:
			pending--
			switch {
			case winner.conn != nil && r.err == nil:
				r.conn.Close()
			case r.err == nil:
				winner = r
				addrs = nil // start no more dials
				cancel()
			case winner.conn == nil:
				winner.err = r.err
			}
		}
	}
	return winner.conn, winner.err
}

// connectionFailure turns err into a refusal with a fixed phrase. The lane must not
// see err's own text, which can quote an address, a URL or a header.
func connectionFailure(rt route, err error) *refusal {
	reason := "the connection failed"
	var (
		proxyErr proxyError
		netErr   net.Error
		certErr  *tls.CertificateVerificationError
	)
	switch {
	case errors.As(err, &proxyErr):
		return unreachable(proxyErr.Error())
	case errors.As(err, &certErr):
		reason = "the certificate cannot be verified"
	case errors.Is(err, syscall.ECONNREFUSED):
		reason = "the connection was refused"
	case errors.As(err, &netErr) && netErr.Timeout():
		reason = "the connection timed out"
	}
	if rt.proxy != nil {
		reason += " on the way through the host's proxy"
	}
	return unreachable(reason)
}
