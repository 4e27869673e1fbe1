package e2e

import (
	"fmt"
	"math/rand/v2"

	"path/filepath"
	"strings"
	"testing"
	"time"
)

// killWhen kills the process once the moment has come, unless it has printed its result by then.
func (p *process) killWhen(moment func() bool) {
	for !moment() && p.stdout.String()+p.stderr.String() == "" {
		time.Sleep(200 * time.Microsecond)
	}
	_ = p.Process.Kill() // it may have ended
	p.wait()
}

func TestKilledApplyLosesNothing(t *testing.T) {
	const count = 1000
	const was, mine = "old\n2\n3\n4\n5\n", "old\n2\n3\n4\nmy uncommitted edit\n"
	name := func(i int) string { return fmt.Sprintf("src/%02d/%04d", i/100, i) }
	var files []string
	for i := range count {
		files = append(files, name(i), was)
	}
	w := newWorld(t, files...)
	w.completed(w.run("a", "find src -name '????' -type f | xargs sed -i s/old/new/", "--own", "src"))
	w.write(name(1), mine)
	isNew := func(i int) bool { return strings.HasPrefix(w.read(w.repo, name(i)), "new") }
	// Reading fails the test if a file is missing.
	countNew := func() (n int) {
		for i := range count {
			if isNew(i) {
				n++
			}
		}
		w.contains(w.read(w.repo, name(1)), "my uncommitted edit")
		return n
	}
	wantNoLitter := func() {
		t.Helper()
		others := w.git("ls-files", "--others", "--directory")
		if inGit, _ := filepath.Glob(filepath.Join(w.repo, ".git", "*laneward*")); others != "" || len(inGit) > 0 {
			t.Errorf("left in the checkout: %s %s", others, inGit)
		}
	}
	seeded := rand.New(rand.NewPCG(11, 4000))
	// On a loaded machine the kill can come too late; then it is tried again.
	killHalfWay := func() {
		t.Helper()
		for range 10 {
			at := 2 + seeded.IntN(count/2)
			w.background("apply", "a").killWhen(func() bool { return isNew(at) })
			if countNew() < count {
				return
			}
			w.ok("ls")
			w.git("checkout", "--", ".")
			w.write(name(1), mine)
		}
		t.Fatal("no kill came in time")
	}

	// While it prepares.
	staged := fmt.Sprint(".git/.laneward-apply/new-", seeded.IntN(count/2))
	w.background("apply", "a").killWhen(func() bool { return exists(w.repo, staged) || isNew(0) })
	countNew()
	w.contains(w.laneward("ls").stderr, "was cut short")
	wantNoLitter()
	w.git("checkout", "--", ".")
	w.write(name(1), mine)

	// Half way, and then the command that undoes it is killed too.
	killHalfWay()
	last := countNew() - 1
	undoing := w.background("secret", "ls")
	undoing.killWhen(func() bool { return !isNew(last) })
	countNew()
	w.contains(undoing.stderr.String()+w.laneward("show", "a").stderr, "was cut short")
	if n := countNew(); n != 0 || w.read(w.repo, name(1)) != mine {
		t.Fatalf("%d files are still changed", n)
	}
	wantNoLitter()

	// Half way, with edits in between to a file that it had written and to one that it had not.
	killHalfWay()
	w.write(name(0), "new\n2\n3\n4\nin between\n", name(count-1), "old\n2\n3\n4\nin between\n")
	w.contains(w.laneward("ls").stderr, "is now undone, except for what you have changed since: "+name(0)+";")
	if n := countNew(); n != 1 {
		t.Errorf("%d files are changed", n)
	}
	wantNoLitter()

	if r := w.laneward("apply", "a"); r.code != 0 || r.stderr != "" || countNew() != count {
		t.Error(r)
	}
	for _, i := range []int{0, count - 1} {
		w.contains(w.read(w.repo, name(i)), "in between")
	}
	wantNoLitter()

	// A removal that is killed among the files finishes at the second try.
	worktree := w.show("a").Worktree
	w.git("commit", "-qam", "Take it")
	w.background("rm", "a").killWhen(func() bool { return !exists(worktree, name(0)) })
	if w.laneward("show", "a").code == 0 {
		w.ok("rm", "a")
	}
	if refs := w.git("for-each-ref", "--format=%(refname)", "refs/laneward/removed", "refs/heads/lane"); refs != "refs/laneward/removed/a" {
		t.Errorf("the refs are %s", refs)
	}
}
