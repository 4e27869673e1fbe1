package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// addAndEdit adds a lane, and runs a script in its worktree as the person would.
func (w *world) addAndEdit(id, script string) {
	w.t.Helper()
	edit := w.command("sh", "-ec", script)
	edit.Dir = decode[report](w, w.ok("add", "--json", id)).Worktree
	w.must(w.finish(edit))
}

func TestRemoveAndSalvageKeepWorkButNoSecretOrHugeFile(t *testing.T) {
	w := newWorld(t, ".gitignore", "build\n.env*\n.npmrc\n")
	w.write(".env", "API_KEY=made-up-real-value\n")
	woken := filepath.Join(w.dir, "woken")
	w.addAndEdit("a", `cp `+w.repo+`/.env .env.local; echo _authToken=made-up-unknown > .npmrc
		mkdir src/build; echo plan > src/build/plan.go; cp .env.local src/build/inlined.js; echo made-up-bound > src/build/trace
		echo precious >> src/a.txt; truncate -s 30G src/huge.log`)
	w.addAndEdit("b", "mkdir src/build; echo only > src/build/b.go")
	w.env = append(w.env, "BOUND=made-up-bound")
	w.configure(`{"secrets": {"BOUND": "example.test",
		"ASKED": {"domains": ["example.test"], "command": ["touch", "` + woken + `"]}}}`)
	leftOut := []string{"src/huge.log", "may hold secrets", ".env.local", ".npmrc", "src/build/inlined.js"}

	patches := filepath.Join(w.dir, "salvage")
	w.contains(w.ok("doctor", "--salvage", patches), leftOut...)
	w.git("apply", patches+"/a.patch", patches+"/b.patch")
	if got := w.read(w.repo, "src/a.txt") + w.read(w.repo, "src/build/plan.go") + w.read(w.repo, "src/build/b.go"); got != "a\nprecious\nplan\nonly\n" {
		t.Errorf("the patches gave %q", got)
	}
	if patch := w.read(patches, "a.patch"); strings.Contains(patch, "made-up") {
		t.Error(patch)
	}

	w.contains(w.ok("rm", "--force", "a"), leftOut...)
	const ref = "refs/laneward/removed/a"
	if got := w.git("diff", "--name-only", "HEAD", ref); got != "src/a.txt\nsrc/build/plan.go" {
		t.Errorf("the ref holds %q", got)
	}
	if exists(woken) {
		t.Error("the password manager was woken")
	}
}

func TestRemoveKeepsTheWorkWhenTheReserveIsSpent(t *testing.T) {
	w := newWorld(t, ".gitignore", "build\n")
	// The engine cannot be started from inside the namespace, so keep it from idling out.
	client, err := findEngine(t).Connect(t.Context())
	check(t, err)
	defer client.Close()
	disk := w.smallDisk()
	inside := filepath.Join(w.dir, "disk")
	onDisk := func(script string) result {
		return w.finish(w.command("nsenter", append(disk.enter, "LANEWARD_HOME="+inside+"/state", "sh", "-ec", script)...))
	}
	fill := "! cat /dev/zero >> " + inside + "/ballast; "

	for id, more := range map[string]string{
		"tiny":  "echo data > src/data",
		"bare":  "head -c 300000 /dev/urandom > src/data",
		"bulky": "head -c 300000 /dev/urandom > src/data; head -c 1100000 /dev/zero > build/large",
	} {
		worktree := decode[report](w, w.must(onDisk("laneward add --json "+id))).Worktree
		w.must(onDisk("cd " + worktree + "; echo precious > src/a.txt; mkdir build; echo plan > build/plan; " + more))
		w.must(onDisk(fill + "laneward ls; " + fill))

		removed := onDisk("laneward rm --force " + id)
		ref := "refs/laneward/removed/" + id
		w.contains(w.must(removed), "removed", ref)
		if got := w.git("diff", "--name-only", "HEAD", ref); got != "build/plan\nsrc/a.txt\nsrc/data" {
			t.Errorf("%s holds %q\n%s", ref, got, removed)
		}
		if left := w.must(onDisk("rm " + inside + "/ballast; git branch --list 'lane/*'; ls " + inside + "/state/lanes; laneward ls --json")); left != "[]\n" {
			t.Errorf("left %q", left)
		}
	}
	w.git("fsck")

	// With the repository on that disk too, the file that filled it makes room for the rest.
	inClone := "cd " + inside + "/repo; "
	w.must(onDisk("git clone -q --template= . " + inside + "/repo"))
	worktree := decode[report](w, w.must(onDisk(inClone+"laneward add --json c"))).Worktree
	w.must(onDisk("cd " + worktree + "; echo precious > src/a.txt; head -c 1200000 /dev/urandom > src/log"))
	w.must(onDisk(fill + "laneward ls; " + fill))
	w.contains(w.must(onDisk("laneward rm --force c 2>&1")), "its work is kept", "src/log")
	w.contains(w.must(onDisk(inClone+"git show refs/laneward/removed/c:src/a.txt")), "precious")
}

func TestRemoveWhileTheRepositoryIsElsewhere(t *testing.T) {
	w := newWorld(t)
	w.addAndEdit("a", "echo committed > src/a.txt; git -c user.name=n -c user.email=n@example.test commit -qam work")
	w.addAndEdit("pruned", "echo work > src/a.txt")
	moved := w.repo + "2"
	check(t, os.Rename(w.repo, moved))
	w.repo = w.dir
	removed := w.laneward("rm", "--force", "a", "pruned")
	w.must(removed)
	w.contains(removed.stderr, "no copy of its work could be kept", "is gone")

	w.repo = moved
	w.git("worktree", "remove", removedWorktree(w, "pruned"))
	added := w.laneward("add", "a")
	w.must(added)
	w.contains(added.stderr, "refs/laneward/removed/a")
	w.ok("rm", "a")
	gc := w.command("laneward", "gc")
	gc.Env = append(gc.Env, w.pathWithoutPodman())
	w.contains(w.finish(gc).stdout, "removed refs/laneward/base/pruned")
	if refs := w.git("for-each-ref", "--format=%(refname)"); refs != "refs/heads/main\nrefs/laneward/removed/a" {
		t.Errorf("the refs are %s", refs)
	}
	w.contains(w.git("show", "refs/laneward/removed/a:src/a.txt"), "committed")
}

// removedWorktree returns the path at which git still lists a removed lane.
func removedWorktree(w *world, id string) string {
	for line := range strings.Lines(w.git("worktree", "list", "--porcelain")) {
		if path, found := strings.CutPrefix(strings.TrimSpace(line), "worktree "); found && strings.HasSuffix(path, "/"+id+"/work") {
			return path
		}
	}
	w.t.Fatalf("git lists no worktree of lane %s", id)
	return ""
}
