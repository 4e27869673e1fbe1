package model

import (
	"context"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/semaphore"
)

const (
	// maxBody limits a request or a WebSocket message, both as it is sent and decompressed.
	maxBody = 128 << 20
	// budget limits the bodies that one gate holds at a time. It is what the largest
	// compressed request needs.
	budget = 2 * maxBody
)

// A Guard reads and judges the requests of one gate, within a budget of memory.
type Guard struct {
	memory *semaphore.Weighted
}

// NewGuard returns a Guard with a budget of its own.
func NewGuard() *Guard {
	return &Guard{memory: semaphore.NewWeighted(budget)}
}

// A lease is a part of the budget. Its holder takes all that it may need at once and
// never asks for more, so holders cannot wait for each other.
type lease struct {
	memory *semaphore.Weighted
	size   int64
}

func (g *Guard) lease(ctx context.Context, size int64) (*lease, error) {
	if err := g.memory.Acquire(ctx, size); err != nil {
		return nil, err
	}
	return &lease{g.memory, size}, nil
}

// shrink gives back all but size bytes.
func (l *lease) shrink(size int64) {
	l.memory.Release(l.size - size)
	l.size = size
}

// Read reads the body of r and judges it. If it may pass, r gets a body with the same bytes,
// whose memory returns to the budget once they are read or release is called. release is never
// nil, and may be called twice. The error is a *Refusal, unless the lane went away.
func (g *Guard) Read(t Terms, r *http.Request) (release func(), err error) {
	nothing := func() {}
	to, ok := t.route(r)
	if !ok {
		return nothing, denied("the API takes only model turns from a lane")
	}
	if err := t.API.checkHead(to, r); err != nil {
		return nothing, err
	}
	if r.Method != http.MethodPost {
		return nothing, dropEmptyBody(r)
	}
	body, err := g.readBody(t, to, r)
	if err != nil {
		return nothing, err
	}
	setBody(r, body, len(body.unread))
	return body.release, nil
}

func setBody(r *http.Request, body io.ReadCloser, length int) {
	r.Body = body
	r.ContentLength = int64(length)
	r.TransferEncoding = nil
	r.Trailer = nil
}

// checkHead refuses headers and queries that could make the API read r otherwise than the guard does.
func (a *API) checkHead(to route, r *http.Request) error {
	// A proxy removes the headers that Connection names.
	if strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Connection"), ",")), "content-") {
		return denied("the header connection could change what the request does")
	}
	for name := range r.Header {
		if isGatewayHeader(name) {
			return reachesOut("header", name)
		}
	}
	return a.checkQuery(to, r.URL.RawQuery)
}

// checkQuery refuses parameters other than those that agents send. A server may take
// one for a field of the body, or for a key.
func (a *API) checkQuery(to route, raw string) error {
	query, err := url.ParseQuery(raw)
	if err != nil {
		return unreadable("the query cannot be read")
	}
	if to.query != "" {
		if raw != to.query {
			return denied("the query must be " + to.query)
		}
		return nil
	}
	allowed := a.readParameters
	if to.method == http.MethodPost || to.webSocket {
		allowed = []string{"beta"}
	}
	for name := range query {
		if allowed != nil && !slices.Contains(allowed, name) {
			return denied("the query could change what the request does")
		}
	}
	return nil
}

// dropEmptyBody refuses r if it has a body. Only reading tells, if it gives no length.
func dropEmptyBody(r *http.Request) error {
	refusal := unreadable("only a POST may have a body")
	if r.ContentLength > 0 {
		return refusal
	}
	if r.ContentLength < 0 {
		n, err := io.Copy(io.Discard, io.LimitReader(r.Body, 1))
		if err != nil {
			return err
		}
		if n > 0 {
			return refusal
		}
	}
	setBody(r, http.NoBody, 0)
	return nil
}

func checkContentType(h http.Header) error {
	values := h.Values("Content-Type")
	media, params, err := mime.ParseMediaType(h.Get("Content-Type"))
	if strings.EqualFold(params["charset"], "utf-8") {
		delete(params, "charset")
	}
	// mime reads "charset*" as the charset too, and other parsers do not.
	if err != nil || len(values) != 1 || media != "application/json" || len(params) > 0 || strings.Contains(values[0], "*") {
		return unsupported("the request's content type is not application/json in UTF-8")
	}
	return nil
}

// readBody returns the body of a POST that may pass.
func (g *Guard) readBody(t Terms, to route, r *http.Request) (*heldBody, error) {
	if r.ContentLength > maxBody {
		return nil, tooLarge()
	}
	if err := checkContentType(r.Header); err != nil {
		return nil, err
	}
	decompress, err := decompressorFor(r.Header)
	if err != nil {
		return nil, err
	}
	need := r.ContentLength
	if need < 0 {
		need = maxBody
	}
	if decompress != nil {
		need += maxBody
	}
	held, err := g.lease(r.Context(), need)
	if err != nil {
		return nil, err
	}
	sent, err := readSent(r)
	text := sent
	if err == nil && decompress != nil {
		text, err = decompress.all(sent)
	}
	if err == nil {
		err = t.judgeRequest(to, text)
	}
	if err != nil {
		held.shrink(0)
		return nil, err
	}
	held.shrink(int64(len(sent)))
	return &heldBody{unread: sent, lease: held}, nil
}

// readSent returns the body of r as it is sent.
func readSent(r *http.Request) ([]byte, error) {
	if r.ContentLength < 0 {
		return readToLimit(r.Body)
	}
	sent := make([]byte, r.ContentLength)
	_, err := io.ReadFull(r.Body, sent)
	return sent, err
}

func readToLimit(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxBody+1))
	if len(data) > maxBody {
		return nil, tooLarge()
	}
	return data, err
}

// A heldBody is a judged body on its way to the API. It ends its lease with its last
// byte, because the reply may stream for minutes after that.
type heldBody struct {
	mu     sync.Mutex // a transport may still be reading when the handler returns
	unread []byte
	lease  *lease
}

func (b *heldBody) Read(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := copy(p, b.unread)
	b.unread = b.unread[n:]
	if len(b.unread) > 0 {
		return n, nil
	}
	b.unread = nil
	b.lease.shrink(0)
	return n, io.EOF
}

func (b *heldBody) Close() error {
	b.release()
	return nil
}

func (b *heldBody) release() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unread = nil
	b.lease.shrink(0)
}
