package runner_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/store"
)

const question = "APPROVAL REQUIRED: may I?"

func TestAnApprovedLaneGoesOnWithTheAnswer(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	var prompt []byte
	f.Runtime.Programs["ask"] = func(call *containertest.Call, _ []string) int {
		prompt, _ = io.ReadAll(call.Stdin)
		if bytes.Contains(prompt, []byte("APPROVAL DECISION")) {
			return 0
		}
		return call.Run("echo", question)
	}
	req := f.Request("a", "ask")
	req.Spec.Brief = "Ask first."
	waiting := f.Run(req)
	wantStatus(t, waiting, lane.WaitingApproval)

	decision, err := f.Runner.Decide(t.Context(), waiting.ApprovalID, true, "  Use the blue one.\n", "cli")
	check(t, err)
	if decision.Status != lane.Pending || decision.Question != question || decision.Answer != "Use the blue one." {
		t.Errorf("got %+v", decision)
	}
	got, err := f.Runner.RunQueued(t.Context(), "a", false)
	check(t, err)
	if got.Status != lane.Completed || !bytes.Contains(prompt, []byte("Use the blue one.")) {
		t.Errorf("it is %s after the prompt %q", got.Status, prompt)
	}
}

func TestAWaitingLaneTakesOneAnswerAndNothingElse(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	approval := f.Run(f.Request("a", "echo "+question)).ApprovalID

	_, err := tryRun(t, f, runner.Request{ID: "a"})
	runnertest.WantRefused(t, err, "lane a waits for an answer")
	runnertest.WantRefused(t, f.Runner.Retry(t.Context(), "a"), "lane a waits for an answer")
	for _, answer := range []string{"\xff", strings.Repeat("x", 64<<10+1)} {
		_, err := f.Runner.Decide(t.Context(), "a", true, answer, "cli")
		runnertest.WantRefused(t, err, "UTF-8 text of at most 64 KiB")
	}
	for _, id := range []string{"a:00000000", "unknown"} {
		if _, err := f.Runner.Decide(t.Context(), id, true, "", "cli"); !errors.Is(err, store.ErrNotFound) {
			t.Errorf("%s: got %v", id, err)
		}
	}

	_, err = f.Runner.Decide(t.Context(), "a", false, "no", "cli")
	check(t, err)
	for _, id := range []string{"a", approval} {
		if _, err := f.Runner.Decide(t.Context(), id, true, "", "cli"); !errors.Is(err, lane.ErrNotWaiting) {
			t.Errorf("a second answer to %s: %v", id, err)
		}
	}
	if l := f.Lane("a"); l.Status != lane.Failed || len(l.Decisions) != 1 || l.Verdict.Reasons[0].Detail != "rejected by cli: no" {
		t.Errorf("got %+v", l)
	}
}

func TestALateAnswerIsNotTakenForTheNextQuestion(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	first := f.Run(f.Request("a", "echo "+question)).ApprovalID
	_, err := f.Runner.Decide(t.Context(), first, true, "", "cli")
	check(t, err)
	wantStatus(t, f.Run(runner.Request{ID: "a"}), lane.WaitingApproval)

	if _, err := f.Runner.Decide(t.Context(), first, true, "", "cli"); !errors.Is(err, lane.ErrNotWaiting) {
		t.Errorf("got %v", err)
	}
}

func TestRetryQueuesAFailedLaneAndKeepsACompletedOne(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, unchecked)
	f.Run(f.Request("a", "exit 1"))
	runnertest.WantRefused(t, f.Runner.Retry(t.Context(), "a", lane.AcceptGit), `cannot accept "git"`)
	check(t, f.Runner.Retry(t.Context(), "a", lane.AcceptTests))
	l := f.Lane("a")
	if l.Status != lane.Pending || l.Failures != 0 || len(l.LastFailure) != 1 || !slices.Contains(l.Spec.Accept, lane.AcceptTests) {
		t.Errorf("got %+v", l)
	}

	wantStatus(t, f.Run(f.Request("a", "exit 0")), lane.Completed)
	runnertest.WantRefused(t, f.Runner.Retry(t.Context(), "a"), "a retry would erase its verdict")
}
