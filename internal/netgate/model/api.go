// Package model lets a lane take model turns at a vendor's API, and nothing else. Call Named
// for the API and put it in Terms. Ask Terms.Serves about each request, and then pass it to
// Guard.Read. After an upgrade, pass the connection to Guard.WebSocket.
//
// What is refused is whatever would make the API reach the web or another server. Paths, tools
// and WebSocket messages pass by list. Other fields and content blocks pass even if they are
// unknown, because agents add them often, but the same rules hold inside them: see roleOf.
// That does not stop a new way out that is neither a tool nor named like an address.
package model

import (
	"net/http"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// An API describes what a lane may send to one vendor.
type API struct {
	routes []route
	// messages are the types of the WebSocket messages that the lane may send.
	messages []string

	// tools are the types of the tools that run in the lane, or that reach nothing beyond the
	// model. searchTools are those that Terms.Search adds. A type may have a date after it.
	tools, searchTools []string
	// toolLimits and routeLimits keep a search from fetching any page that the model names.
	// Where the API has such settings, a search tool or a search route must have one of them.
	toolLimits, routeLimits []setting
	// sources are the types of source that keep an image, a document or a shell within the request or the lane.
	sources []string
	// refusedTypes are the beginnings of types that are refused wherever they stand.
	refusedTypes []string
	// quotingTypes are the types of the blocks whose address only says where a text came from.
	quotingTypes []string
	// fields are the fields that have a role, at any depth outside opaque data.
	fields fields
}

// A route is one method and path. The path may end in "{id}", which stands for one plain segment.
type route struct {
	method, path string
	// webSocket says that the route takes a WebSocket's handshake, and nothing else.
	webSocket bool
	// search says that the route is a web search, which needs Terms.Search.
	search bool
}

// A setting is a field with its value as JSON.
type setting struct{ name, value string }

// Named returns the API "anthropic" or "openai", and nil for any other name.
func Named(name string) *API {
	return map[string]*API{"anthropic": anthropic, "openai": openAI}[name]
}

// Terms say what one lane may ask of an API.
type Terms struct {
	API *API
	// Search is the person's opt-in to the vendor's own web search. It never lets
	// the vendor fetch an address of the lane's choice.
	Search bool
}

// Serves reports whether r has the method and the path of a request that the lane
// may send, and asks for a WebSocket only where the API has one.
func (t Terms) Serves(r *http.Request) bool {
	found, ok := t.API.route(r)
	return ok && (t.Search || !found.search)
}

// IsSearch reports whether r is for a path that only Terms.Search opens.
func (t Terms) IsSearch(r *http.Request) bool {
	found, ok := t.API.route(r)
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
	isRead := func(known route) bool { return known.method == http.MethodPost && strings.EqualFold(known.path, path) }
	return r.Header.Get("Upgrade") != "" || slices.ContainsFunc(t.API.routes, isRead)
}

func (a *API) route(r *http.Request) (route, bool) {
	upgrade := r.Header.Values("Upgrade")
	webSocket := len(upgrade) == 1 && strings.EqualFold(upgrade[0], "websocket")
	if r.URL.Opaque != "" || len(upgrade) > 0 && !webSocket {
		return route{}, false
	}
	path := r.URL.EscapedPath()
	i := slices.IndexFunc(a.routes, func(candidate route) bool {
		return candidate.method == r.Method && candidate.webSocket == webSocket && candidate.hasPath(path)
	})
	if i < 0 {
		return route{}, false
	}
	return a.routes[i], true
}

var plainSegment = lazyregexp.New(`^[A-Za-z0-9][A-Za-z0-9._:-]*$`)

func (r route) hasPath(path string) bool {
	dir, hasID := strings.CutSuffix(r.path, "{id}")
	if !hasID {
		return path == r.path
	}
	id, inDir := strings.CutPrefix(path, dir)
	return inDir && plainSegment.MatchString(id)
}
