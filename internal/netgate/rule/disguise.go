package rule

import (
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Some servers take a request's method or path from these headers and query parameters.
var (
	overrideHeaders    = []string{"x-http-method-override", "x-http-method", "x-method-override", "x-original-url", "x-rewrite-url"}
	overrideParameters = []string{"_method", "$httpmethod"}
)

// DisguiseOf says why a server might do something other than r's method and path say,
// or returns "". Only a plain entry can vouch for such a request.
func DisguiseOf(r *http.Request) (reason string) {
	if (r.Method == http.MethodGet || r.Method == http.MethodHead) && r.ContentLength != 0 {
		return "a " + r.Method + " with a body could upload; send a body with POST or PUT"
	}
	for name := range r.Header {
		if slices.Contains(overrideHeaders, strings.ReplaceAll(strings.ToLower(name), "_", "-")) {
			return "its " + name + " header could change its method or path"
		}
	}
	query, _ := url.ParseQuery(strings.ReplaceAll(r.URL.RawQuery, ";", "&")) // it keeps what it can read
	for name := range query {
		if slices.Contains(overrideParameters, strings.ToLower(name)) {
			return "its query could change its method"
		}
	}
	return ""
}
