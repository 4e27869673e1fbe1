package model

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// A route is one method and path, beneath the base URL. The path may hold "{id}" once, within a segment.
type route struct {
	method, path string
	// id matches what may stand for "{id}", unescaped. If it is nil, that is one plain segment with no escapes.
	id *lazyregexp.Regexp
	// query, if it is set, is the query that the request must have.
	query string
	// webSocket says that the route takes a WebSocket's handshake, and nothing else.
	webSocket bool
	// search says that the route is a web search, which needs Terms.Search.
	search bool
	// unwrap, if it is set, returns the turn that the request's body holds.
	unwrap func(body []byte) ([]byte, error)
}

// Serves reports whether r has the method and the path of a request that the lane
// may send, and asks for a WebSocket only where the API has one.
func (t Terms) Serves(r *http.Request) bool {
	found, ok := t.route(r)
	return ok && (t.Search || !found.search)
}

// IsSearch reports whether r is for a path that only Terms.Search opens.
func (t Terms) IsSearch(r *http.Request) bool {
	found, ok := t.route(r)
	return ok && found.search
}

// MayBeTurn reports whether the API could take r for a turn or a search, although r is
// not spelled like one. Such a request must not pass unread.
func (t Terms) MayBeTurn(r *http.Request) bool {
	path := r.URL.EscapedPath()
	// A server may decode a path, drop its empty segments, or ignore its letter case.
	for segment := range strings.SplitSeq(strings.TrimPrefix(path, "/"), "/") {
		if !plainSegment.MatchString(segment) {
			return true
		}
	}
	isRead := func(known route) bool {
		known.path = strings.ToLower(t.base() + known.path)
		_, matches := known.cutID(strings.ToLower(path))
		return known.method == http.MethodPost && matches
	}
	return r.Header.Get("Upgrade") != "" || slices.ContainsFunc(t.API.routes, isRead)
}

// ListPath returns the path at which the API lists its models. A GET of it changes nothing.
func (t Terms) ListPath() string {
	i := slices.IndexFunc(t.API.routes, func(r route) bool { return r.method == http.MethodGet && !r.webSocket })
	return t.base() + t.API.routes[i].path
}

// base returns the path that the routes lie beneath, with no slash at its end.
func (t Terms) base() string { return strings.TrimSuffix(cmp.Or(t.Base, t.API.root), "/") }

func (t Terms) route(r *http.Request) (route, bool) {
	upgrade := r.Header.Values("Upgrade")
	webSocket := len(upgrade) == 1 && strings.EqualFold(upgrade[0], "websocket")
	path, isBeneath := strings.CutPrefix(r.URL.EscapedPath(), t.base())
	if !isBeneath || r.URL.Opaque != "" || len(upgrade) > 0 && !webSocket {
		return route{}, false
	}
	i := slices.IndexFunc(t.API.routes, func(candidate route) bool {
		return candidate.method == r.Method && candidate.webSocket == webSocket && candidate.hasPath(path)
	})
	if i < 0 {
		return route{}, false
	}
	return t.API.routes[i], true
}

var plainSegment = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9._:-]*$`)

func (r route) hasPath(path string) bool {
	id, matches := r.cutID(path)
	switch {
	case !matches || !strings.Contains(r.path, "{id}"):
		return matches
	case r.id == nil:
		return plainSegment.MatchString(id)
	}
	name, err := url.PathUnescape(id)
	return err == nil && r.id.MatchString(name) && !reachesOutByItself(name)
}

// cutID reports whether path is r's with any text in place of "{id}", and returns that text.
func (r route) cutID(path string) (id string, matches bool) {
	before, after, hasID := strings.Cut(r.path, "{id}")
	if !hasID {
		return "", path == r.path
	}
	rest, starts := strings.CutPrefix(path, before)
	id, ends := strings.CutSuffix(rest, after)
	return id, starts && ends
}
