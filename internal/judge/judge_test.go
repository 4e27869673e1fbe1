package judge_test

import (
	"context"
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// A bench is a Judge on a repository of its own, with no lane, store or runner. It owns src.
type bench struct {
	*judge.Judge
	t       *testing.T
	runtime *containertest.Runtime
	// trees has the tree of each copy that was started, in order.
	trees []string
}

var quiet = progress.Reporter{Step: func(_, _ string) {}, Warn: func(_, _ string) {}, Output: io.Discard}

// newBench runs the test in parallel, on a base that holds files.
func newBench(t *testing.T, files gittest.Files, checks ...lane.CheckConfig) *bench {
	t.Helper()
	return newBenchOn(t, gittest.Init(t, files), checks...)
}

// newBenchOn is newBench for the last commit of a checkout.
func newBenchOn(t *testing.T, checkout string, checks ...lane.CheckConfig) *bench {
	t.Helper()
	t.Parallel()
	repo, err := gitrepo.Find(t.Context(), checkout)
	must(t, err)
	dir := gittest.TempDir(t)
	w := &worktree.Worktree{
		Repo: repo, Base: gittest.Git(t, repo.Root, "rev-parse", "HEAD"), Branch: "judged",
		Dir: filepath.Join(dir, "judged"), Cache: filepath.Join(dir, "cache"),
	}
	must(t, w.Create(t.Context(), nil))
	output, err := logs.Paths{Dir: dir, Lane: "judged"}.Open()
	must(t, err)
	t.Cleanup(output.Close)

	b := &bench{t: t, runtime: containertest.New(t)}
	host := &container.Host{Runtime: b.runtime, Dirs: home.At(dir), Progress: quiet}
	template := container.Template{Image: &engine.Image{}, Limits: sandbox.Limits{Memory: 1 << 30}}
	b.Judge = &judge.Judge{
		Rules: judge.Rules{Owned: ownership.Owned{"src"}, Checks: checks}, Git: w, Say: quiet.For(""),
		BaseResultsFile: func(context.Context) (string, error) { return filepath.Join(dir, "on-base", "results.json"), nil },
		StartCopy: func(ctx context.Context, tree string) (*container.Container, error) {
			b.trees = append(b.trees, tree)
			fresh := t.TempDir()
			if err := w.Export(ctx, tree, fresh); err != nil {
				return nil, err
			}
			return host.Start(ctx, container.Spec{
				Template: template, Dir: fresh, Home: filepath.Join(fresh, "home"), Logs: output,
				Mounts: []sandbox.Mount{{Source: filepath.Join(fresh, "work"), Target: layout.Worktree, Writable: true}},
			})
		},
	}
	return b
}

// treeWith returns a tree of the base with change made. It is in no worktree of the judge's.
func (b *bench) treeWith(change gittest.Files) string {
	root := b.Git.Repo.Root
	gittest.Git(b.t, root, "reset", "--hard", b.Git.Base)
	gittest.Write(b.t, root, change)
	gittest.Git(b.t, root, "add", "--all")
	return gittest.Git(b.t, root, "write-tree")
}

func (b *bench) tryJudge(change gittest.Files) (*lane.Verdict, error) {
	v, _, err := b.Tree(b.t.Context(), b.treeWith(change), slices.Sorted(maps.Keys(change)))
	return v, err
}

// judge gives the verdict on the base with change made.
func (b *bench) judge(change gittest.Files) *lane.Verdict {
	b.t.Helper()
	v, err := b.tryJudge(change)
	must(b.t, err)
	return v
}

// runsOnBase counts the copies of the base that were started.
func (b *bench) runsOnBase() (count int) {
	for _, tree := range b.trees {
		if tree == b.Git.Base {
			count++
		}
	}
	return count
}

// check declares a check that runs the lines of script; see containertest for the commands.
func check(name string, script ...string) lane.CheckConfig {
	return lane.CheckConfig{Name: name, Command: append([]string{"do"}, script...), Timeout: time.Minute}
}

var (
	oldFile  = gittest.Files{"src/a.txt": "old\n"}
	goodFile = gittest.Files{"src/a.txt": "good\n"}
	badFile  = gittest.Files{"src/a.txt": "bad\n"}
	// isGood fails on oldFile, and isOld passes.
	isGood = check("good", "grep good src/a.txt")
	isOld  = check("old", "grep old src/a.txt")
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantChecks compares each check with a string such as "test failed", or "test failed, passed on the base".
func wantChecks(t *testing.T, checks []lane.Check, want ...string) {
	t.Helper()
	var got []string
	for _, c := range checks {
		text := c.Name + " " + string(c.Status)
		if c.OnBase != "" {
			text += ", " + string(c.OnBase) + " on the base"
		}
		got = append(got, text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the checks are %q, want %q", got, want)
	}
}

func wantReasons(t *testing.T, got []lane.Reason, want ...lane.Reason) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the reasons are\n%+v, want\n%+v", got, want)
	}
}

func TestABareTreeIsJudgedOnACopyOfThatTree(t *testing.T) {
	b := newBench(t, oldFile, isGood)
	announced := 0
	b.BeforeChecks = func() error {
		announced++
		return nil
	}

	v := b.judge(goodFile)
	wantReasons(t, v.Reasons)
	wantChecks(t, v.Checks, "good passed")
	if !slices.Equal(b.trees, []string{v.Tree}) || announced != 1 {
		t.Errorf("it judged %s on copies of %q, and announced that %d times", v.Tree, b.trees, announced)
	}
	if got := gittest.Read(t, b.Git.Path()); !maps.Equal(got, oldFile) {
		t.Errorf("the worktree holds %q", got)
	}
}

func TestWithNoChecksNoContainerStarts(t *testing.T) {
	b := newBench(t, oldFile)
	b.Rules.Setup = [][]string{{"exit", "1"}}

	v := b.judge(goodFile)
	wantReasons(t, v.Reasons)
	if !v.NothingChecked() || len(b.trees) != 0 {
		t.Errorf("checks %+v, copies %q", v.Checks, b.trees)
	}
}

func TestUnfinishedWorkIsNotCheckedButItsPathsAre(t *testing.T) {
	b := newBench(t, oldFile, isGood)
	gaveUp := lane.Reason{Kind: lane.KindAgent, Detail: "the agent exited with code 1"}
	for _, agent := range []lane.AgentResult{{Question: "May I?"}, {Reasons: []lane.Reason{gaveUp}}} {
		b.Rules.Agent = agent
		v := b.judge(gittest.Files{"other.txt": "x"})
		wantReasons(t, v.Reasons, append(agent.Reasons, lane.UnownedPath("other.txt"))...)
		wantChecks(t, v.Checks, "good skipped")
	}
	if len(b.trees) != 0 {
		t.Errorf("it started copies of %q", b.trees)
	}
}

func TestWorkThatBrokeARuleIsStillChecked(t *testing.T) {
	b := newBench(t, oldFile, isGood)
	pushed := lane.Reason{Kind: lane.KindGit, Detail: "the agent tried git push"}
	b.Rules.Agent.Reasons = []lane.Reason{pushed}

	v := b.judge(gittest.Files{"src/a.txt": "good\n", "other.txt": "x"})
	wantReasons(t, v.Reasons, pushed, lane.UnownedPath("other.txt"))
	wantChecks(t, v.Checks, "good passed")
}

func TestAWorktreeIsJudgedByItsFilesWithoutTheIgnoredOnes(t *testing.T) {
	b := newBench(t, gittest.Files{"src/a.txt": "old\n", ".gitignore": "*.cache\n"}, isGood, check("cached", "grep x src/a.cache"))
	gittest.Write(t, b.Git.Path(), gittest.Files{"src/a.txt": "good\nand more\n", "src/a.cache": "x"})

	v, _, err := b.Worktree(t.Context())
	must(t, err)
	wantChecks(t, v.Checks, "good passed", "cached failed, failed on the base")
	if !slices.Equal(v.Changed, []string{"src/a.txt"}) || !slices.Equal(v.Ignored, []string{"src/a.cache"}) || v.Added != 2 || v.Deleted != 1 {
		t.Errorf("got %+v", v)
	}
}

func TestAChangeThatIsTooLargeFailsUnchecked(t *testing.T) {
	b := newBench(t, oldFile, isOld)
	gittest.Write(t, b.Git.Path(), gittest.Files{"src/" + strings.Repeat("d/", 101) + "deep.txt": "x"})

	v, _, err := b.Worktree(t.Context())
	must(t, err)
	wantChecks(t, v.Checks, "old skipped")
	if len(v.Reasons) != 1 || v.Reasons[0].Kind != lane.KindOwnership || !strings.Contains(v.Reasons[0].Detail, "too large") {
		t.Errorf("got %+v", v.Reasons)
	}
}

func TestAnEngineErrorGivesNoVerdict(t *testing.T) {
	b := newBench(t, gittest.Files{"src/a.txt": "old\n", "src/a_test.go": "old\n"})
	broken := errors.New("the engine is down")
	b.runtime.Programs["break"] = func(*containertest.Call, []string) int {
		b.runtime.FailStarts(broken)
		return 0
	}
	change := gittest.Files{"src/a_test.go": "new\n"}

	b.Rules.Checks = []lane.CheckConfig{isOld}
	b.runtime.FailStarts(broken)
	if v, err := b.tryJudge(change); v != nil || !errors.Is(err, broken) {
		t.Errorf("on the first copy: got %+v, %v", v, err)
	}
	for copyName, ending := range map[string]string{"the base": "exit 1", "the base's tests": "exit 0"} {
		b.Rules.Checks = []lane.CheckConfig{check("test", "break", ending)}
		b.runtime.FailStarts(nil)
		if v, err := b.tryJudge(change); v != nil || !errors.Is(err, broken) {
			t.Errorf("on the copy with %s: got %+v, %v", copyName, v, err)
		}
	}
}
