package model

import (
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/sync/semaphore"
)

// A Guard reads and judges the requests of one gate, within a limit on memory.
type Guard struct {
	memory *semaphore.Weighted
}

// NewGuard returns a Guard with a limit of its own.
func NewGuard() *Guard {
	return &Guard{memory: semaphore.NewWeighted(maxHeld)}
}

// Read reads the body of r and judges it. If it may pass, r gets a body with the same bytes,
// whose memory is given back once they are read or release is called. release is never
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
	if err := checkContentType(r.Header); err != nil {
		return nil, err
	}
	decompress, err := decompressorFor(r.Header)
	if err != nil {
		return nil, err
	}
	var spare int64
	if decompress != nil {
		spare = maxBody
	}
	body, err := g.hold(r, spare)
	if err != nil {
		return nil, err
	}
	text := body.unread
	if decompress != nil {
		text, err = decompress.all(body.unread)
	}
	if err == nil {
		err = t.judgeRequest(to, text)
	}
	if err != nil {
		body.release()
		return nil, err
	}
	body.lease.shrink(int64(len(body.unread)))
	return body, nil
}
