package integrate_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/prereq"
)

const passed, failed = lane.CheckPassed, lane.CheckFailed

func TestARenameAndACallAmongTenLanes(t *testing.T) {
	prereq.Slow(t)
	p := newProject(t)
	for i := range 10 {
		switch id := fmt.Sprint("l", i); i {
		case 3:
			p.lane("rename", "lib", "func:hello")
		case 8:
			p.lane("caller", "main", "call:greet")
		default:
			p.lane(id, id, "text")
		}
	}
	// With no clue in the output, the runs give out, and the command that is offered goes on from there.
	p.silent = true
	result := p.integrate(failed)
	for inQuestion := 9; !result.Clashes[0].Exact; {
		clash := result.Clashes[0]
		_, ids, offered := strings.Cut(clash.Fix, "to tell which: laneward integrate ")
		if result.CheckRuns > 6 || !offered || len(clash.With) >= inQuestion {
			t.Fatalf("with %d lanes in question, got %+v", inQuestion, result)
		}
		want(t, "to tell which", strings.Join(clash.ToTellWhich, " "), ids)
		inQuestion = len(clash.With)
		result = p.integrate(failed, strings.Fields(ids)...)
	}
	want(t, "narrowed", clashes(result), "caller fails together with rename")

	p.silent = false
	result = p.integrate(failed, "--apply")
	want(t, "clashes", clashes(result), "caller fails together with rename")
	want(t, "output", result.Clashes[0].Reasons[0].Output, "undefined: greet")
	want(t, "checkout", p.sources(), "[lib=func:greet]")
	if result.CheckRuns > 6 || len(result.Passing) != 9 || result.Applied {
		t.Errorf("got %+v", result)
	}
	log, err := os.ReadFile(result.Log)
	check(t, err)
	want(t, "runs in the log", strings.Count(string(log), "=== run "), fmt.Sprint(result.CheckRuns))

	taken := p.integrate(passed, append(result.Passing, "--apply")...)
	if taken.CheckRuns != 0 || !taken.Applied || len(taken.Differences) > 0 || taken.Checks[0].Status != passed {
		t.Errorf("got %+v", taken)
	}
	gittest.Git(t, p.Repo, "add", "-A")
	want(t, "the checkout's tree", gittest.Git(t, p.Repo, "write-tree"), result.Tree)

	// What is applied counts, committed or not.
	want(t, "uncommitted", clashes(p.integrate(failed)), "caller fails together with rename")
	p.commit(nil)
	result = p.integrate(failed)
	want(t, "committed", clashes(result), "caller fails on HEAD")
	want(t, "lanes", result.Lanes, "[caller]")
}

func TestAPassIsRememberedForOneTreeAndItsSettings(t *testing.T) {
	prereq.Slow(t)
	p := newProject(t)
	p.lane("a", "a", "one")
	b := p.lane("b", "b", "two")
	want(t, "first", p.integrate(passed).CheckRuns, "1")
	want(t, "again", p.integrate(passed, "b", "a", "b").CheckRuns, "0")
	p.edit(b, gittest.Files{"src/b": "three\n"})
	want(t, "another tree", p.integrate(passed).CheckRuns, "1")
	gittest.Write(t, p.Repo, gittest.Files{config.ProjectFile: `{"checks": {"lane": [{"name": "link", "command": ["link", "-v"]}]}}`})
	want(t, "other settings", p.integrate(passed).CheckRuns, "1")
	gittest.Write(t, p.Repo, gittest.Files{".env": "MODE=test\n"})
	want(t, "another .env", p.integrate(passed).CheckRuns, "1")
	want(t, "the same .env", p.integrate(passed).CheckRuns, "0")
}

func TestOnlyALanesOwnChangeIsMerged(t *testing.T) {
	p := newProject(t)
	p.lane("old", "old", "one")
	gittest.Git(t, p.Repo, "switch", "-qc", "side")
	p.commit(gittest.Files{"src/side": "not wanted\n"})
	p.lane("aside", "aside", "two")
	gittest.Git(t, p.Repo, "switch", "-q", "main")
	p.commit(gittest.Files{"src/lib": "func:newer\n"})
	gittest.Write(t, p.Repo, gittest.Files{"src/draft": "not wanted\n"})
	p.lane("dirty", "dirty", "three", func(req *runner.Request) { req.Dirty = true })
	gittest.Write(t, p.Repo, gittest.Files{"src/draft": gittest.Gone})

	p.integrate(passed, "--apply")
	want(t, "checkout", p.sources(), "[aside=two dirty=three lib=func:newer old=one]")
}

