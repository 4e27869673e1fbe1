package integrate_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// want compares values as they print.
func want(t *testing.T, what string, got any, wanted string) {
	t.Helper()
	if fmt.Sprint(got) != wanted {
		t.Errorf("%s: got %v, want %s", what, got, wanted)
	}
}

// A project has one check, "link": each "call:NAME" in a file of src needs a "func:NAME" in one,
// and each "env:NAME" needs that variable to be 1.
type project struct {
	*runnertest.Fixture
	t *testing.T
	// onCheck, if set, is called at the start of each run of the check.
	onCheck func(*containertest.Call)
	// silent keeps the check from saying why it fails.
	silent bool
	// flakyRuns are the runs of each integration, from 1, that fail whatever the tree has.
	flakyRuns []int
	// runs counts the runs of the check in the last integration.
	runs int
}

func newProject(t *testing.T) *project {
	t.Parallel()
	p := &project{t: t, Fixture: runnertest.New(t, gittest.Files{
		"src/lib":          "func:greet\n",
		config.ProjectFile: `{"checks": {"lane": [{"name": "link", "command": ["link"]}]}}`,
	})}
	p.Runtime.Programs["link"] = p.link
	return p
}

func (p *project) link(call *containertest.Call, _ []string) int {
	p.runs++
	if p.onCheck != nil {
		p.onCheck(call)
	}
	if slices.Contains(p.flakyRuns, p.runs) {
		fmt.Fprintln(call.Stdout, "timed out")
		return 1
	}
	names, _ := filepath.Glob(filepath.Join(call.Worktree().Source, "src", "*"))
	var words []string
	for _, name := range names {
		text, _ := os.ReadFile(name)
		words = append(words, strings.Fields(string(text))...)
	}
	for _, word := range words {
		if name, reads := strings.CutPrefix(word, "env:"); reads && !slices.Contains(call.Env, name+"=1") {
			return 1
		}
		if name, calls := strings.CutPrefix(word, "call:"); calls && !slices.Contains(words, "func:"+name) {
			if !p.silent {
				fmt.Fprintln(call.Stdout, "undefined:", name)
			}
			return 1
		}
	}
	return 0
}

// lane runs a lane that writes text to one file of src, and expects it to complete.
func (p *project) lane(id, file, text string, amend ...func(*runner.Request)) *report.Lane {
	p.t.Helper()
	req := p.Request(id, "write src/"+file+" "+text)
	for _, change := range amend {
		change(&req)
	}
	result := p.Run(req)
	if result.Status != lane.Completed {
		p.t.Fatalf("lane %s is %s: %v", id, result.Status, result.Reasons)
	}
	return result
}

func after(ids ...string) func(*runner.Request) {
	return func(req *runner.Request) { req.Spec.After = ids }
}

// edit changes a lane's worktree, and judges it again.
func (p *project) edit(l *report.Lane, files gittest.Files) {
	p.t.Helper()
	gittest.Write(p.t, l.Worktree, files)
	_, err := p.Runner.Check(p.t.Context(), l.ID, nil, nil)
	check(p.t, err)
}

// try integrates the lanes among args, which may also hold "--apply".
func (p *project) try(args ...string) (*report.Integration, error) {
	p.runs = 0
	ids := slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return arg == "--apply" })
	return p.Runner.Integrate(p.t.Context(), runner.IntegrateRequest{Dir: p.Repo, Lanes: ids, Apply: len(ids) < len(args), Progress: p.Runner.Progress})
}

// integrate is try for an integration that must end with that status, and leave no lane of its own.
func (p *project) integrate(status lane.CheckStatus, args ...string) *report.Integration {
	p.t.Helper()
	result, err := p.try(args...)
	check(p.t, err)
	if result.Status != status || result.CheckRuns != p.runs {
		p.t.Fatalf("want %s; after %d runs, got %+v\n%s", status, p.runs, result, p.Messages())
	}
	want(p.t, "temporary branches", gittest.Git(p.t, p.Repo, "branch", "--list", "lane/integrate-*"), "")
	return result
}

func (p *project) apply(id string) *report.AppliedLane {
	p.t.Helper()
	applied, _, err := p.Runner.Apply(p.t.Context(), id, p.Repo, false)
	check(p.t, err)
	return applied
}

func (p *project) commit(files gittest.Files) {
	p.t.Helper()
	gittest.Commit(p.t, p.Repo, files)
}

// sources returns the checkout's files in src, as "name=text" in order.
func (p *project) sources() (all []string) {
	for name, text := range gittest.Read(p.t, filepath.Join(p.Repo, "src")) {
		all = append(all, name+"="+strings.TrimSpace(text))
	}
	slices.Sort(all)
	return all
}

func clashes(r *report.Integration) string {
	var all []string
	for _, clash := range r.Clashes {
		all = append(all, clash.ID+" "+clash.Detail)
	}
	return strings.Join(all, "; ")
}
