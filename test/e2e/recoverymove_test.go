package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// moveRepo renames the checkout, and goes on from its new place.
func (w *world) moveRepo(name string) {
	w.t.Helper()
	moved := filepath.Join(w.dir, name)
	check(w.t, os.Rename(w.repo, moved))
	w.repo = moved
}

func (w *world) allowsHost(id, host string) bool {
	w.t.Helper()
	return w.laneward("net", "check", "--lane", id, "http://"+host).code == 0
}

func TestLanesFollowARenamedRepository(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"env": {"visible": ["COLOUR"]}}`)
	w.configure(fmt.Sprintf(`{"repositories": {%q: {"checks": {"lane": [{"name": "mine", "command": ["true"]}]}}}}`, w.repo))
	hosts := map[string]bool{"repo.example.test": true, "lane.example.test": true, "revoked.example.test": false}
	flags, origin := []string{"--own", "src", "--allow", "revoked.example.test"}, w.origin(hello)
	for host := range hosts {
		flags = append(flags, "--map-host", host+":80="+origin.address)
	}
	w.ok("trust")
	worktree := w.completed(w.run("a", "echo edited > src/a.txt", "--own", "src")).Worktree
	w.add("b", "echo b > src/b.txt", flags...)
	w.ok("allow", "repo.example.test")
	w.ok("allow", "--lane", "b", "lane.example.test")
	w.ok("revoke", "revoked.example.test")
	former := w.repo
	w.moveRepo("renamed")

	elsewhere := w.command("laneward", "diff", "a")
	elsewhere.Dir = w.dir
	w.contains(w.finish(elsewhere).stderr, "in its new place")
	w.contains(w.laneward("ls").stderr, "found its repository")
	if r := w.completed(w.show("a")); r.Checkout != w.repo || r.Stale {
		t.Error(r)
	}
	w.contains(w.ok("diff", "a"), "+edited")
	w.contains(w.git("-C", worktree, "status", "--short"), "M src/a.txt")
	r := w.completed(w.report(w.laneward("check", "a", "--json")))
	if len(r.Checks) != 1 || strings.Contains(r.stderr, "not trusted") || strings.Contains(w.read(w.dir, "config/laneward/config.json"), former+`"`) {
		t.Errorf("the person's settings or trust stayed behind\n%s", r)
	}
	for host, want := range hosts {
		if w.allowsHost("b", host) != want {
			t.Errorf("%s is allowed: %t", host, !want)
		}
	}
	w.completed(w.report(w.laneward("run", "b", "--json")))
	for _, id := range []string{"a", "b"} {
		w.ok("apply", id)
		w.ok("rm", id)
	}
	if left := w.git("for-each-ref", "refs/heads/lane", "refs/laneward/base"); left != "" || exists(w.repo, ".git/worktrees") {
		t.Errorf("rm left its registration or %q", left)
	}
}

func TestACopyOrACloneDoesNotTakeALane(t *testing.T) {
	w := newWorld(t)
	w.add("a", "true")
	original := w.repo
	w.must(w.finish(w.command("cp", "-a", original, w.dir+"/copy")))
	w.git("clone", "-q", original, w.dir+"/clone")
	belongsTo := func(from, want string) {
		t.Helper()
		w.repo = from
		if r := w.show("a"); r.Checkout != want {
			t.Errorf("from %s, the lane belongs to %s", from, r.Checkout)
		}
	}
	belongsTo(w.dir+"/copy", original)
	belongsTo(w.dir+"/clone", original)

	// A clone that takes the original's path is no closer to the lane.
	w.noError(os.Rename(original, w.dir+"/old"), os.Rename(w.dir+"/clone", original))
	belongsTo(w.dir+"/old", w.dir+"/old")
	belongsTo(original, w.dir+"/old")
}

func TestALaneOutlivesItsLinkedCheckoutAndItsBase(t *testing.T) {
	w := newWorld(t)
	main, linked := w.repo, filepath.Join(w.dir, "linked")
	w.git("worktree", "add", "-q", "-b", "topic", linked)
	w.repo = linked
	w.write("docs/topic.md", "only on the topic\n")
	w.commit()
	r := w.completed(w.run("a", "echo edited > src/a.txt", "--own", "src"))
	w.ok("allow", "topic.example.test")
	w.add("queued", "true")

	w.repo = main
	if w.contains(w.laneward("show", "queued").stdout, "pending"); w.show("a").Checkout != linked {
		t.Error("the lane left a checkout that is still there")
	}
	w.git("worktree", "remove", linked)
	// Only the lane needs its base now. Its worktree is out of sight while git prunes.
	w.git("branch", "-D", "topic")
	w.git("update-ref", "refs/heads/lane/a", "main")
	w.git("update-ref", "refs/heads/lane/queued", "main")
	check(t, os.Rename(r.Worktree, r.Worktree+".away"))
	w.git("worktree", "prune")
	check(t, os.Rename(r.Worktree+".away", r.Worktree))
	w.git("reflog", "expire", "--expire=now", "--all")
	w.git("gc", "-q", "--prune=now")

	r = w.completed(w.report(w.laneward("check", "a", "--json")))
	if w.contains(r.stderr, "goes on from "+main); r.Checkout != main {
		t.Error(r)
	}
	w.contains(w.git("-C", r.Worktree, "status", "--short", "--branch"), "## lane/a", "M src/a.txt")
	w.ok("apply", "a")
	// The main checkout has other settings, so no conductor starts the lane unseen.
	if r := w.show("queued"); r.Status != lane.Pending || !r.Stopped || !strings.Contains(r.HeldBy, "your settings for") {
		t.Error(r)
	}
}
