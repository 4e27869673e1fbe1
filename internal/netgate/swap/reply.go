package swap

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"
)

// scrubResponse removes secrets from the status, headers, body and trailers of r. It
// returns a refusal for a reply that cannot be checked.
func (s scrubber) scrubResponse(r *http.Response) error {
	encoding := strings.ToLower(strings.Join(r.Header.Values("Content-Encoding"), ","))
	r.Status = http.StatusText(r.StatusCode)
	r.Header.Del("Accept-Ranges")
	s.scrubHeader(r.Header)
	s.scrubHeader(r.Trailer)

	if r.StatusCode == http.StatusSwitchingProtocols {
		conn, ok := r.Body.(io.ReadWriteCloser)
		if !ok || !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
			return errUpgrade
		}
		if r.Header.Get("Sec-WebSocket-Extensions") != "" {
			return errEncoding
		}
		r.Body = s.scrubWebSocket(conn)
		return nil
	}
	if r.StatusCode == http.StatusPartialContent {
		return errPartial
	}
	if r.Request.Method == http.MethodHead || r.StatusCode == http.StatusNotModified {
		r.Body.Close()
		r.Body, r.Trailer = http.NoBody, nil
		return nil
	}

	var body io.Reader = r.Body
	switch encoding {
	case "", "identity":
	case "gzip", "x-gzip":
		body = &lazyGzipReader{compressed: body}
	default:
		return errEncoding
	}
	// Scrubbing changes the body's length, since a placeholder and its value differ in
	// length.
	r.ContentLength = -1
	r.Header.Del("Content-Length")
	r.Header.Del("Content-Encoding")
	r.Body = &scrubbedBody{Reader: s.scrubStream(body), source: r.Body, afterClose: func() { s.scrubHeader(r.Trailer) }}
	return nil
}

// scrubHeader scrubs the values of h, and deletes any field whose name contains a
// secret.
func (s scrubber) scrubHeader(h http.Header) {
	for name, values := range h {
		lower := []byte(strings.ToLower(name))
		if slices.ContainsFunc(s, func(p replacement) bool {
			return len(lower) >= len(p.hidden) && bytes.Contains(lower, bytes.ToLower(p.hidden))
		}) {
			delete(h, name)
		}
		for i, value := range values {
			values[i] = string(s.scrubAll([]byte(value)))
		}
	}
}

// scrubStream returns a reader that scrubs r's bytes as they arrive. If r ends in an
// error, the bytes that were held back are dropped, because they may be most of a
// secret.
func (s scrubber) scrubStream(r io.Reader) io.Reader {
	var held []byte
	in := make([]byte, 32<<10)
	return &chunkReader{next: func(out []byte) ([]byte, error) {
		n, err := r.Read(in)
		held = append(held, in[:n]...)
		out, rest := s.scrub(out, held, errors.Is(err, io.EOF))
		held = append(held[:0], rest...)
		return out, err
	}}
}

// A chunkReader is an io.Reader over the chunks that next produces. next appends one
// chunk to its argument.
type chunkReader struct {
	next           func([]byte) ([]byte, error)
	buffer, unread []byte
	err            error
}

func (r *chunkReader) Read(p []byte) (int, error) {
	for len(r.unread) == 0 {
		if r.err != nil {
			return 0, r.err
		}
		r.buffer, r.err = r.next(r.buffer[:0])
		r.unread = r.buffer
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// A scrubbedBody calls afterClose to scrub the trailers, which ReverseProxy reads
// after it closes the body.
type scrubbedBody struct {
	io.Reader
	source     io.Closer
	afterClose func()
}

func (b *scrubbedBody) Close() error {
	defer b.afterClose()
	return b.source.Close()
}

// A lazyGzipReader reads the gzip header at its first Read. gzip.NewReader would block
// for it, and so delay the reply's HTTP headers.
type lazyGzipReader struct {
	compressed io.Reader
	reader     *gzip.Reader
}

func (g *lazyGzipReader) Read(p []byte) (n int, err error) {
	if g.reader == nil {
		if g.reader, err = gzip.NewReader(g.compressed); err != nil {
			return 0, err
		}
	}
	return g.reader.Read(p)
}
