package rule

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

var canonicalEntries = map[string]string{
	"API.Example.Test.":                               "api.example.test",
	"\texample.test \r":                               "example.test",
	"bücher.test":                                     "xn--bcher-kva.test",
	"ｅｘａｍｐｌｅ。test。":                                   "example.test",
	"https://example.test/":                           "example.test",
	"HTTP://example.test:8080":                        "example.test:8080",
	"example.test:0443":                               "example.test:443",
	"*.Example.org":                                   "*.example.org",
	"*.example.co.uk:5432":                            "*.example.co.uk:5432",
	"r3---sn_a.example.test":                          "r3---sn_a.example.test",
	"localhost:3000":                                  "localhost:3000",
	"[::FFFF:192.0.2.1]:22":                           "192.0.2.1:22",
	"https://[2001:DB8:0::1]/":                        "2001:db8::1",
	"[2001:db8::1]:22":                                "[2001:db8::1]:22",
	"head, get\tExample.test/Our-Org/":                "GET,HEAD example.test/Our-Org/",
	"PUT,put https://example.test:8443/@scope%2fname": "PUT example.test:8443/@scope%2Fname",
	"GET *.example.org/":                              "GET *.example.org",
	"[2001:db8::1]/bücher":                            "2001:db8::1/b%C3%BCcher",
	"@NPM":                                            "@npm",
}

func TestNormalize(t *testing.T) {
	for entry, want := range canonicalEntries {
		if got, err := Normalize(entry); got != want || err != nil {
			t.Errorf("Normalize(%q) = %q, %v; want %q", entry, got, err, want)
		}
	}
}

// invalidEntries gives part of the message or hint for each bad entry.
var invalidEntries = map[string]string{
	"":                                   "empty",
	"https://example.test/org/*":         "leave the * out",
	"example.test?key=hunter2":           "query",
	"example.test/hunter2/../x":          "segment",
	"example.test//x":                    "segment",
	"example.test/a,b.test":              "comma",
	"example.test/100%":                  "%25",
	"GTE example.test":                   "GET, HEAD",
	"GET @npm":                           "no method",
	"https://me:hunter2@a.test b.test":   "method",
	"https://me:hunter2@example.test":    "password",
	"https://me:hunter2/x@example.test/": "password",
	"ssh://example.test":                 "NAME:PORT",
	"*":                                  "*.example.org",
	"api*.example.test":                  "*.example.org",
	"*.*.example.test":                   "*.example.org",
	".example.test":                      "write *.example.test",
	"*.com":                              "public suffix",
	"*.co.uk":                            "public suffix",
	"*.github.io":                        "public suffix",
	"*.kawasaki.jp":                      "public suffix",
	"*.192.0.2.1":                        "address",
	"example.test:0":                     "port",
	"example.test:65536":                 "port",
	"example.test:":                      "port",
	"a.test b.test":                      "not a valid",
	"a..test":                            "not a valid",
	"example.test..":                     "not a valid",
	"--lane":                             "not a valid",
	"$(id).test":                         "not a valid",
	"a\xff.test":                         "not a valid",
	"fe80::1%eth0":                       "not a valid",
	"127.1":                              "four decimal",
	"0x7f000001":                         "four decimal",
	"2130706433":                         "four decimal",
	"0177.0.0.1":                         "four decimal",
	"@nuget":                             "@cargo",
	strings.Repeat("a", 64) + ".test":    "not a valid",
	strings.Repeat("a.", 4000):           "too long",
}

func TestNormalizeExplainsMistakes(t *testing.T) {
	for entry, want := range invalidEntries {
		got, err := Normalize(entry)
		said := fmt.Sprint(err, "\n", fault.HintOf(err))
		if !fault.IsInput(err) || !strings.Contains(said, want) || strings.Contains(said, "hunter2") {
			t.Errorf("Normalize(%.80q) = %q, %s; want an error with %q", entry, got, said, want)
		}
	}
}

