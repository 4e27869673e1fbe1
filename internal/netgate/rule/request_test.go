package rule

import (
	"net/url"
	"path"
	"slices"
	"strings"
	"testing"
)

func mustParse(t testing.TB, entry string) Rule {
	t.Helper()
	r, err := Parse(entry)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// beneathOrg says whether each path may be sent under the entry example.test/org.
var beneathOrg = map[string]bool{
	"/org":                         true,
	"/org/":                        true,
	"/org/app.git/info/refs":       true,
	"/org/@scope%2fname":           true,
	"/org/a..b/...c/.hidden":       true,
	"/org/100%25":                  true,
	"/org/b%C3%BCcher":             true,
	"/org//x":                      true,
	"":                             false,
	"/":                            false,
	"/organ":                       false,
	"/ORG":                         false,
	"/%6Frg":                       false,
	"//org":                        false,
	"/other/org":                   false,
	"/org;x":                       false,
	"/org%2Fx":                     false,
	"/org/..":                      false,
	"/org/../other":                false,
	"/org/x/../../other":           false,
	"/org/%2e%2E/other":            false,
	"/org/.%2e/other":              false,
	"/org/..%2fother":              false,
	"/org/..%5Cother":              false,
	"/org/x%2f..%2f..%2fother":     false,
	"/org/%252e%252e/other":        false,
	"/org/%25zz/%252e%252e/other":  false,
	"/org/%25252525252e%2e/other":  false,
	"/org/..;x=y/other":            false,
	"/org/..%20/other":             false,
	"/org/..%00/other":             false,
	"/org/.%09./other":             false,
	"/org/..%3f":                   false,
	"/org/%c0%ae%c0%ae/other":      false,
	"/org/%25u002e%25u002e/other":  false,
	"/org/%EF%BC%8E%EF%BC%8E/x":    false,
	"/org/..%EF%BC%8Fother":        false,
	"/org/%E2%80%A5/other":         false,
	"/org/%EF%BC%852e%EF%BC%852e/": false,
}

func TestAPathAllowsWholeSegmentsBeneathIt(t *testing.T) {
	r := mustParse(t, "example.test/org")
	for path, want := range beneathOrg {
		if got := r.Allows(Request{"PUT", path}); got != want {
			t.Errorf("%s: got %v", path, got)
		}
		if !mustParse(t, "PUT example.test").Allows(Request{"PUT", path}) {
			t.Errorf("%s is refused by an entry with no path", path)
		}
	}
	r = mustParse(t, "example.test/a%2fb/")
	for path, want := range map[string]bool{"/a%2Fb/": true, "/a%2fb/c": true, "/a%2Fb": false, "/a/b/c": false} {
		if got := r.Allows(Request{"GET", path}); got != want {
			t.Errorf("%s under %s: got %v", path, r, got)
		}
	}
}

func TestMethodsAreMatchedExactly(t *testing.T) {
	r := mustParse(t, "get,head example.test")
	for method, want := range map[string]bool{"GET": true, "HEAD": true, "get": false, "POST": false, "": false, "GET,HEAD": false} {
		if got := r.Allows(Request{method, "/"}); got != want {
			t.Errorf("%q: got %v", method, got)
		}
	}
}

func TestEntryFor(t *testing.T) {
	web := Target{"example.test", 443}
	for req, want := range map[Request]string{
		{"PUT", "/left-pad"}:                      "PUT example.test/left-pad",
		{"GET", "/"}:                              "GET example.test",
		{"OPTIONS", "*"}:                          "OPTIONS example.test",
		{"PROPFIND", "/dav/"}:                     "example.test/dav/",
		{"GET", "/a/b,other.test"}:                "GET example.test/a/",
		{"GET", "/a/../b"}:                        "GET example.test",
		{"GET", "/a/" + strings.Repeat("b", 300)}: "GET example.test/a/",
	} {
		if got := web.EntryFor(req); got != want {
			t.Errorf("%.40v: got %q, want %q", req, got, want)
		}
	}
	if got := (Target{"2001:db8::1", 8443}).EntryFor(Request{"GET", "/x"}); got != "GET [2001:db8::1]:8443/x" {
		t.Errorf("got %q", got)
	}
}

func TestSplitList(t *testing.T) {
	for text, want := range map[string][]string{
		"":                                   nil,
		" a.test, ,b.test,":                  {"a.test", "b.test"},
		"a.test,GET,HEAD b.test/x/,@npm":     {"a.test", "GET,HEAD b.test/x/", "@npm"},
		"get, head, put a.test, POST b.test": {"get,head,put a.test", "POST b.test"},
		"db,GTE,HEAD a.test":                 {"db", "GTE,HEAD a.test"},
		"get,a.test":                         {"get", "a.test"},
	} {
		if got := SplitList(text); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

// FuzzPathMatcher reads each allowed path as several kinds of server do, and wants them all to stay beneath the entry.
func FuzzPathMatcher(f *testing.F) {
	for path := range beneathOrg {
		f.Add(path)
	}
	r, target := mustParse(f, "example.test/org"), Target{"example.test", 443}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := url.ParseRequestURI(raw)
		if err != nil {
			return
		}
		req := Request{"GET", u.EscapedPath()}
		suggested := target.EntryFor(req)
		if !mustParse(t, suggested).Allows(req) || len(SplitList(suggested)) != 1 {
			t.Fatalf("%q does not allow %q", suggested, req.Path)
		}
		if !r.Allows(req) {
			return
		}
		for read := req.Path; ; {
			for _, variant := range []string{read, strings.ReplaceAll(read, `\`, "/"), strings.ReplaceAll(read, ";", "/")} {
				if !strings.HasPrefix(path.Clean(variant)+"/", "/org/") {
					t.Fatalf("%q is allowed, and can be read as %q", req.Path, variant)
				}
			}
			decoded, err := url.PathUnescape(read)
			if err != nil || decoded == read {
				return
			}
			read = decoded
		}
	})
}
