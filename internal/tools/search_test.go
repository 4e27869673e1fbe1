package tools

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"testing"
)

func TestSearchTranslatesItsArguments(t *testing.T) {
	for want, args := range map[string]Arguments{
		"categories=general&format=json&q=a%26b":                         {"query": "a&b", "search_type": "web", "gl": "us"},
		"categories=videos&format=json&language=de-AT&q=x":               {"query": "x", "search_type": "video", "hl": "DE", "gl": "at"},
		"categories=news&format=json&language=pt-BR&q=x&time_range=week": {"query": "x", "search_type": "news", "hl": "pt-br", "time_period": "past_week"},
	} {
		if got := searchQuery(args).Encode(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestSearchSaysWhatWentWrong(t *testing.T) {
	var lastPage atomic.Value
	r := newFixture(t, func(w http.ResponseWriter, req *http.Request) {
		lastPage.Store(req.FormValue("pageno"))
		if query := req.FormValue("q"); query == "403" {
			w.WriteHeader(http.StatusForbidden)
		} else {
			_, _ = io.WriteString(w, query)
		}
	})
	r.mustFail("search_engine", Arguments{"query": "403"}, "search.formats", "check the server at search.url")
	r.mustFail("restart_search_engine", nil, "none to restart")
	r.Search.Restart = func(context.Context) error { return nil }
	r.mustFail("search_engine", Arguments{"query": "403"}, "restart_search_engine recreates it")
	r.mustFail("search_engine", Arguments{"query": "<html>"}, "not SearXNG's JSON")
	r.mustFail("search_engine", Arguments{"query": `{"results": [], "unresponsive_engines": [["one", "timeout"]]}`}, "timeout")
	if got := r.mustSucceed("search_engine", Arguments{"query": `{"results": []}`}); got != "[]" {
		t.Errorf("got %s", got)
	}

	// An engine with no pages gives the same results again.
	if got := r.mustSucceed("search_engine", Arguments{"query": `{"results": [{"url": "u"}]}`, "start": 1.0}); got != "[]" || lastPage.Load() != "2" {
		t.Errorf("got %s after %s pages", got, lastPage.Load())
	}
}
