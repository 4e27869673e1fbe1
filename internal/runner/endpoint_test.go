package runner_test

import (
	"os"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
)

func TestOnlyRunMovesALaneToAnotherGateway(t *testing.T) {
	const first, second = "https://first.example.test", "https://second.example.test"
	f := runnertest.New(t, nil)
	f.Runtime.Programs["sh"] = func(*containertest.Call, []string) int { return 0 } // the image has the agent
	wantAt := func(url string) {
		t.Helper()
		if l := f.Lane("a"); l.Spec.Endpoint.URL != url || l.Status != lane.Completed {
			t.Errorf("the lane is %s, at %+v; want %s", l.Status, l.Spec.Endpoint, url)
		}
	}
	if err := f.Runner.Vault().Set("ANTHROPIC_API_KEY", "made-up-for-the-first"); err != nil {
		t.Fatal(err)
	}
	t.Setenv("ANTHROPIC_BASE_URL", first)
	req := f.Request("a", "exit 0")
	req.Spec.Agent = "claude"
	f.Add(req)

	t.Setenv("ANTHROPIC_BASE_URL", second)
	t.Setenv("ANTHROPIC_API_KEY", "made-up-for-the-second")
	if _, err := f.Runner.RunQueued(t.Context(), "a", true); err != nil {
		t.Fatal(err)
	}
	wantAt(first)
	f.Run(runner.Request{ID: "a"})
	wantAt(second)

	os.Unsetenv("ANTHROPIC_BASE_URL")
	f.Run(runner.Request{ID: "a"})
	wantAt(second)
}

func TestAnExportedKeyIsNoWorryInTheConductor(t *testing.T) {
	const warning = "ANTHROPIC_API_KEY is set only in this shell"
	t.Setenv("ANTHROPIC_API_KEY", "made-up-and-exported")
	for _, inConductor := range []bool{false, true} {
		f := runnertest.New(t, nil)
		f.Runtime.Programs["sh"] = func(*containertest.Call, []string) int { return 0 } // the image has the agent
		req := f.Request("a", "exit 0")
		req.Spec.Agent, req.InConductor = "claude", inConductor
		f.Add(req)
		if strings.Contains(f.Messages(), warning) == inConductor {
			t.Errorf("in the conductor: %t\n%s", inConductor, f.Messages())
		}
	}
}
