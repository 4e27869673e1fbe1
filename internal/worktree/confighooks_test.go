package worktree

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/test/prereq"
)

func TestNoConfiguredHookRuns(t *testing.T) {
	bin := filepath.Join(cmp.Or(os.Getenv("GIT_HOOKS_PREFIX"), "/opt/git-2.54"), "bin")
	if !fileio.Exists(filepath.Join(bin, "git")) {
		prereq.Missing(t, "needs git 2.54 or newer in %s; GIT_HOOKS_PREFIX names another place", bin)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	r := newRepo(t, gittest.Files{"a": "a\n"})
	script, hasRun := detectorScript(t)
	global := filepath.Join(gittest.TempDir(t), "gitconfig")
	t.Setenv("GIT_CONFIG_GLOBAL", global)
	for scope, name := range map[string]string{"--global": "mine", "--local": "Team v1.2=lint"} {
		gittest.Git(t, r.Root, "config", scope, "hook."+name+".command", script)
		for _, event := range []string{"reference-transaction", "post-index-change", "post-checkout", "pre-auto-gc"} {
			gittest.Git(t, r.Root, "config", scope, "--add", "hook."+name+".event", event)
		}
	}

	w := newLane(t, r, nil)
	runLane(t, w, gittest.Files{"a": "changed\n"})
	wantChanges(t, w, "modified a")
	check(t, r.CommonGit().Run(t.Context(), "update-ref", "-d", "refs/heads/"+w.Branch))
	equal(t, "a hook ran for Laneward's git", hasRun(), false)

	gittest.Git(t, r.Root, "-c", "core.hooksPath="+os.DevNull, "branch", "other")
	equal(t, "a hook ran for the person's git", hasRun(), true)
}
