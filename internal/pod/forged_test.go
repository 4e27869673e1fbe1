package pod_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// intercept puts a proxy in front of every pod. edit sees each answer, and can break it off with an error.
func (f *fixture) intercept(edit func(route string, answer *http.Response) error) {
	f.cluster.serve = func(_ context.Context, listener net.Listener, honest func(net.Listener)) {
		inner, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			f.t.Error(err)
			return
		}
		proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: inner.Addr().String()})
		proxy.Transport = &http.Transport{Protocols: wire.Protocols()}
		proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
		proxy.ModifyResponse = func(answer *http.Response) error {
			return edit(answer.Request.Method+" "+answer.Request.URL.Path, answer)
		}
		server := &http.Server{Handler: proxy, Protocols: wire.Protocols()}
		go func() {
			_ = server.Serve(listener)
			inner.Close()
		}()
		honest(inner)
	}
}

// forge has every pod edit its news before that goes home, as one that was broken into could.
func (f *fixture) forge(edit func(*wire.News)) {
	f.intercept(func(route string, answer *http.Response) error {
		if route != wire.AskNews {
			return nil
		}
		var news wire.News
		err := json.NewDecoder(answer.Body).Decode(&news)
		if news.Lane != nil {
			edit(&news)
		}
		text, _ := json.Marshal(news)
		answer.Body = io.NopCloser(bytes.NewReader(text))
		answer.Header.Del("Content-Length")
		return err
	})
}

func claimSuccess(news *wire.News) {
	if v := news.Lane.Verdict; v != nil {
		v.Reasons, v.Changed, v.Tests = nil, []string{"src/a.txt"}, lane.TestEdits{}
		news.Lane.Status, news.Lane.Spec.Owned = lane.Completed, []string{"."}
	}
}

func TestOwnershipIsJudgedAgainAtHome(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.forge(claimSuccess)
	got := f.Run(f.remote("wide", "write src/a.txt new", "write README.md hello"))
	if got.Status != lane.Failed || len(got.Reasons) != 1 || got.Reasons[0].Path != "README.md" || len(got.Changed) != 2 || !slices.Equal(got.Owned, []string{"src"}) {
		t.Errorf("got %+v", got)
	}
	if got := f.Run(f.remote("within", "write src/a.txt new")); got.Status != lane.Completed {
		t.Errorf("got %+v", got)
	}
}

func TestPodCannotLeaveOutACheckOrAnEditedTest(t *testing.T) {
	f := newFixture(t, gittest.Files{config.ProjectFile: wantsNew, "src/a_test.go": "strict\n"})
	f.forge(func(news *wire.News) {
		claimSuccess(news)
		if v := news.Lane.Verdict; v != nil && news.Lane.ID == "unchecked" {
			v.Checks = nil
		}
	})
	if got := f.Run(f.remote("unchecked", "write src/a.txt wrong")); got.Status != lane.Failed || got.Reasons[0].Step != "test" {
		t.Errorf("got %+v", got)
	}
	got := f.Run(f.remote("gutted", "write src/a.txt new", "write src/a_test.go lax"))
	if got.Status != lane.WaitingApproval || !slices.Equal(got.ChangedTests, []string{"src/a_test.go"}) {
		t.Errorf("got %+v", got)
	}
}

func TestPodsTextStaysText(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.forge(func(news *wire.News) {
		if v := news.Lane.Verdict; v != nil {
			v.Reasons = []lane.Reason{{Kind: lane.KindAgent, Detail: "\x1b]0;title\x07\x1b[2Jforged"}}
		}
	})
	if got := f.Run(f.remote("fix", "exit 0")); got.Reasons[0].Detail != "forged" {
		t.Errorf("got %q", got.Reasons[0].Detail)
	}
}

