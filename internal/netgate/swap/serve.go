package swap

import (
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
)

const (
	maxHeader  = 64 << 10
	maxStreams = 64 // of one HTTP/2 connection
	// headerTimeout limits a TLS handshake and the reading of a request's header. A reply
	// has no time limit, because a model may think for minutes.
	headerTimeout = 30 * time.Second
)

// discardLog silences net/http, whose messages can quote an origin's bytes.
var discardLog = log.New(io.Discard, "", 0)

// Origin is the server that a lane's connection is allowed to reach. Its functions may
// be called many times, and concurrently.
type Origin struct {
	Target  rule.Target
	Dial    func(context.Context) (net.Conn, error) // opens every connection to the origin; Serve adds TLS
	Refused func(reason string)                     // reason is a fixed text, never from the lane or the origin
}

// Serve acts as the TLS server for the connection lane, whose hello must be unread,
// and relays its requests to an origin that s covers. It returns when the connection
// or ctx ends. It closes lane and every connection that it dialled.
func (s *Swapper) Serve(ctx context.Context, lane net.Conn, origin Origin) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer lane.Close()
	if !s.Covers(origin.Target) {
		origin.Refused(string(errUnbound))
		return
	}
	transport := s.transport(ctx, origin)
	defer transport.CloseIdleConnections()
	server := &http.Server{
		Handler:           s.newRelay(origin, transport),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: headerTimeout,
		MaxHeaderBytes:    maxHeader,
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: maxStreams},
		ErrorLog:          discardLog,
	}
	conn := tls.Server(closeHookConn{lane, cancel}, &tls.Config{
		NextProtos:             []string{"h2", "http/1.1"},
		SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			// A client that dials an address sends no name.
			if name, _ := rule.Host(hello.ServerName); hello.ServerName != "" && name != origin.Target.Host {
				origin.Refused(string(errWrongTLSName))
				return nil, errWrongTLSName
			}
			return s.authority.issue(origin.Target.Host)
		},
	})
	_ = server.Serve(&singleConnListener{conn: conn, done: ctx.Done()}) // always net.ErrClosed
}

// transport returns a transport to the origin, whose connections close when ctx ends.
func (s *Swapper) transport(ctx context.Context, origin Origin) *http.Transport {
	return &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			release, ok := s.originConns.tryAcquire()
			if !ok {
				return nil, errBusy
			}
			conn, err := origin.Dial(ctx)
			if err != nil {
				release()
				return nil, err
			}
			conn = closeHookConn{conn, release}
			stop := context.AfterFunc(ctx, func() { conn.Close() })
			return closeHookConn{conn, func() { stop() }}, nil
		},
		TLSClientConfig:        &tls.Config{RootCAs: s.Roots, ServerName: origin.Target.Host},
		TLSHandshakeTimeout:    headerTimeout,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxConnsPerHost:        maxStreams, // a dial outlives a request that the lane cancels
		MaxIdleConnsPerHost:    maxStreams,
		IdleConnTimeout:        90 * time.Second,
		ExpectContinueTimeout:  time.Second,
		MaxResponseHeaderBytes: 1 << 20,
		HTTP2:                  &http.HTTP2Config{MaxReceiveBufferPerStream: 1 << 20}, // limits what is buffered for a lane that does not read
	}
}

// A closeHookConn calls afterClose when it is closed, which shows that net/http has
// finished with it.
type closeHookConn struct {
	net.Conn
	afterClose func()
}

func (c closeHookConn) Close() error {
	defer c.afterClose()
	return c.Conn.Close()
}

// A singleConnListener returns one connection, then blocks until done is closed.
type singleConnListener struct {
	conn     net.Conn
	accepted bool
	done     <-chan struct{}
}

func (l *singleConnListener) Accept() (net.Conn, error) {
	if !l.accepted {
		l.accepted = true
		return l.conn, nil
	}
	<-l.done
	return nil, net.ErrClosed
}

func (l *singleConnListener) Addr() net.Addr { return l.conn.LocalAddr() }
func (l *singleConnListener) Close() error   { return nil }
