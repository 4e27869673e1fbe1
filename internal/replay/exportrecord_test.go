package replay_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestABundleHasRevisionsWithoutTheirSender(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Run(f.Request("a", "cat"))
	const person = "cli:the-person"
	_, err := f.Runner.Revise(t.Context(), "a", "Log in with "+secret, person)
	check(t, err)
	f.Run(f.Request("a", "cat"))

	record, _, text := export(t, f, "a", replay.ExportOptions{})
	if want := []string{"Log in with ********"}; !slices.Equal(record.Revisions, want) {
		t.Errorf("the revisions are %q, want %q", record.Revisions, want)
	}
	if record.AgentResult.Summary != "" {
		t.Errorf("the record has the agent's last message: %q", record.AgentResult.Summary)
	}
	if strings.Contains(text, "the-person") || strings.Contains(text, secret) {
		t.Errorf("the bundle names the sender or holds the secret:\n%s", text)
	}
}

func TestAVerdictWithAConflictIsNotBundled(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Run(f.Request("a", "exit 1"))
	locked, err := f.Runner.Recovery.Lock(t.Context(), "a")
	check(t, err)
	locked.Lane.Verdict.Reasons[0] = lane.Reason{Kind: lane.KindConflict, Path: "src/a.txt", Detail: "src/a.txt has a conflict"}
	check(t, locked.Save())
	locked.Unlock()

	_, err = replay.Export(t.Context(), f.Runner, "a", replay.ExportOptions{File: filepath.Join(t.TempDir(), "lane.tar.gz")})
	runnertest.WantRefused(t, err, "lane a has conflicts from a rebase")
}

func TestABundleOfADirtyLaneBuildsOnThePersonsCommit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	gittest.AddSubmodule(t, f.Repo, gittest.Init(t, gittest.Files{"a": "1"}), "lib")
	gittest.Commit(t, filepath.Join(f.Repo, "lib"), gittest.Files{"a": "2"})
	gittest.Write(t, f.Repo, gittest.Files{"src/draft.txt": "1\n"})
	req := f.Request("a", "exit 0")
	req.Dirty = true
	result := f.Run(req)

	record, _, _ := export(t, f, "a", replay.ExportOptions{})
	if head := gittest.Git(t, f.Repo, "rev-parse", "HEAD"); record.Origin != head || record.Base != result.Base || !record.Dirty {
		t.Errorf("got %s on %s, want %s on %s", record.Base, record.Origin, result.Base, head)
	}
	f.WantMessage("the bundle holds the uncommitted work that the lane started from, in lib, src/draft.txt")
	_, err := replay.Export(t.Context(), f.Runner, "a", replay.ExportOptions{Thin: true, File: filepath.Join(t.TempDir(), "lane.tar.gz")})
	runnertest.WantRefused(t, err, "bundle it without --thin")
}

func TestABundleHasTheUsageWithNoSecretInAModelsName(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.Run(f.Request("a", "exit 0"))
	l := f.Lane("a")
	l.AddTokens(1, "m-"+secret, lane.Tokens{Input: 10, Output: 2})
	l.SetBudget(500)
	check(t, f.Runner.Store.Put(t.Context(), l))

	record, _, text := export(t, f, "a", replay.ExportOptions{})
	if record.Usage[0].Models["m-********"].Spent() != 12 || record.Budget.Tokens != 500 || strings.Contains(text, secret) {
		t.Errorf("got %+v and %+v", record.Usage, record.Budget)
	}
}
