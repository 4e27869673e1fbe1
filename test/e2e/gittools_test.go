package e2e

import (
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestGitChangesFilesAlone(t *testing.T) {
	w := newWorld(t, ".gitignore", "*.log\n", "src/old", "old\n", "src/gone", "gone\n")
	r := w.completed(w.run("a", `before=$(cksum .git/index .git/config .git/packed-refs)
		git check-ignore -q x.log; test "$(git symbolic-ref --short HEAD)" = lane/a; git help >/dev/null; git stauts || test $? = 1
		git mv src/old src/new; git rm -q src/gone; git submodule update --init --recursive
		echo b >>README.md; git checkout README.md; echo b >>README.md; git restore README.md
		echo b >>src/a.txt; git diff src/a.txt >/tmp/patch; git checkout -- src/a.txt; git apply /tmp/patch
		git add -n . >/dev/null; git diff --cached --quiet; test "$before" = "$(cksum .git/index .git/config .git/packed-refs)"
		git init -q src/tmp; git -C src/tmp commit -q --allow-empty -m own; rm -rf src/tmp`, "--own", "src"))
	if !slices.Equal(r.Changed, []string{"src/a.txt", "src/gone", "src/new", "src/old"}) || len(r.Refusals) != 0 {
		t.Error(r)
	}
	w.failed(w.run("switch", "git checkout main || true"), lane.KindGit, "checkout main")
}

// installHooks does what husky, lefthook, pre-commit and simple-git-hooks do between them.
const installHooks = `#!/bin/sh -e
test -z "$HUSKY"
git config --local core.hooksPath || test $? = 1
hooks=$(git rev-parse --git-path hooks)
mkdir -p $hooks
echo 'exit 1' >$hooks/pre-commit
echo sum >$(git rev-parse --git-path info)/lefthook.checksum
git config core.hooksPath .husky/_
mkdir -p .husky/_
echo '*' | tee .husky/_/.gitignore .husky/_/husky.sh >/dev/null
git diff-index --quiet $(git write-tree) --
`

func TestHookInstallersLeaveNothing(t *testing.T) {
	w := newWorld(t, "prepare", installHooks, ".husky/pre-commit", "npm test\n",
		".laneward/project.json", `{"version": 1, "setup": [["./prepare"]], "checks": {"lane": [{"name": "t", "command": ["./prepare"]}]}}`)
	w.git("config", "core.hooksPath", ".husky/_")
	r := w.completed(w.run("a", "test ! -e .git/hooks/pre-commit; ./prepare"))
	if len(r.Changed)+len(r.Refusals) != 0 || exists(r.Worktree, ".husky/_") || exists(w.repo, ".git/hooks/pre-commit") {
		t.Error(r)
	}
	w.configure(`{"git": {"strict": true}}`)
	w.must(w.sh("a", `test "$HUSKY" = 0; ! touch .git/hooks/pre-commit`))
}

func TestTheDefaultBranchResolvesEverywhere(t *testing.T) {
	const compare = "#!/bin/sh -e\nfor name in main origin/main origin/HEAD; do git diff --name-only $name...HEAD; done\ngit describe | grep ^v1\n"
	w := newWorld(t, "compare", compare, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "t", "command": ["./compare"]}]}}`)
	w.git("tag", "-am", "First", "v1")
	w.git("branch", "feature")
	w.write("later", "only-on-main\n")
	w.commit()
	w.git("update-ref", "refs/remotes/origin/main", "main")
	w.git("switch", "-q", "feature")
	w.write("feature", "")
	w.commit()

	r := w.completed(w.run("a", "./compare"))
	w.contains(r.stderr, "feature\nfeature\nfeature\nv1-1-g")
	w.nowhere("a", "only-on-main")
	w.contains(w.elsewhere().ok("replay", w.bundle("a")), "reproduced: completed")
}
