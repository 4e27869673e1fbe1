package pod_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// writes returns a run for fixture.agent.
func writes(t *testing.T, files gittest.Files) func(*containertest.Call) int {
	return func(call *containertest.Call) int {
		gittest.Write(t, call.Worktree().Source, files)
		return 0
	}
}

// refusedByGit is a change that git's fsck rejects.
var refusedByGit = gittest.Files{"src/.gitmodules": "[submodule \"../x\"]\n\tpath = x\n\turl = -u\n"}

func TestOddFilesAreJudgedAsInALocalLane(t *testing.T) {
	for name, files := range map[string]gittest.Files{
		"line endings that change each time": {"src/a.txt": "a\r\r\n"},
		"a name with control characters":     {"b\xff\x1b.txt": "x"},
		"a link out of the worktree":         {"src/link": "-> /etc/hostname"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, gittest.Files{".gitattributes": "*.txt text\n"})
			f.agent(writes(t, files))
			here, there := f.Run(f.Request("here", "agent")), f.Run(f.remote("there", "agent"))
			if here.Status != there.Status || len(here.Reasons) != len(there.Reasons) || !slices.Equal(here.Changed, there.Changed) {
				t.Errorf("here it is %+v\nand there %+v", here, there)
			}
		})
	}
}

func TestRefusedTreeDoesNotKeepALaterOneAway(t *testing.T) {
	f := newFixture(t, gittest.Files{config.ProjectFile: wantsNew})
	f.agent(writes(t, refusedByGit), writes(t, gittest.Files{"src/.gitmodules": gittest.Gone, "src/a.txt": "new\n"}))
	f.Add(f.remote("fix", "agent"))
	got := f.runQueued()
	if _, left := f.cluster.jobs(); got.Status != lane.Completed || got.Attempts != 2 || left != 0 {
		t.Errorf("got %+v, with %d Jobs left", got, left)
	}
}

func TestPodIsKeptForWorkThatCannotComeHome(t *testing.T) {
	tooLarge := func(call *containertest.Call) int {
		gittest.Write(t, call.Worktree().Source, gittest.Files{"src/a.txt": "new\n", "src/huge": ""})
		if err := os.Truncate(filepath.Join(call.Worktree().Source, "src/huge"), 3<<30); err != nil {
			t.Error(err)
		}
		return 0
	}
	for why, c := range map[string]struct {
		run    func(*containertest.Call) int
		atHome string
	}{"too large": {tooLarge, "new\n"}, "tree is refused": {writes(t, refusedByGit), "old\n"}} {
		t.Run(why, func(t *testing.T) {
			f := newFixture(t, gittest.Files{})
			f.agent(c.run)
			for range 2 { // the second Job takes the place of the first
				got := f.Run(f.remote("fix", "agent"))
				said := got.Reasons[len(got.Reasons)-1].Detail
				if _, left := f.cluster.jobs(); got.Status != lane.Failed || !strings.Contains(said, why) || !strings.Contains(said, "kubectl") || left != 1 {
					t.Errorf("got %+v, with %d Jobs left", got, left)
				}
			}
			if got := f.fileA(); got != c.atHome {
				t.Errorf("at home the file holds %q", got)
			}
			if _, err := f.Runner.Remove(t.Context(), "fix", false); err == nil || !strings.Contains(err.Error(), "only in its pod") {
				t.Errorf("rm gave %v", err)
			}
			_, err := f.Runner.Remove(t.Context(), "fix", true)
			if _, left := f.cluster.jobs(); err != nil || left != 0 {
				t.Errorf("rm --force gave %v, and left %d Jobs", err, left)
			}
		})
	}
}

func TestPersonsGitDoesNotMoveTheBaseUnderAJob(t *testing.T) {
	for _, command := range [][]string{{"rebase", "main"}, {"merge", "--no-ff", "--no-edit", "main"}, {"checkout", "--detach", "main"}} {
		t.Run(command[0], func(t *testing.T) {
			f := newFixture(t, gittest.Files{"src/other.txt": "old\n"})
			open := f.leaveOnCluster("gate", "write src/a.txt new")
			base := f.Lane("fix").Base
			gittest.Commit(t, f.Repo, gittest.Files{"src/other.txt": "a colleague's fix\n"})
			gittest.Git(t, f.worktree(), command...)
			tip := strings.TrimSpace(gittest.Git(t, f.worktree(), "rev-parse", "HEAD"))
			open()
			f.runQueued()

			got, err := f.Runner.Reports.Show(t.Context(), "fix")
			if err != nil || got.Status != lane.Completed || got.Stale || f.Lane("fix").Base != base || !slices.Equal(got.Changed, []string{"src/a.txt"}) {
				t.Errorf("got %+v, %v", got, err)
			}
			if status := gittest.Git(t, f.worktree(), "status", "--short", "--branch"); strings.TrimSpace(status) != "## lane/fix\n M src/a.txt" {
				t.Errorf("git status says %q", status)
			}
			if kept := gittest.Git(t, f.Repo, "rev-parse", "lane/fix-"+tip[:8]); strings.TrimSpace(kept) != tip {
				t.Errorf("the branch that was kept is at %s", kept)
			}
		})
	}
}

