package netgate

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// mustInspect reports whether the gate has to read the requests in a tunnel, to judge
// them, to put a secret in or to count their tokens.
func (f *flow) mustInspect() bool { return !f.isOpen() || f.secrets.Any() || f.isMetered() }

// inspect has the gate's own server answer the requests in a tunnel, in place of the
// origin. It sees to it that the client is closed in the end.
func (g *Gate) inspect(f *flow) {
	c := f.client
	_ = c.SetReadDeadline(time.Now().Add(headerTimeout))
	conn, refused := g.openInspected(f)
	if refused != nil && f.ctx.Err() == nil {
		g.log.refused(f.target, refused)
	}
	if conn == nil {
		c.Close()
		return
	}
	_ = c.SetReadDeadline(time.Time{})
	g.serveConn(conn)
	if c.tunnel == nil {
		return // plain HTTP needs no flow, since each request names its own target
	}
	select {
	case <-c.closed:
	case <-f.ctx.Done():
		c.Close()
	}
}

// openInspected returns the connection on which a tunnel's requests can be read. Both
// results are nil if the client left without a word.
func (g *Gate) openInspected(f *flow) (net.Conn, *refusal) {
	c := f.client
	var opening bytes.Buffer
	first, isHTTP, err := readOpening(io.TeeReader(c, &opening))
	c.unread = append(opening.Bytes(), c.unread...)
	switch {
	case err != nil:
		return nil, nil
	case isHTTP:
		return c, nil
	case startsTLSRecord(first):
		return g.endTLS(f)
	case f.secrets.Any():
		return nil, forbidden("a host that has a secret takes only HTTP", "bind the secret to another host or port")
	}
	return nil, g.notAllowed("the tunnel carries neither HTTP nor TLS", f.target.String())
}

// readOpening reads just enough of a connection to tell whether it starts with an
// HTTP method, which is capital letters and a space.
func readOpening(untrusted io.Reader) (first byte, isHTTP bool, err error) {
	var opening [32]byte
	for i := range opening {
		if _, err := io.ReadFull(untrusted, opening[i:i+1]); err != nil {
			return 0, false, err
		}
		if opening[i] < 'A' || opening[i] > 'Z' {
			return opening[0], i > 0 && opening[i] == ' ', nil
		}
	}
	return opening[0], false, nil
}

// endTLS shakes hands with a tunnel's client under the gate's own certificate.
func (g *Gate) endTLS(f *flow) (net.Conn, *refusal) {
	var (
		wrongName *refusal
		presented bool
	)
	conn := tls.Server(f.client, &tls.Config{
		NextProtos:             []string{"h2", "http/1.1"},
		SessionTicketsDisabled: true,
		GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if hello.ServerName != "" { // a client that dials an address sends no name
				if wrongName = checkServerName(hello.ServerName, f.target); wrongName != nil {
					return nil, errors.New(wrongName.reason)
				}
			}
			presented = true
			return g.authority.Issue(f.target.Host)
		},
	})
	ctx, cancel := context.WithTimeout(f.ctx, headerTimeout)
	defer cancel()
	err := conn.HandshakeContext(ctx)
	switch {
	case err == nil:
		f.client.tunnel = f
		return conn, nil
	case wrongName != nil:
		return nil, wrongName
	case errors.Is(err, os.ErrDeadlineExceeded), errors.Is(err, context.DeadlineExceeded):
		return nil, malformed("the TLS handshake timed out")
	case presented && (errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET)):
		// Node sends no alert when it rejects a certificate, and nor does a client that is killed.
		return nil, g.certificateRejected(f, "the client rejected the gate's certificate, or was ended during the handshake")
	case presented:
		return nil, g.certificateRejected(f, "the client rejected the gate's certificate")
	}
	return nil, unreadableHello
}

func (g *Gate) certificateRejected(f *flow, reason string) *refusal {
	fix := "have the client trust the file that $SSL_CERT_FILE names in the lane"
	if !f.secrets.Any() && f.turns == nil {
		fix += "; or open the whole host with " + g.allowCommand(f.target.Entry())
	}
	return forbidden(reason, fix)
}
