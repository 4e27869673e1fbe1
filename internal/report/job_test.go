package report_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/poll"
)

// withCluster returns a fixture whose person has a cluster that takes one lane at a time. Nothing here contacts it.
func withCluster(t *testing.T) *runnertest.Fixture {
	t.Helper()
	f := runnertest.New(t, unchecked)
	const settings = `{"kubernetes": {"context": "test", "namespace": "lanes", "registry": "registry.test/lanes", "max_active": 1}}`
	check(t, os.MkdirAll(f.Runner.Dirs.Config, 0o700))
	check(t, os.WriteFile(f.Runner.Dirs.ConfigFile(), []byte(settings), 0o600))
	return f
}

// addOwningItsID queues a lane that overlaps no other.
func addOwningItsID(f *runnertest.Fixture, id string, isRemote bool) {
	req := f.Request(id, "exit 0")
	req.Spec.Owned, req.Spec.Remote = ownership.Owned{id}, &isRemote
	f.Add(req)
}

// startJob adds the lane "a", and records that it runs in a Job. It returns the lane locked, as its follower has it.
func startJob(t *testing.T, f *runnertest.Fixture, heldBy string) *store.Locked {
	t.Helper()
	addOwningItsID(f, "a", true)
	locked, err := f.Runner.Store.Lock(t.Context(), "a", 0)
	check(t, err)
	check(t, locked.Lane.Start())
	locked.Lane.BeginJob(lane.Job{Name: "job-a", Context: "test", Namespace: "lanes", MaxAttempts: 1})
	locked.Lane.SetHeldBy(heldBy)
	check(t, locked.Save())
	return locked
}

func TestEveryViewHasALanesJobAndWhetherItIsFollowed(t *testing.T) {
	t.Parallel()
	f := withCluster(t)
	wantFollowed := func(followed bool) {
		t.Helper()
		outlines, err := f.Runner.Reports.Outline(t.Context(), report.Filter{})
		check(t, err)
		groups, err := f.Runner.Reports.Board(t.Context(), "", func(lane.Status) int { return 1 })
		check(t, err)
		shown, card := show(t, f, "a"), groups[2].Lanes[0]
		if !shown.Remote || !outlines[0].Remote || !card.Remote {
			t.Errorf("not all are remote: %+v, %+v, %+v", shown, outlines[0], card)
		}
		want := report.Job{Name: "job-a", Context: "test", Namespace: "lanes", HeldBy: "no node takes the pod", Followed: followed}
		for view, got := range map[string]*report.Job{"show": shown.Job, "ls": outlines[0].Job, "board": card.Job} {
			if got == nil || *got != want {
				t.Errorf("%s has %+v, want %+v", view, got, want)
			}
		}
	}
	locked := startJob(t, f, "no node takes the pod")
	wantFollowed(true)
	locked.Unlock()
	wantFollowed(false)

	release, err := f.Runner.Store.ClaimConductor(t.Context(), store.Conductor{Slots: 1})
	check(t, err)
	defer release()
	wantFollowed(true)
}

func TestARemoteLaneWaitsOnlyForTheClustersSlots(t *testing.T) {
	t.Parallel()
	f := withCluster(t)
	startJob(t, f, "").Unlock()
	addOwningItsID(f, "there", true)
	addOwningItsID(f, "here", false)
	release, err := f.Runner.Store.ClaimConductor(t.Context(), store.Conductor{Slots: 1})
	check(t, err)
	defer release()

	if got := show(t, f, "here"); got.HeldBy != "" || got.Remote {
		t.Errorf("the local lane: %+v", got)
	}
	if got := show(t, f, "there"); !strings.HasPrefix(got.HeldBy, "kubernetes.max_active is 1") || !got.Remote || got.Job != nil {
		t.Errorf("the remote lane: %+v", got)
	}
	check(t, os.Remove(f.Runner.Dirs.ConfigFile()))
	if got := show(t, f, "there").HeldBy; !strings.Contains(got, "missing: kubernetes.context") {
		t.Errorf("with no cluster it is held by %q", got)
	}
}

func TestFollowingALogEndsIfNothingFollowsTheJob(t *testing.T) {
	t.Parallel()
	f := withCluster(t)
	locked := startJob(t, f, "")
	locked.Lane.BeginAttempt()
	check(t, locked.Save())
	path := logs.Of(locked.Lane).Attempt(1)
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(t, os.WriteFile(path, []byte("so far\n"), 0o600))
	locked.Unlock()

	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var log strings.Builder
	check(t, f.Runner.Reports.Logs(ctx, "a", 0, &log, true))
	if log.String() != "so far\n" {
		t.Errorf("got %q", &log)
	}
	f.WantMessage("nothing follows it, so no more output comes home: laneward serve, or: laneward run a")
}

func TestFollowingALogGoesOnWhileHeldUpAndSaysWhyOnce(t *testing.T) {
	t.Parallel()
	f := withCluster(t)
	defer startJob(t, f, "no node takes the pod").Unlock()

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() { ended <- f.Runner.Reports.Logs(ctx, "a", 0, io.Discard, true) }()
	for deadline := time.Now().Add(time.Minute); !strings.Contains(f.Messages(), "no node") && time.Now().Before(deadline); {
		time.Sleep(poll.Interval)
	}
	time.Sleep(3 * poll.Interval)
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) || strings.Count(f.Messages(), "no node") != 1 {
		t.Errorf("got %v, after:\n%s", err, f.Messages())
	}
}
