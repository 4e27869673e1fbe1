package swap

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

func TestOnlyHeadersGetOnlyTheBoundSecret(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		bodies := make(chan string, 1)
		r := newFixture(t, protocol, func(_ http.ResponseWriter, req *http.Request) {
			body, _ := io.ReadAll(req.Body)
			bodies <- string(body)
		})
		req := r.request(http.MethodPost, "Cookie", "a="+placeholder+"; b="+placeholder, "X-Other", elsewhere.Placeholder)
		req.SetBasicAuth("me", placeholder)
		req.URL.RawQuery, req.Body = "a;key="+placeholder, io.NopCloser(strings.NewReader(placeholder))
		equal(t, r.do(req).ProtoMajor == 2, protocol == "h2")

		got := r.requests()[0]
		_, password, _ := got.BasicAuth()
		equal(t, password, value)
		equal(t, got.Header.Get("X-Key"), value)
		equal(t, got.Header.Get("Cookie"), "a="+value+"; b="+value)
		equal(t, got.Header.Get("X-Other"), elsewhere.Placeholder)
		equal(t, got.Host+got.RequestURI, host+"/?a;key="+placeholder)
		equal(t, got.ProtoMajor == 2, protocol == "h2")
		equal(t, <-bodies, placeholder)
	})
}

func TestABindingWithAPathGetsItsSecretOnlyThere(t *testing.T) {
	r := newFixture(t, "h2", func(w http.ResponseWriter, _ *http.Request) { send(w, value) })
	narrow := bound
	narrow.Domains = []string{"GET " + host + "/v1/"}
	r.bind(narrow)
	for i, c := range []struct{ method, path, want string }{
		{"GET", "/v1/x", value}, {"POST", "/v1/x", placeholder}, {"GET", "/v2/x", placeholder}, {"GET", "/v1/../x", placeholder},
		{"GET", "/v1/x?_method=DELETE", placeholder},
	} {
		req := r.request(c.method)
		req.URL.Path, req.URL.RawQuery, _ = strings.Cut(c.path, "?")
		equal(t, r.do(req).text, placeholder)
		equal(t, r.requests()[i].Header.Get("X-Key"), c.want)
	}
}