func TestTreeThatAPowerCutLostIsFetchedAgain(t *testing.T) {
	f := newFixture(t, gittest.Files{config.ProjectFile: `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["gate"]}]}}`})
	reached, open := f.gate()
	f.Add(f.remote("fix", "write src/a.txt new"))
	stop := f.conduct()
	<-reached
	eventually(t, "its work is at home", func() bool { return f.Lane("fix").Judging })
	stop()

	l := f.Lane("fix")
	objects, _ := filepath.Glob(filepath.Join(l.Dir, "host/objects/??/*"))
	if len(objects) == 0 {
		t.Fatal("no object has come home")
	}
	for _, file := range append(objects, filepath.Join(f.worktree(), "src/a.txt")) {
		if err := os.Remove(file); err != nil {
			t.Fatal(err)
		}
		writeFile(t, file, "")
	}
	l.Boot = "an earlier one"
	if err := f.Runner.Store.Put(t.Context(), l); err != nil {
		t.Fatal(err)
	}
	open()
	if got := f.runQueued(); got.Status != lane.Completed || got.Attempts != 1 || f.fileA() != "new\n" {
		t.Errorf("got %+v", got)
	}
}

func TestBaseFollowsARebaseFromBeforeThePodRan(t *testing.T) {
	f := newFixture(t, gittest.Files{"docs/other.txt": "old\n"})
	f.cluster.waitingFor = "no node has room"
	f.Add(f.remote("fix", "write src/a.txt new"))
	stop := f.conduct()
	eventually(t, "it is held up", func() bool { return f.Lane("fix").Job != nil && f.Lane("fix").Job.HeldBy != "" })
	stop()
	gittest.Commit(t, f.Repo, gittest.Files{"docs/other.txt": "a colleague's fix\n"})
	gittest.Git(t, f.worktree(), "rebase", "main")
	f.cluster.change(func() { f.cluster.waitingFor = "" })

	if _, err := f.Runner.RunQueued(t.Context(), "fix", false); err == nil || !strings.Contains(err.Error(), "another base") {
		t.Errorf("got %v", err)
	}
	if got := f.runQueued(); got.Status != lane.Completed || got.Attempts != 1 || !slices.Equal(got.Changed, []string{"src/a.txt"}) {
		t.Errorf("got %+v", got)
	}
}

func TestResultWaitsForThePersonsMergeToEnd(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	open := f.leaveOnCluster("gate", "write src/a.txt new")
	gittest.Commit(t, f.Repo, gittest.Files{"docs/other.txt": "a colleague's fix\n"})
	gittest.Git(t, f.worktree(), "merge", "--no-ff", "--no-commit", "main")
	open()
	eventually(t, "the pod has its verdict", func() bool { return f.cluster.hasVerdict(t) })
	if _, err := f.Runner.Stop(t.Context(), "fix"); !strings.HasPrefix(fault.HintOf(err), "there: git merge --continue, or --abort") {
		t.Errorf("got %v: %s", err, fault.HintOf(err))
	}
	gittest.Git(t, f.worktree(), "merge", "--abort")
	if got := f.runQueued(); got.Status != lane.Completed || f.fileA() != "new\n" {
		t.Errorf("got %+v", got)
	}
}

func TestEvictedPodIsNotKept(t *testing.T) {
	f := newFixture(t, gittest.Files{})
	reached, _ := f.gate()
	f.agent(func(call *containertest.Call) int {
		writes(t, refusedByGit)(call)
		return call.Run("gate")
	}, does())
	f.Add(f.remote("fix", "agent"))
	f.conduct()
	<-reached
	f.cluster.latest().terminate()
	if l := f.awaitStatus(lane.Completed); l.KeptJob != nil {
		t.Errorf("it keeps %+v", l.KeptJob)
	}
	f.WantMessage("its latest edits are lost with its pod")
}

func TestSmallIgnoredFilesComeHome(t *testing.T) {
	f := newFixture(t, gittest.Files{".gitignore": "*.log\nnode_modules\n"})
	f.agent(
		writes(t, gittest.Files{"src/a.txt": "new\n", "notes.log": "first", "mine.log": "the agent's", "node_modules/x/index.js": "x"}),
		writes(t, gittest.Files{"notes.log": "second", "mine.log": "the agent's again"}),
	)
	f.Run(f.remote("fix", "agent"))
	if files := gittest.Read(t, f.worktree()); files["notes.log"] != "first" || files["node_modules/x/index.js"] != "" {
		t.Errorf("at home there is %v", files)
	}

	writeFile(t, filepath.Join(f.worktree(), "mine.log"), "by hand")
	f.Run(f.remote("fix", "agent"))
	got, err := f.Runner.Reports.Show(t.Context(), "fix")
	if err != nil || got.Status != lane.Completed || got.Stale || !slices.Equal(got.Changed, []string{"src/a.txt"}) {
		t.Errorf("got %+v, %v", got, err)
	}
	if notes, aside := gittest.Read(t, f.worktree())["notes.log"], allText(filepath.Join(f.Lane("fix").Dir, "aside")); notes != "second" || aside != "by hand" {
		t.Errorf("the notes are %q, and %q was set aside", notes, aside)
	}
}