func TestPlaceholdersNeverReachTheCheckout(t *testing.T) {
	p := newProject(t)
	p.commit(gittest.Files{"src/.env": "API_TOKEN=\n"})
	const secret = "API_TOKEN=a-made-up-value-0123456789\n"
	gittest.Write(t, p.Repo, gittest.Files{"src/.env": secret})
	p.Run(p.Request("a", "write src/.env API_TOKEN=edited", "write src/a one"))
	result := p.integrate(passed, "--apply")
	want(t, "checkout", p.sources(), "[.env="+strings.TrimSpace(secret)+" a=one lib=func:greet]")
	want(t, "differences", result.Differences, "[]")
	p.WantMessage("left out of lane a, which had only placeholders or a copy there: src/.env")
}

func TestLanesAreMergedAfterThoseThatTheyStartedFrom(t *testing.T) {
	prereq.Slow(t)
	p := newProject(t)
	first := p.lane("first", "new", "one")
	p.lane("second", "new", "two", after("first"))
	p.lane("third", "new", "three", after("second"))
	_, err := p.try("third")
	runnertest.WantRefused(t, err, "laneward integrate first second third")
	want(t, "order", p.integrate(passed, "third", "first", "second").Lanes, "[first second third]")

	gittest.Write(t, first.Worktree, gittest.Files{"src/new": "edited\n"})
	result := p.integrate(passed)
	want(t, "lanes after a stale one", fmt.Sprint(result.Lanes, len(result.Skipped), result.NothingChecked), "[] 3 true")
	gittest.Write(t, first.Worktree, gittest.Files{"src/new": "one\n"})

	// The first is in the checkout and the second will be in HEAD, so neither has to be named.
	p.apply("first")
	want(t, "in the checkout", p.integrate(passed, "second", "--apply").InCheckout, "[first]")
	p.commit(nil)
	p.integrate(passed, "third", "--apply")
	want(t, "checkout", p.sources(), "[lib=func:greet new=three]")
}

func TestConflictsTakeNoRun(t *testing.T) {
	prereq.Slow(t)
	p := newProject(t)
	p.lane("late", "lib", "func:late")
	p.lane("a", "same", "one")
	p.lane("other", "other", "text")
	p.lane("b", "same", "two")
	p.lane("c", "c", "three", after("b"))
	p.commit(gittest.Files{"src/lib": "func:newer\n"})

	want(t, "runs", p.integrate(failed, "late").CheckRuns, "0")
	result := p.integrate(failed)
	want(t, "clashes", clashes(result), "late conflicts with HEAD in src/lib; b conflicts with a in src/same; c was left out, since it comes after b")
	want(t, "the rest", fmt.Sprint(result.Passing, result.CheckRuns), "[a other] 1")
}

func TestLanesThatCannotTakePart(t *testing.T) {
	prereq.Slow(t)
	p := newProject(t)
	p.lane("taken", "taken", "text")
	p.apply("taken")
	p.commit(nil)
	p.Run(p.Request("failed", "write src/f call:nothing"))
	p.Run(p.Request("empty", "exit 0"))
	p.Add(p.Request("pending", "exit 0"))
	gittest.Write(t, p.lane("stale", "s", "judged").Worktree, gittest.Files{"src/s": "edited\n"})
	check(t, os.RemoveAll(p.lane("damaged", "d", "text").Worktree))
	elsewhere := p.Request("elsewhere", "write src/e text")
	elsewhere.Dir = gittest.Init(t, gittest.Files{"src/a": ""})
	p.Run(elsewhere)
	p.lane("good", "good", "text")

	for id, why := range map[string]string{
		"failed": "is failed, not completed", "pending": "is pending, not completed", "stale": "is stale", "elsewhere": "belongs to", "none": "none",
	} {
		_, err := p.try("good", id, "--apply")
		runnertest.WantRefused(t, err, why)
	}
	want(t, "named", p.integrate(passed, "taken", "empty", "good").Skipped, "[{taken its change is already applied} {empty it changed nothing}]")
	result := p.integrate(passed)
	want(t, "all", fmt.Sprint(result.Lanes, len(result.Skipped)), "[good] 2")
}

func TestNoLaneIsBlamedForAFailingHead(t *testing.T) {
	p := newProject(t)
	p.lane("a", "a", "one")
	p.commit(gittest.Files{"src/main": "call:missing\n"})
	result := p.integrate(failed, "--apply")
	if !result.BaseFails || len(result.Clashes)+len(result.Passing) > 0 || result.Reasons[0].Output != "undefined: missing" {
		t.Errorf("got %+v", result)
	}
	p.lane("mend", "mend", "func:missing")
	want(t, "with a lane that mends it", p.integrate(passed).CheckRuns, "1")
}

func TestWithNoChecksLanesAreOnlyMerged(t *testing.T) {
	p := newProject(t)
	p.lane("a", "a", "one")
	p.commit(gittest.Files{config.ProjectFile: gittest.Gone})
	result := p.integrate(passed, "--apply")
	want(t, "result", fmt.Sprint(result.NothingChecked, result.CheckRuns, result.Applied), "true 0 true")
	p.WantMessage("the settings no longer have what lane a had")
}
