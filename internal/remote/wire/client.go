package wire

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/plain"
)

// ErrConnection is wrapped by the error for a request that got no whole answer. It may have had its effect.
var ErrConnection = errors.New("the connection to its pod failed")

// A Refusal is a pod's answer that it cannot do what was asked.
type Refusal string

func (r Refusal) Error() string { return string(r) }

const (
	maxNews    = 128 << 20
	maxRefusal = 2000
	// A connection that has been silent for pingAfter is asked for a sign of life, as after a laptop's sleep.
	pingAfter   = 10 * time.Second
	pingTimeout = 20 * time.Second
)

// Protocols returns the one protocol that both sides speak.
func Protocols() *http.Protocols {
	protocols := new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	return protocols
}

// Client makes requests of one pod. Its methods may be called from several goroutines.
type Client struct{ conn *http.ClientConn }

// NewClient returns a client that speaks over conn. Closing it closes conn.
func NewClient(ctx context.Context, conn net.Conn) (*Client, error) {
	transport := &http.Transport{
		Protocols:   Protocols(),
		HTTP2:       &http.HTTP2Config{SendPingTimeout: pingAfter, PingTimeout: pingTimeout},
		DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}
	started, err := transport.NewClientConn(ctx, "http", "pod:80")
	if err != nil {
		conn.Close()
		return nil, connectionError(ctx, err)
	}
	return &Client{conn: started}, nil
}

// Close ends the connection.
func (c *Client) Close() { c.conn.Close() }

// Post sends a value, which may be nil, to a route that answers with nothing.
func (c *Client) Post(ctx context.Context, route string, value any) error {
	return c.Download(ctx, route, value, func(io.Reader) error { return nil })
}

// Upload sends a route what write writes.
func (c *Client) Upload(ctx context.Context, route string, write func(io.Writer) error) error {
	body, pipe := io.Pipe()
	watched, written := &watchedWriter{w: pipe}, make(chan error, 1)
	go func() {
		err := writeGzipped(watched, write)
		pipe.CloseWithError(err)
		written <- err
	}()
	answer, err := c.request(ctx, route, body)
	if err == nil {
		answer.Close()
	}
	body.Close()
	if writeErr := <-written; writeErr != nil && watched.err == nil { // it was not the connection's fault
		return writeErr
	}
	return err
}

// A watchedWriter remembers the error of its writer.
type watchedWriter struct {
	w   io.Writer
	err error
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.w.Write(p)
	w.err = cmp.Or(w.err, err)
	return n, err
}

func writeGzipped(to io.Writer, write func(io.Writer) error) error {
	zipped, _ := gzip.NewWriterLevel(to, gzip.BestSpeed) // the level is valid
	if err := write(zipped); err != nil {
		return err
	}
	return zipped.Close()
}

// Download sends a value to a route, and gives read the answer.
func (c *Client) Download(ctx context.Context, route string, value any, read func(untrusted io.Reader) error) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	answer, err := c.request(ctx, route, bytes.NewReader(text))
	if err != nil {
		return err
	}
	defer answer.Close()
	watched := &watchedReader{r: answer}
	err = read(watched)
	if watched.err != nil { // whatever read has made of that, it was not the content's fault
		return connectionError(ctx, watched.err)
	}
	return err
}

// A watchedReader remembers the error of its reader, apart from the end.
type watchedReader struct {
	r   io.Reader
	err error
}

func (w *watchedReader) Read(p []byte) (int, error) {
	n, err := w.r.Read(p)
	if err != nil && err != io.EOF { // only the bare io.EOF marks the end
		w.err = err
	}
	return n, err
}

// News waits for what has happened beyond seen. No text in it holds a control sequence.
func (c *Client) News(ctx context.Context, seen Seen) (*News, error) {
	var news News
	err := c.Download(ctx, AskNews, seen, func(untrusted io.Reader) error {
		if err := decodePlainly(io.LimitReader(untrusted, maxNews), &news); err != nil {
			return fmt.Errorf("its pod's news cannot be read: %w", err)
		}
		return nil
	})
	return &news, err
}

// decodePlainly decodes JSON into value, with every string made safe to print.
func decodePlainly(untrusted io.Reader, value any) error {
	var generic any
	decoder := json.NewDecoder(untrusted)
	decoder.UseNumber()
	if err := decoder.Decode(&generic); err != nil {
		return err
	}
	text, err := json.Marshal(plainly(generic))
	if err != nil {
		return err
	}
	return json.Unmarshal(text, value)
}

func plainly(value any) any {
	switch v := value.(type) {
	case string:
		return plain.Text(v)
	case []any:
		for i, item := range v {
			v[i] = plainly(item)
		}
	case map[string]any:
		cleaned := make(map[string]any, len(v))
		for key, item := range v {
			cleaned[plain.Text(key)] = plainly(item)
		}
		return cleaned
	}
	return value
}

func (c *Client) request(ctx context.Context, route string, body io.Reader) (io.ReadCloser, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, "http://pod"+path, body)
	if err != nil {
		return nil, err
	}
	answer, err := c.conn.RoundTrip(request)
	if err != nil {
		return nil, connectionError(ctx, err)
	}
	if answer.StatusCode == http.StatusOK {
		return answer.Body, nil
	}
	defer answer.Body.Close()
	why, _ := io.ReadAll(io.LimitReader(answer.Body, maxRefusal)) // a part of the reason is better than none
	return nil, Refusal("its pod says: " + plain.Line(strings.TrimSpace(string(why))))
}

func connectionError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return fmt.Errorf("%w: %w", ErrConnection, err)
}
