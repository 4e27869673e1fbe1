package channel

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/netlog"
)

// A logRig runs a blockWatch on the lane "a", a second at a time.
type logRig struct {
	blockWatch
	log []netlog.Traffic
}

func newLogRig() *logRig {
	r := new(logRig)
	r.read = func(_ *lane.Lane, offset int64, began time.Time) ([]netlog.Traffic, int64, error) {
		recent := slices.DeleteFunc(slices.Clone(r.log[offset:]), func(t netlog.Traffic) bool { return !t.Time.After(began) })
		return recent, int64(len(r.log)), nil
	}
	return r
}

func (r *logRig) block(host string, port uint16) {
	r.log = append(r.log, netlog.Traffic{Host: host, Port: port, Reason: "not in allowed_domains", Time: r.lastPoll.Add(time.Millisecond)})
}

func (r *logRig) pass(seconds int) (notices []string) {
	for range seconds {
		for _, m := range r.poll([]*lane.Lane{{ID: "a"}}, r.lastPoll.Add(time.Second)) {
			notices = append(notices, m[1:].String())
		}
	}
	return notices
}

func TestABlockedHostIsNamedOnceARun(t *testing.T) {
	r := newLogRig()
	expect := func(want ...string) {
		t.Helper()
		if got := r.pass(60); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	r.block("cdn.test", 0)
	r.block("cdn.test", 443)
	r.block("db.test", 5432)
	r.log = append(r.log, netlog.Traffic{Host: "inside.test", Port: 80, Reason: "its address is private", Time: time.Now()})
	expect("/allow cdn.test a\n/allow db.test:5432 a")
	r.block("cdn.test", 80)
	expect()

	r.poll(nil, r.lastPoll.Add(time.Second)) // it ends, and runs again
	r.block("cdn.test", 80)
	expect("/allow cdn.test a")
}

func TestThousandsOfHostsMakeFewNotices(t *testing.T) {
	r, notices := newLogRig(), 0
	for second := range 3600 {
		for i := range 10 {
			r.block(fmt.Sprintf("h%d-%d.test", second, i), 443)
		}
		notices += len(r.pass(1))
	}
	if told := len(r.runs["a"].announced); notices != 10 || told != 10*maxBlocked {
		t.Errorf("an hour gave %d notices, of %d hosts", notices, told)
	}
}

func TestOnlyANarrowEntryIsOfferedForARequest(t *testing.T) {
	const terminal = "\nTo allow that, at your computer:\n│ laneward allow --lane a "
	for _, c := range []struct{ host, path, entry, want string }{
		{"a.test", "/org/x", "PUT a.test/org/x", "\n/allow PUT a.test/org/x a"},
		{"a.test", "/org/../x", "PUT a.test", terminal + "'PUT a.test'  # allows every path"},
		{"a.test", "/x;id", "PUT a.test/x;id", terminal + "'PUT a.test/x;id'"},
		{"api.openai.com", "/v1/files", "PUT api.openai.com/v1/files", terminal + "'PUT api.openai.com/v1/files'"},
		{"a.test", "/x", "", ""},
	} {
		r := newLogRig()
		traffic := netlog.Traffic{Host: c.host, Port: 443, Verdict: "allowed", Time: time.Now(), Refused: []netlog.RefusedRequest{
			{Method: "PUT", Path: c.path, Reason: "why", Entry: c.entry},
		}}
		r.log = append(r.log, traffic, traffic)
		want := []string{"│ PUT " + c.host + c.path + ": why" + c.want}
		if got := r.pass(60); !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAModelsAPIIsNeverOffered(t *testing.T) {
	r := newLogRig()
	r.block("api.anthropic.com", 443)
	if got := r.pass(1); len(got) != 1 || strings.Contains(got[0], "/allow") || !strings.Contains(got[0], "api.anthropic.com") {
		t.Errorf("got %q", got)
	}
}
