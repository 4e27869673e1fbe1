package tools

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/laneward/laneward/internal/tools/job"
)

func echo(w http.ResponseWriter, r *http.Request) {
	switch body, _ := io.ReadAll(r.Body); r.URL.Path {
	case "/moved":
		http.Redirect(w, r, r.URL.RawQuery, http.StatusSeeOther)
	case "/missing":
		http.Error(w, "no such thing", http.StatusNotFound)
	case "/endless":
		for err := error(nil); err == nil; {
			_, err = io.WriteString(w, strings.Repeat("x", 1<<16))
		}
	case "/silent":
		<-r.Context().Done()
	default:
		fmt.Fprintf(w, "%s %s %q %s", r.Method, r.RequestURI, r.Header["X-Note"], body)
	}
}

func TestCurlSendsArgumentsAsTheyStand(t *testing.T) {
	r := newFixture(t, echo)
	file := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(file, []byte("local"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, args := range map[string]Arguments{
		"POST / [] @" + file:            {"method": "POST", "data": "@" + file},
		"PUT / [] -o x\x00\r\n":         {"method": "put", "data": "-o x\x00\r\n"},
		"PATCH / [] \uFFFD":             {"method": "PATCH", "data": "\xff\xfe"}, // one run of invalid bytes
		"GET / [] body":                 {"data": "body"},
		"DELETE / [] ":                  {"method": "DELETE", "data": nil},
		`GET / ["@` + file + `"] `:      {"headers": object{"X-Note": "@" + file}},
		`GET / [""] `:                   {"headers": object{"X-Note": ""}},
		"GET /?a=[1-3]&b={x,y}%20z [] ": {"url": r.url + "/?a=[1-3]&b={x,y} z"},
		"GET /then [] ":                 {"url": r.url + "/moved?/then", "method": "POST", "data": "x"},
	} {
		if args["url"] == nil {
			args["url"] = r.url
		}
		if got := r.mustSucceed("curl_request", args); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	contains(t, r.mustSucceed("curl_request", Arguments{"url": r.url, "method": "HEAD"}), "200 OK", "Content-Type")
	contains(t, r.mustSucceed("curl_request", Arguments{"url": r.url + "/moved?/then", "follow_redirects": false}), "HTTP 303, a redirect to "+r.url+"/then")
	r.mustFail("curl_request", Arguments{"url": r.url + "/missing", "pipe": "."}, "HTTP 404 Not Found", "no such thing")
	r.mustFail("curl_request", Arguments{"url": r.url + "/moved?file://" + file}, `Protocol "file"`)
	r.mustFail("curl_request", Arguments{"url": r.url + "/silent", "timeout": 1.0}, "timed out")
}

func TestNothingRunsForARefusedCall(t *testing.T) {
	r := newFixture(t, nil)
	r.Run = nil
	for want, args := range map[string]Arguments{
		"http or https":                 {"url": "file:///etc/hostname"},
		"must be an http":               {"url": "--config /x"},
		"url must be":                   {"url": "mailto:me@other.test"},
		"an http or":                    {"url": "http:/other.test"},
		"\n/allow other.test:8443\n":    {"url": "other.test:8443/x"},
		"over 16 KiB":                   {"url": r.url + "/" + strings.Repeat("x", maxURL)},
		"\n/allow xn--bcher-kva.test\n": {"url": "Bücher.test/x"},
		"\n/allow other.test\n":         {"url": r.url + "@other.test/"},
		"not the name of a header":      {"url": r.url, "headers": object{"@/etc/hostname": "x"}},
		"a string of one line":          {"url": r.url, "headers": object{"A": "b\r\nC: d"}},
		"https URL":                     {"url": r.url + "/?\x00"},
	} {
		r.mustFail("curl_request", args, want)
	}
	r.Search.URL = "https://search.test"
	r.mustFail("search_engine", Arguments{"query": "x"}, "\n/allow search.test\n", "laneward allow search.test", "Do not retry")
	if len(r.refused) != 4 {
		t.Errorf("on record: %q", r.refused)
	}
}

func TestOutputStopsAtTenMegabytes(t *testing.T) {
	r := newFixture(t, echo)
	if got := r.mustSucceed("curl_request", Arguments{"url": r.url + "/endless"}); got != strings.Repeat("x", job.MaxOutput)+job.CutNotice {
		t.Errorf("got %d bytes", len(got))
	}
	contains(t, r.mustSucceed("read_url", Arguments{"url": r.url + "/endless", "max_chars": 3.0}), "\n\nxxx\n\n", "start_char=3", job.CutNotice)
	r.mustFail("read_url", Arguments{"url": r.url, "start_char": 99.0}, "past the end")
	r.mustFail("read_url", Arguments{"url": r.url + "/missing"}, "HTTP 404", "no such thing")
}

func TestPipeSaysWhetherTheRequestWasMade(t *testing.T) {
	var requests atomic.Int32
	r := newFixture(t, func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		_, _ = io.WriteString(w, `{"a": 1}`)
	})
	pipe := func(filter string) Arguments { return Arguments{"url": r.url, "method": "DELETE", "pipe": filter} }
	r.mustFail("curl_request", pipe("| grep x"), "pipe: that is not a jq filter")
	if requests.Load() > 0 {
		t.Error("a request was made for a filter that is not valid")
	}
	r.mustFail("curl_request", pipe(".a.b"), "the request was made, but pipe failed: expected an object")
	r.mustFail("curl_request", pipe(`"x" * 2000000000`), "the request was made, but pipe failed: it was stopped at 1 GiB of memory")
	if got := r.mustSucceed("curl_request", pipe(`"x" * 9999 | repeat(.)`)); len(got) != job.MaxOutput+len(job.CutNotice) {
		t.Errorf("endless output gave %d bytes", len(got))
	}
}
