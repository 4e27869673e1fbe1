package e2e

import (
	"os"
	"path/filepath"
	"testing"
)

func TestApplyNeedsTheEarlierLanes(t *testing.T) {
	w := newWorld(t)
	first := w.completed(w.run("first", "echo first > src/a.txt", "--own", "src"))
	w.completed(w.run("second", "cp src/a.txt src/b.txt", "--own", "src", "--after", "first"))
	w.completed(w.run("third", "cp src/b.txt src/c.txt", "--own", "src", "--after", "second"))
	w.refused("comes after first, second, which are not applied", "apply", "third")
	w.refused("comes after first, which is not applied", "apply", "second")
	w.contains(w.laneward("apply", "--force", "second").stderr, "warning: lane second comes after first")
	w.refused("comes after first, which is not applied", "apply", "third")

	w.ok("apply", "first")
	extra := filepath.Join(first.Worktree, "src/extra")
	check(t, os.WriteFile(extra, nil, 0o644))
	w.refused("first, which was edited since its verdict", "apply", "third")
	w.ok("check", "first")
	w.refused("first, which has been judged with another change", "apply", "third")

	w.ok("rm", "--force", "first")
	w.git("checkout", ".")
	w.refused("first (removed since), which is not applied", "apply", "third")
	if exists(w.repo, "src/c.txt") {
		t.Fatal("a refused apply has changed the checkout")
	}

	// Its change is reformatted, committed and edited again, and a new lane has its id.
	w.write("src/a.txt", "FIRST\n")
	w.commit()
	w.write("src/a.txt", "edited later\n")
	w.ok("add", "first")
	w.ok("apply", "third")
	if got := w.read(w.repo, "src/c.txt"); got != "first\n" {
		t.Errorf("src/c.txt holds %q", got)
	}
}