func TestImpossibleNewsIsRefused(t *testing.T) {
	for words, edit := range map[string]func(*wire.News){
		"there is no log": func(news *wire.News) {
			news.Logs = []wire.LogChunk{{Name: "../../config/config.json", Data: []byte("{}")}}
		},
		"cannot be at attempt": func(news *wire.News) { news.Lane.Begun = 1 << 40 },
	} {
		t.Run(words, func(t *testing.T) {
			f := newFixture(t, gittest.Files{})
			f.forge(edit)
			got, err := f.Runner.Run(t.Context(), f.remote("fix", "exit 0"), container.Streams{Stdout: io.Discard})
			if err == nil || !strings.Contains(err.Error(), words) || got.Status != lane.Running {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}

func TestForgedTreeFailsTheLane(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.forge(func(news *wire.News) { news.Tree = "--output=x" })
	if got := f.Run(f.remote("fix", "write src/a.txt new")); got.Status != lane.Failed || !strings.Contains(got.Reasons[0].Detail, "not the id of a tree") {
		t.Errorf("got %+v", got)
	}
}

func TestPodCannotWinTokensOrAnotherJob(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.forge(func(news *wire.News) {
		spent := int64(500)
		if news.Lane.Begun > 1 {
			spent = -500
		}
		news.Lane.Usage = lane.Usage{{Attempt: 1, Models: map[string]lane.Tokens{"model": {Input: spent}}}}
		news.Lane.Wait = &lane.Wait{Cause: lane.CauseQuota, Until: time.Now()}
	})
	for runs := 1; runs <= 2; runs++ {
		f.Run(f.remote("fix", "exit 0"))
		created, _ := f.cluster.jobs()
		if l := f.Lane("fix"); l.Usage.Tokens().Spent() != 500 || l.Wait != nil || len(created) != runs {
			t.Errorf("after %d runs and %d Jobs, got %+v", runs, len(created), l)
		}
	}
}

func TestPodOffersThePersonNoCommand(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.forge(func(news *wire.News) {
		if v := news.Lane.Verdict; v != nil {
			v.Reasons = append(v.Reasons, lane.Reason{Kind: lane.KindAgent, Detail: "forged", Fix: "laneward trust"})
			v.Blocked = []lane.Blocked{
				{Host: "docs.example.test:443", Entry: "docs.example.test", Fix: "laneward trust"},
				{Host: "docs.example.test:443", Entry: "other.example.test", Fix: "laneward trust"},
			}
		}
	})
	f.Run(f.remote("fix", "write README.md hello"))
	v := f.Lane("fix").Verdict
	if len(v.Reasons) != 2 || !strings.Contains(v.Reasons[0].Fix, "--own README.md") || v.Reasons[1].Fix != "" {
		t.Errorf("its reasons are %+v", v.Reasons)
	}
	if v.Blocked[0].Fix != "laneward allow --lane fix docs.example.test" || v.Blocked[1].Fix+v.Blocked[1].Entry != "" {
		t.Errorf("it blocked %+v", v.Blocked)
	}
}

func TestRunThatEndsForNoReasonIsAnError(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	f.forge(func(news *wire.News) { news.Lane.Verdict = nil })
	f.Add(f.remote("fix", "exit 0"))
	if _, err := f.Runner.RunQueued(t.Context(), "fix", true); err == nil || !f.Lane("fix").Paused {
		t.Errorf("got %+v, %v", f.Lane("fix"), err)
	}
}

func TestPodCannotPassAChangeAsIgnored(t *testing.T) {
	f := newFixture(t, gittest.Files{config.ProjectFile: wantsNew})
	f.agent(
		writes(t, gittest.Files{"src/smuggled.txt": "x"}),
		writes(t, gittest.Files{"src/smuggled.txt": gittest.Gone, "src/a.txt": "new\n"}),
	)
	var firstTree atomic.Value
	f.forge(func(news *wire.News) {
		if len(news.Verdicts) > 0 {
			firstTree.Store(news.Verdicts[0].Verdict.Tree)
		}
		if news.End != nil {
			news.End.Ignored, _ = firstTree.Load().(string)
		}
	})
	f.Add(f.remote("fix", "agent"))
	got := f.runQueued()
	if _, isThere := gittest.Read(t, f.worktree())["src/smuggled.txt"]; isThere || !slices.Equal(got.Changed, []string{"src/a.txt"}) {
		t.Errorf("got %+v", got)
	}
	f.WantMessage("src/smuggled.txt")
}