func TestMatch(t *testing.T) {
	set, err := NewSet([]string{"example.test", "*.example.org", "*.a.example.org", "b.example.org:443", "db.test:5432", "*.db.test:5432", "2001:db8::1"})
	if err != nil {
		t.Fatal(err)
	}
	for hostport, want := range map[string]string{
		"EXAMPLE.test.:80":           "example.test",
		"example.test:443":           "example.test",
		"example.test:22":            "",
		"www.example.test:443":       "",
		"notexample.test:443":        "",
		"example.test.evil.test:443": "",
		"example.org:443":            "",
		"notexample.org:443":         "",
		"a.example.org:443":          "*.example.org",
		"x.y.a.example.org:443":      "*.a.example.org",
		"b.example.org:443":          "b.example.org:443",
		"b.example.org:80":           "*.example.org",
		"db.test:5432":               "db.test:5432",
		"db.test:443":                "",
		"eu.db.test:5432":            "*.db.test:5432",
		"[2001:db8:0::1]:443":        "2001:db8::1",
	} {
		target, err := ParseTarget(hostport)
		if err != nil {
			t.Fatal(err)
		}
		if r, ok := set.Match(target); r.String() != want || ok != (want != "") {
			t.Errorf("%s is decided by %q, %v; want %q", hostport, r, ok, want)
		}
		if _, ok := (Set{}).Match(target); ok {
			t.Errorf("the zero Set matches %s", hostport)
		}
	}
	if _, err := NewSet([]string{"@go"}); err == nil {
		t.Error("a preset was taken for a host")
	}
}

func TestParseMapping(t *testing.T) {
	got, err := ParseMapping("API.example.test:443=[::1]:8443")
	if want := (Mapping{"api.example.test:443", "[::1]:8443"}); got != want || err != nil {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
	for _, s := range []string{"", "a.test:443", "a.test=127.0.0.1:1", "a.test:443=127.0.0.1", "*.a.test:443=127.0.0.1:1"} {
		if _, err := ParseMapping(s); !fault.IsInput(err) || fault.HintOf(err) == "" {
			t.Errorf("ParseMapping(%q): got %v, want an input error with a hint", s, err)
		}
	}
}

func FuzzNormalize(f *testing.F) {
	for _, seeds := range []map[string]string{canonicalEntries, invalidEntries} {
		for entry := range seeds {
			f.Add(entry)
		}
	}
	f.Fuzz(func(t *testing.T, entry string) {
		canonical, err := Normalize(entry)
		if err != nil || IsPreset(canonical) {
			return
		}
		if again, err := Normalize(canonical); again != canonical {
			t.Fatalf("%q became %q, then %q, %v", entry, canonical, again, err)
		}
		r := mustParse(t, canonical)
		if !consistsOf(r.Host, "abcdefghijklmnopqrstuvwxyz0123456789_-.:") || strings.ContainsFunc(r.Path, func(c rune) bool { return c <= ' ' || c > '~' }) {
			t.Fatalf("%q became %q", entry, canonical)
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	for _, size := range []int{10, 10_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			var entries []string
			for i := range size {
				entries = append(entries, fmt.Sprintf("*.site%d.test", i))
			}
			set, err := NewSet(entries)
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				set.Match(Target{"a.b.unlisted.test", 443})
			}
		})
	}
}

func TestPortsAgreeWithMatch(t *testing.T) {
	set, err := NewSet([]string{"a.test", "a.test:443", "*.a.test:22", "x.a.test:5432", "*.y.a.test"})
	if err != nil {
		t.Fatal(err)
	}
	for _, host := range []string{"a.test", "x.a.test", "y.a.test", "z.y.a.test", "b.test"} {
		var want []uint16
		for _, port := range []uint16{22, 80, 443, 5432} {
			if _, ok := set.Match(Target{host, port}); ok {
				want = append(want, port)
			}
		}
		if got := set.Ports(host); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", host, got, want)
		}
	}
}
