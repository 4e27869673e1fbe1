package attempt_test

import (
	"io"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// checked is a repository whose one check passes once src/a.txt says "good".
var checked = gittest.Files{
	"src/a.txt":        "old\n",
	config.ProjectFile: `{"checks": {"lane": [{"name": "test", "command": ["grep", "good", "src/a.txt"]}]}}`,
}

func TestAFailedAttemptIsToldWhyAndBothAreKept(t *testing.T) {
	f := runnertest.New(t, checked)
	var prompts []string
	f.Runtime.Programs["learn"] = func(call *containertest.Call, _ []string) int {
		prompt, _ := io.ReadAll(call.Stdin)
		prompts = append(prompts, string(prompt))
		return call.Run("write", "src/a.txt", []string{"bad", "good"}[len(prompts)-1])
	}
	req := f.Request("a", "learn")
	req.Spec.Brief, req.Spec.Attempts = "Make it good.", 3

	if got := f.Run(req); got.Status != lane.Completed || got.Attempts != 2 {
		t.Fatalf("got %s after %d attempts: %+v", got.Status, got.Attempts, got.Reasons)
	}
	if !strings.Contains(prompts[1], "test exited with code 1") || !strings.Contains(prompts[1], "does not hold good") {
		t.Errorf("the second attempt was told %q", prompts[1])
	}
	attempts, err := f.Runner.Store.Attempts(t.Context(), "a")
	if err != nil || len(attempts) != 2 {
		t.Fatalf("got %+v, %v", attempts, err)
	}
	first, second := attempts[0].Verdicts[0], attempts[1].Verdicts[0]
	if r := first.Reasons[0]; r.Step != "test" || r.ExitCode != 1 || r.OnBase != lane.CheckFailed || len(second.Reasons) > 0 {
		t.Errorf("got %+v, then %+v", first.Reasons, second.Reasons)
	}
}
