package netgate

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"testing"
	"time"
)

func TestAnAnswerIsRememberedBrieflyAndAFailureNever(t *testing.T) {
	var asked []string
	now := time.Now()
	cache := &answerCache{now: func() time.Time { return now }, lookUp: func(_ context.Context, host string) ([]netip.Addr, error) {
		if asked = append(asked, host); host == "missing" {
			return nil, errors.New("no such host")
		}
		return []netip.Addr{netip.MustParseAddr(publicIP)}, nil
	}}
	for _, host := range []string{"a", "a", "missing", "missing", "b", "a"} {
		if addrs, err := cache.resolve(t.Context(), host); (err != nil) != (host == "missing") || err == nil && len(addrs) != 1 {
			t.Errorf("%s: got %v, %v", host, addrs, err)
		}
	}
	now = now.Add(answerLifetime)
	_, err := cache.resolve(t.Context(), "a")
	must(t, err)
	if want := []string{"a", "missing", "missing", "b", "a"}; !slices.Equal(asked, want) {
		t.Errorf("the look-ups were %q", asked)
	}
}
