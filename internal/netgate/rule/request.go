package rule

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// maxSuggestedPath keeps a suggested entry short enough for a person to read.
const maxSuggestedPath = 200

// A Request is what an entry's methods and path are matched against.
type Request struct {
	Method string
	Path   string // escaped as it is sent, and without the query
}

// RequestOf returns r's method, and its path as net/http sends it on.
func RequestOf(r *http.Request) Request {
	return Request{Method: r.Method, Path: cmp.Or(r.URL.EscapedPath(), "/")}
}

// MayClimb reports whether some server could find a dot segment in the request's path.
func (req Request) MayClimb() bool { return mayClimb(req.Path) }

// Allows reports whether r's methods and path cover a request to one of its hosts.
func (r Rule) Allows(req Request) bool {
	return r.allowsMethod(req.Method) && r.allowsPath(req.Path)
}

// FirstAllowing returns the first of rules that allows req.
func FirstAllowing(rules []Rule, req Request) (Rule, bool) {
	i := slices.IndexFunc(rules, func(r Rule) bool { return r.Allows(req) })
	if i < 0 {
		return Rule{}, false
	}
	return rules[i], true
}

// EntryFor returns the narrowest entry that allows a request to t. req may be any
// text: the entry takes only as much of the path as is valid in one.
func (t Target) EntryFor(req Request) string {
	r := Rule{Host: t.Host}
	if !t.isWeb() {
		r.Port = t.Port
	}
	if slices.Contains(methods, req.Method) {
		r.Methods = req.Method
	}
	for path := req.Path; strings.HasPrefix(path, "/"); path = parentOf(path) {
		if len(path) > maxSuggestedPath {
			path = path[:maxSuggestedPath] + "x" // so that the segment that was cut is dropped
			continue
		}
		var err error
		if r.Path, err = parsePath(path); err == nil && r.Allows(req) {
			break
		}
	}
	return r.String()
}

// parentOf turns /a/b and /a/b/ into /a/, and / into "".
func parentOf(path string) string {
	path = strings.TrimSuffix(path, "/")
	return path[:strings.LastIndexByte(path, '/')+1]
}
