package netgate

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/netgate/netlog"
)

func TestSummarize(t *testing.T) {
	r := newFixture(t, allow(), serverAt("7", serveTCP(t, echo)))
	r.dialProxy().send("CONNECT a.test:7")
	must(t, r.Update(allow("a.test:7", "down.test:8")))
	for range 2 {
		w := r.connect("a.test:7")
		w.wantEcho()
		must(t, closeWrite(w.Conn))
		w.wantClosed()
	}
	r.dialProxy().send("CONNECT down.test:8")
	must(t, r.Close())
	want := []netlog.Traffic{
		{Host: "a.test", Port: 7, Verdict: "allowed", Rule: "a.test:7", Allowed: 2, Blocked: 1, Sent: 10, Received: 10},
		{Host: "down.test", Port: 8, Verdict: "failed", Reason: "the connection was refused", Allowed: 1, Failed: 1},
	}
	for tail, truncated := range map[string]bool{"": false, `{"time":"20`: true, `{"verdict":"truncated"}`: true} {
		s, err := netlog.Summarize(strings.NewReader(r.logText.String() + tail))
		if err != nil || len(s.Hosts) != len(want) || s.Truncated != truncated {
			t.Fatalf("ending in %q: got %+v, %v", tail, s, err)
		}
		for i, got := range s.Hosts {
			if got.Time = (time.Time{}); !reflect.DeepEqual(got, want[i]) {
				t.Errorf("got %+v, want %+v", got, want[i])
			}
		}
	}
}
