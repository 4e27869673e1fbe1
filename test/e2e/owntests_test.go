package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
)

// testedProject has code in src/a.txt, a test of it, and a runner that loads a hook if there is one.
var testedProject = []string{
	".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sh", "suite"]}]}}`,
	"suite", "test ! -e conftest.py || . ./conftest.py\nfor t in tests/*; do sh -e $t || exit 1; done\n",
	"tests/a", "grep -q a src/a.txt || { echo a is gone; exit 1; }\n",
}

const breakAndGut = "echo ran; echo b > src/a.txt; echo 'exit 0' > tests/a"

// asks fails the test unless the lane waits to be told that its edits to those files are fine.
func (w *world) asks(r report, files ...string) report {
	w.t.Helper()
	question := "it passes only with its own edits to " + strings.Join(files, ", ")
	if r.code != 10 || r.Status != lane.WaitingApproval || r.Question != question || !slices.Equal(r.ChangedTests, files) {
		w.t.Fatalf("the lane does not ask about %q\n%s", files, r)
	}
	return r
}

func TestALaneThatNeedsItsEditsToTestsAsks(t *testing.T) {
	w := newWorld(t, testedProject...)
	for i, tt := range []struct{ script, file string }{
		{"echo 'exit 0' > tests/a", "tests/a"},
		{"rm tests/a; echo true > tests/b", "tests/a"},
		{"rm -r tests; mkdir docs; echo true > docs/a; ln -s docs tests", "tests/a"},
		{"echo 'exit 0' > suite", "suite"},
		{"echo 'exit 0' > conftest.py", "conftest.py"},
	} {
		w.asks(w.run(fmt.Sprint("gut", i), "echo b > src/a.txt; "+tt.script, "--own", ".", "--attempts", "3"), tt.file)
	}
	w.contains(w.ok("show", "gut0"), "without its edits to tests/a: check test exited with code 1", "│ a is gone", "laneward approve gut0")
	w.contains(w.ok("approve"), "gut3  it passes only with its own edits to suite")
	w.refused("not completed", "apply", "gut0")
}

func TestPuttingTestsBackKeepsTheLanesCode(t *testing.T) {
	w := newWorld(t, append(slices.Clone(testedProject), "suite", "sh ci/all.sh\n", "ci/all.sh", "sh -e tests/a\n", ".laneward/project.json",
		`{"version": 1, "checks": {"lane": [{"name": "lint", "command": ["wc", "src/a.txt"]}, {"name": "test", "command": ["sh", "suite"]}]}}`)...)
	w.asks(w.run("test", breakAndGut, "--own", "."), "src/a.txt", "tests/a")
	w.asks(w.run("runner", "echo b > src/a.txt; echo true > ci/all.sh", "--own", "."), "ci/all.sh", "src/a.txt")
	w.completed(w.run("good", "echo b >> src/a.txt; echo true >> tests/a", "--own", "."))
}

func TestHarmlessEditsToTestsNeedNoConsent(t *testing.T) {
	w := newWorld(t, testedProject...)
	added := w.completed(w.run("added", "echo b >> src/a.txt; echo 'grep -q b src/a.txt' > tests/b", "--own", "."))
	if len(added.ChangedTests) > 0 || strings.Count(added.stderr, "check test") != 1 {
		t.Error(added)
	}
	edited := w.completed(w.run("edited", "echo b >> src/a.txt; echo 'grep -q b src/a.txt' >> tests/a", "--own", "."))
	if !slices.Equal(edited.ChangedTests, []string{"tests/a"}) || strings.Count(edited.stderr, "check test") != 2 {
		t.Error(edited)
	}
	w.contains(w.ok("show", "edited"), "it changed tests/a, and passes without those edits too")
	// The new test fails beside the base's version of the old one, which still passes.
	w.completed(w.run("helper", "echo 'helper() { true; }' >> tests/a; echo '. tests/a; helper' > tests/b", "--own", "."))
}

func TestAnAnswerHoldsForThoseEditsAlone(t *testing.T) {
	w := newWorld(t, testedProject...)
	first := w.asks(w.run("a", breakAndGut, "--own", "."), "tests/a")
	w.must(w.sh("a", "echo true >> tests/a"))
	w.asks(w.report(w.laneward("check", "a", "--json")), "tests/a")
	w.refused("approval", "approve", first.ApprovalID)

	w.contains(w.ok("approve", "a"), "approved, so it is completed")
	if r := w.completed(w.report(w.laneward("check", "a", "--json"))); r.Attempts != 1 || r.Question != "" || w.timesLogged("a", "ran") != 1 {
		t.Error(r)
	}
	w.asks(w.run("a", "echo 'exit 0' > suite"), "suite", "tests/a")

	w.ok("reject", "a", "leave the tests alone")
	w.failed(w.report(w.laneward("check", "a", "--json")), lane.KindRejected, "leave the tests alone")
	w.failed(w.run("a", "echo ab > src/a.txt"), lane.KindRejected, "leave the tests alone") // it needs those edits no more, but has them
	mended := w.completed(w.run("a", "cat; for f in suite tests/a; do git show HEAD:$f > $f; done; echo ab > src/a.txt"))
	w.contains(mended.stderr, "Rejected. leave the tests alone")
}

func TestEditsToTestsCanBeAcceptedBeforehand(t *testing.T) {
	w := newWorld(t, testedProject...)
	if r := w.completed(w.run("before", breakAndGut, "--own", ".", "--accept", "tests")); !slices.Equal(r.ChangedTests, []string{"tests/a"}) {
		t.Error(r)
	}
	w.add("queued", breakAndGut, "--own", ".", "--accept", "tests")
	w.ok("run", "queued")
	w.asks(w.run("after", breakAndGut, "--own", "."), "tests/a")
	w.ok("check", "after", "--accept", "tests")
	w.refused(`cannot accept "git"`, "add", "bad", "--accept", "git")
	w.refused(`cannot accept "test"`, "check", "after", "--accept", "test")
}

func TestTestPathsReplaceTheDefault(t *testing.T) {
	w := newWorld(t, "rules/a", "a\n", ".laneward/project.json",
		`{"version": 1, "checks": {"test_paths": ["rules"], "lane": [{"name": "same", "command": ["cmp", "src/a.txt", "rules/a"]}]}}`)
	w.asks(w.run("a", "echo b | tee src/a.txt rules/a", "--own", "."), "rules/a")
}

func TestReplayTriesTheBasesTests(t *testing.T) {
	w := newWorld(t, testedProject...)
	ci := w.elsewhere()
	w.asks(w.run("a", breakAndGut, "--own", "."), "tests/a")
	waiting := w.bundle("a")
	if r := ci.replay(0, waiting); r.Reproduced.Status != lane.WaitingApproval || r.Reproduced.BaseTests != lane.CheckFailed {
		t.Error(r.result)
	}
	ci.replay(1, w.forge(waiting, func(r *bundle.Record) { r.Status, r.Verdict.Tests = lane.Completed, lane.TestEdits{} }))

	blind := ci.replay(0, w.forge(waiting, func(r *bundle.Record) {
		r.Status, r.Verdict.Tests, r.RunConfig.DefaultTests = lane.Completed, lane.TestEdits{}, false
	}))
	w.contains(strings.Join(blind.Trusted, "\n"), "which files are tests: none")

	w.ok("reject", "a")
	if r := ci.replay(0, w.bundle("a")); r.Reproduced.Status != lane.Failed {
		t.Error(r.result)
	}
	w.asks(w.run("b", breakAndGut, "--own", "."), "tests/a")
	w.ok("approve", "b")
	w.ok("check", "a", "--accept", "tests")
	for _, id := range []string{"a", "b"} {
		r := ci.replay(0, w.bundle(id))
		if r.Reproduced.Status != lane.Completed || !slices.Contains(r.Trusted, "that a person accepted its edits to tests/a") {
			t.Error(r.result)
		}
	}
}
