package integrate_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/prereq"
)

func TestPlainApplySaysWhenItsResultWasNotJudged(t *testing.T) {
	p := newProject(t)
	p.lane("rename", "lib", "func:hello")
	p.lane("caller", "main", "call:greet")
	if first := p.apply("rename"); !first.IsJudgedTree || first.Warning != "" {
		t.Errorf("got %+v", first)
	}
	second := p.apply("caller")
	if second.IsJudgedTree || !strings.Contains(second.Warning, "laneward integrate") {
		t.Errorf("got %+v", second)
	}
	want(t, "differences", second.Differences, "[src/lib]")
	want(t, "integrate then finds", clashes(p.integrate(failed)), "caller fails together with rename")
}

func TestUncommittedEditsAreKeptAndNamed(t *testing.T) {
	p := newProject(t)
	p.lane("a", "a", "one")
	p.lane("b", "lib", "func:hello")
	gittest.Write(t, p.Repo, gittest.Files{"src/lib": "func:mine\n", "notes": "mine\n"})

	result := p.integrate(failed, "--apply")
	if !strings.Contains(result.Problem, "src/lib was changed both") || result.Applied {
		t.Errorf("got %+v", result)
	}
	want(t, "all or none", p.sources(), "[lib=func:mine]")
	want(t, "before", p.integrate(passed, "a").Differences, "[notes src/lib]")
	want(t, "after", p.integrate(passed, "a", "--apply").Differences, "[notes src/lib]")
	want(t, "checkout", p.sources(), "[a=one lib=func:mine]")
}

func TestARevisedLaneReplacesWhatWasApplied(t *testing.T) {
	prereq.Slow(t)
	for _, way := range []string{"apply", "integrate", "commit, apply", "commit, integrate"} {
		t.Run(way, func(t *testing.T) {
			p := newProject(t)
			a := p.Run(p.Request("a", "write src/lib func:one", "write src/new one", "write src/extra one"))
			p.integrate(passed, "--apply")
			if strings.HasPrefix(way, "commit") {
				p.commit(nil)
			}
			p.edit(a, gittest.Files{"src/lib": "func:two\n", "src/new": "two\n", "src/extra": gittest.Gone})
			if strings.HasSuffix(way, "apply") {
				want(t, "is the judged tree", p.apply("a").IsJudgedTree, "true")
			} else {
				want(t, "differences", p.integrate(passed, "--apply").Differences, "[]")
			}
			want(t, "checkout", p.sources(), "[lib=func:two new=two]")
		})
	}
}

func TestALaneWithARemovedLanesIDReplacesNothing(t *testing.T) {
	p := newProject(t)
	base := p.lane("a", "one", "text").Base
	p.apply("a")
	p.commit(nil)
	_, err := p.Runner.Remove(t.Context(), "a", false)
	check(t, err)
	p.lane("a", "two", "text", func(req *runner.Request) { req.Base = base })
	p.apply("a")
	want(t, "checkout", p.sources(), "[lib=func:greet one=text two=text]")
}

func TestNothingIsAppliedAfterAChangeDuringTheChecks(t *testing.T) {
	for problem, change := range map[string]func(p *project, worktree string){
		"HEAD moved": func(p *project, _ string) { p.commit(gittest.Files{"other": "text"}) },
		"is stale":   func(p *project, worktree string) { gittest.Write(p.t, worktree, gittest.Files{"src/a": "edited\n"}) },
		"was removed": func(p *project, _ string) {
			if _, err := p.Runner.Remove(p.t.Context(), "a", true); err != nil {
				p.t.Error(err)
			}
		},
	} {
		t.Run(problem, func(t *testing.T) {
			p := newProject(t)
			a := p.lane("a", "a", "one")
			p.onCheck = func(*containertest.Call) { change(p, a.Worktree) }
			if result := p.integrate(failed, "--apply"); !strings.Contains(result.Problem, problem) {
				t.Errorf("got %+v", result)
			}
			want(t, "checkout", p.sources(), "[lib=func:greet]")
		})
	}
}

func TestAnInterruptLeavesNothing(t *testing.T) {
	p := newProject(t)
	p.lane("a", "a", "one")
	interrupt := errors.New("interrupted")
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	p.onCheck = func(call *containertest.Call) {
		cancel(interrupt)
		call.Run("hang")
	}
	_, err := p.Runner.Integrate(ctx, runner.IntegrateRequest{Dir: p.Repo, Apply: true, Progress: p.Runner.Progress})
	if !errors.Is(err, interrupt) {
		t.Errorf("got %v", err)
	}
	want(t, "what is left", fmt.Sprint(p.sources(), gittest.Git(t, p.Repo, "branch", "--list", "lane/integrate-*")), "[lib=func:greet]")
	p.onCheck = nil
	want(t, "runs afterwards", p.integrate(passed).CheckRuns, "1")
}

func TestARebasedLaneReplacesWhatWasApplied(t *testing.T) {
	p := newProject(t)
	a := p.lane("a", "lib", "func:one")
	p.commit(gittest.Files{"src/later": "text\n"})
	p.apply("a")
	_, _, err := p.Runner.Rebase(t.Context(), "a", "")
	check(t, err)
	p.edit(a, gittest.Files{"src/lib": "func:two\n"})
	p.integrate(passed, "--apply")
	want(t, "checkout", p.sources(), "[later=text lib=func:two]")
}

func TestNothingIsAppliedAfterAnAppliedLaneIsThrownAway(t *testing.T) {
	p := newProject(t)
	p.lane("callee", "callee", "func:new")
	p.lane("caller", "caller", "call:new", after("callee"))
	p.apply("callee")
	p.onCheck = func(*containertest.Call) { gittest.Write(t, p.Repo, gittest.Files{"src/callee": gittest.Gone}) }
	if result := p.integrate(failed, "--apply"); !strings.Contains(result.Problem, "callee was taken out") {
		t.Errorf("got %+v", result)
	}
	want(t, "checkout", p.sources(), "[lib=func:greet]")
}

func TestARevisionThatTakesEverythingBackIsApplied(t *testing.T) {
	p := newProject(t)
	a := p.lane("a", "a", "one")
	p.apply("a")
	p.edit(a, gittest.Files{"src/a": gittest.Gone})
	p.integrate(passed, "--apply")
	want(t, "checkout", p.sources(), "[lib=func:greet]")
	want(t, "lanes afterwards", p.integrate(passed).Lanes, "[]")
}

func TestADirtyLaneTakesBackUncommittedWork(t *testing.T) {
	p := newProject(t)
	gittest.Write(t, p.Repo, gittest.Files{"src/lib": "func:greet debug\n", "src/scratch": "mine\n", "src/draft": "mine\n"})
	tidy := p.lane("tidy", "lib", "func:greet", func(req *runner.Request) { req.Dirty = true })
	p.edit(tidy, gittest.Files{"src/scratch": gittest.Gone, "src/new": "one\n"})
	want(t, "differences", p.integrate(passed, "--apply").Differences, "[src/draft]")
	want(t, "checkout", p.sources(), "[draft=mine lib=func:greet new=one]")
}
