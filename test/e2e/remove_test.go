package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// pathWithoutPodman keeps gc from pruning the images of whoever else uses the engine.
func (w *world) pathWithoutPodman() string {
	git, err := exec.LookPath("git")
	check(w.t, err)
	dir := w.t.TempDir()
	check(w.t, os.Symlink(git, filepath.Join(dir, "git")))
	return "PATH=" + dir + ":" + bin
}

func TestRemoveKeepsTheWork(t *testing.T) {
	w := newWorld(t, ".gitignore", "build\nnode_modules\n.env*\n")
	w.write(".env", "API_KEY=made-up-real-value\n")
	w.completed(w.run("a", `echo lane > src/a.txt; mkdir src/build node_modules notes; echo plan > src/build/plan.go
		echo dependency > node_modules/x.js; echo '*' > notes/.gitignore; echo todo > notes/todo
		cp .env .env.copy; cp .env src/build/settings`, "--own", "src"))
	w.refused("would lose work", "rm", "a")
	applied := w.laneward("apply", "a")
	w.contains(applied.stderr, "not copied", "src/build/", "notes")
	w.contains(applied.stdout, "NOTHING WAS CHECKED")
	said := w.ok("rm", "a")
	w.contains(said, "kept for 14 days", "src/build/plan.go", "notes/todo", "not kept", "node_modules/", ".env.copy")
	w.git("checkout", ".")
	w.git("gc", "-q", "--prune=now")

	w.must(w.finish(w.command("sh", "-c", regexp.MustCompile(`git -C .*`).FindString(said))))
	back := filepath.Join(w.dir, "lane-a")
	if got := w.read(back, "src/a.txt") + w.read(back, "src/build/plan.go") + w.read(back, "notes/todo"); got != "lane\nplan\ntodo\n" {
		t.Errorf("got back %q", got)
	}
	if r := w.finish(w.command("git", "grep", "-e", "laneward-masked", "-e", "made-up", "-e", "dependency", "refs/laneward/removed/a")); r.code != 1 {
		t.Error(r)
	}

	// The id is used again, and that lane is removed by force.
	w.completed(w.run("a", `test -z "$(git for-each-ref | grep removed)"; echo again > src/a.txt`, "--own", "src"))
	w.contains(w.ok("rm", "--force", "--json", "a"), `"ref": "refs/laneward/removed/a@2"`)
	if got := w.git("show", "refs/laneward/removed/a:src/a.txt", "refs/laneward/removed/a@2:src/a.txt"); got != "lane\nagain" {
		t.Errorf("the refs hold %q", got)
	}

	// Run from elsewhere, and with no lane left, gc drops the one that is over 14 days old.
	redate := w.command("git", "commit-tree", "-m", "old", "refs/laneward/removed/a^{tree}")
	redate.Env = append(redate.Env, fmt.Sprintf("GIT_COMMITTER_DATE=@%d +0000", time.Now().AddDate(0, 0, -15).Unix()))
	w.git("update-ref", "refs/laneward/removed/a", strings.TrimSpace(w.must(w.finish(redate))))
	gc := w.command("laneward", "gc")
	gc.Dir, gc.Env = w.dir, append(gc.Env, w.pathWithoutPodman())
	w.contains(w.finish(gc).stdout, "removed refs/laneward/removed/a in")
	if refs := w.git("for-each-ref", "--format=%(refname)", "refs/laneward"); refs != "refs/laneward/removed/a@2" {
		t.Errorf("the refs are %s", refs)
	}
}

func TestRemoveAfterALaterEditAndAStaleLock(t *testing.T) {
	w := newWorld(t)
	w.completed(w.run("a", "echo lane > src/a.txt", "--own", "src"))
	w.git("bisect", "start")
	w.refused("a bisection is in progress", "apply", "--force", "a")
	w.git("bisect", "reset")
	w.ok("apply", "a")
	w.commit()
	w.write("src/a.txt", "edited later\n")
	w.commit()

	w.write(".git/refs/heads/lane/a.lock", "")
	if r := w.laneward("rm", "a"); r.code != 125 || !strings.Contains(r.stderr, "finishes: laneward rm a") {
		t.Error(r)
	}
	w.ok("rm", "a")
	if branches := w.git("branch", "--list", "lane/*"); branches != "" {
		t.Errorf("%s is left", branches)
	}
	w.ok("add", "a")
}

func TestRemoveOnAFullDisk(t *testing.T) {
	w := newWorld(t)
	// The engine cannot be started from inside the namespace, so keep it from idling out.
	client, err := findEngine(t).Connect(t.Context())
	check(t, err)
	defer client.Close()
	disk := w.smallDisk()
	// The lanes and the repository are on that disk too.
	inside := filepath.Join(w.dir, "disk")
	onDisk := func(script string) result {
		return w.finish(w.command("nsenter", append(disk.enter, "LANEWARD_HOME="+inside+"/state", "sh", "-ec", script)...))
	}
	w.must(onDisk("git clone -q --template= . " + inside + "/repo"))
	inRepo := func(script string) string { return w.must(onDisk("cd " + inside + "/repo; " + script)) }
	for _, id := range []string{"a", "b"} {
		worktree := decode[report](w, inRepo("laneward add --json "+id)).Worktree
		inRepo("echo work > " + worktree + "/src/a.txt; head -c 200000 /dev/urandom > " + worktree + "/src/data")
	}
	inRepo("git pack-refs --all")
	fill := func() {
		t.Helper()
		f, err := os.OpenFile(filepath.Join(disk.outside, "ballast"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		check(t, err)
		defer f.Close()
		if _, err := f.Write(make([]byte, 8<<20)); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("the disk is not full: %v", err)
		}
	}

	fill()
	w.contains(inRepo("laneward rm --force a"), "its work is kept")
	// The disk fills again, and this time nothing is in reserve.
	fill()
	inRepo("laneward rm --force b")
	if left := inRepo("git branch --list 'lane/*'; laneward ls --json"); left != "[]\n" {
		t.Errorf("left %q", left)
	}

	check(t, os.Remove(filepath.Join(disk.outside, "ballast")))
	inRepo("laneward ls") // which makes the reserve again
	fill()
	w.contains(onDisk(w.pathWithoutPodman()+" laneward gc").stdout, "removed git objects and records in "+inside+"/repo")
}
