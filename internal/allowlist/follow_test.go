package allowlist_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/util/fault"
)

// A fakeGate receives the allowed hosts of each update.
type fakeGate chan []string

func addGate(follower *allowlist.Follower) fakeGate {
	gate := make(fakeGate, 100)
	follower.Add(func(policy netgate.Policy, _ int64) error {
		gate <- policy.Allowed
		return nil
	})
	return gate
}

// wantUpdate waits for the next update.
func (g fakeGate) wantUpdate(t *testing.T, want ...string) {
	t.Helper()
	select {
	case got := <-g:
		if !slices.Equal(got, want) {
			t.Fatalf("the gate got %q, want %q", got, want)
		}
	case <-time.After(30 * time.Second):
		t.Fatalf("the gate never got %q", want)
	}
}

func TestEveryGateFollowsChangesEvenThoseMadeBeforeItStarted(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, personalList)
	follower := f.Follow(f.resolve(lane.Spec{}))
	first, second := addGate(follower), addGate(follower)
	f.set(laneA, "early.test", true)

	follower.Start()
	defer follower.Stop()
	first.wantUpdate(t, "early.test", "mine.test")
	second.wantUpdate(t, "early.test", "mine.test")
	f.set(allowlist.Scope{Everywhere: true}, "mine.test", false)
	first.wantUpdate(t, "early.test")
	second.wantUpdate(t, "early.test")
}

func TestCatchUpUpdatesAtOnceAndOnlyAfterAChange(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	follower := f.Follow(f.resolve(lane.Spec{}))
	defer follower.Stop()
	follower.Add(func(netgate.Policy, int64) error { return errors.New("this gate is closed") })
	gate := addGate(follower)

	follower.CatchUp()
	f.set(laneA, "new.test", true)
	follower.CatchUp()
	follower.CatchUp()
	if len(gate) != 1 {
		t.Fatalf("the gate got %d updates", len(gate))
	}
	gate.wantUpdate(t, "new.test")
	f.wantWarning("this gate is closed")
}

func TestAGateLosesWhatABrokenFileAllowedUntilItIsMended(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{"allowed_domains": ["mine.test", "kept.test"]}`)
	follower := f.Follow(f.resolve(lane.Spec{Allow: []string{"flag.test"}}))
	gate := addGate(follower)
	follower.Start()
	defer follower.Stop()

	f.writePersonal(`{"allowed_domains": `)
	if _, err := f.Set(t.Context(), allowlist.Scope{Everywhere: true}, "mine.test", false, "test"); !fault.IsInput(err) {
		t.Fatalf("got %v, though the revoke cannot be saved", err)
	}
	gate.wantUpdate(t, "flag.test")

	// In one step, since the follower would take a missing file for one with no entries.
	must(t, renameio.WriteFile(f.Dirs.ConfigFile(), []byte(`{"allowed_domains": ["kept.test"]}`), 0o600))
	gate.wantUpdate(t, "flag.test", "kept.test")
	f.wantWarning("blocked until you mend them")
}

func TestARevokeDoesNotWaitForARegistryToAnswer(t *testing.T) {
	f := newFixture(t, `{}`, personalList)
	follower := f.Follow(f.resolve(lane.Spec{}))
	defer follower.Stop()
	gate := addGate(follower)
	f.onlyImageHasNPM()
	f.set(laneA, "@npm", true)
	f.set(laneA, "mine.test", false)

	follower.CatchUp()
	gate.wantUpdate(t)
	gate.wantUpdate(t, "GET,HEAD image.test")
}
