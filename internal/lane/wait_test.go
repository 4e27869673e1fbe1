package lane

import (
	"testing"
	"time"
)

func TestBackOff(t *testing.T) {
	now := time.Date(2027, 1, 1, 23, 0, 0, 0, time.UTC)
	for _, tt := range []struct {
		cause string
		named time.Duration
		want  []time.Duration // in seconds
	}{
		{"overload", 0, []time.Duration{5, 10, 20, 40, 80, 160, 320, 640, 900, 900, 900, 900, 900}},
		{"quota", 0, []time.Duration{60, 120, 240, 480, 900}},
		{"rate_limit", time.Second, []time.Duration{1, 1, 1, 40, 80}},
		{"rate_limit", time.Hour, []time.Duration{3600, 3600, 3600, 3600}},
	} {
		l, wait := Lane{Status: Pending}, Wait{Cause: tt.cause}
		if tt.named > 0 {
			wait.Until = now.Add(tt.named)
		}
		for i, seconds := range append(tt.want, tt.want[0]) {
			l.BeginWait(wait, i == len(tt.want), now)
			until := now.Add(seconds * time.Second)
			if l.Waiting(until.Add(-1)) == nil || l.Waiting(until) != nil {
				t.Errorf("%s, wait %d: until %v, want %v", tt.cause, i+1, l.Wait.Until, until)
			}
		}
	}
}

func TestAWaitNamesAnotherDay(t *testing.T) {
	now := time.Date(2027, 1, 1, 23, 0, 0, 0, time.UTC)
	for ahead, want := range map[time.Duration]string{time.Minute: "23:01:00 UTC", 2 * time.Hour: "2027-01-02 01:00:00 UTC"} {
		if got := (Wait{Cause: "overload", Until: now.Add(ahead)}).Sentence(now); got != "the API is overloaded; it waits until "+want {
			t.Errorf("got %q", got)
		}
	}
}
