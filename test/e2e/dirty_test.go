package e2e

import (
	"net/http"
	"strings"
	"testing"
)

func TestALaneStartsFromTheCheckoutAsItIs(t *testing.T) {
	w := newWorld(t, "list", "committed\n", ".gitignore", "deps\n", ".laneward/project.json", `{"version": 1,
		"install": [{"command": ["sh", "-c", "mkdir deps && cp list deps/got"], "inputs": ["list"]}],
		"checks": {"lane": [{"name": "installed", "command": ["cmp", "list", "deps/got"]}]}}`)
	clone := w.elsewhere()
	clone.git("clone", "-q", w.repo, ".")
	w.write("list", "uncommitted\n", "src/draft.txt", "mine\n", ".env", "API_KEY=hush-0123456789\n")
	status := w.git("status", "--porcelain")

	const agent = "git show HEAD; git status --short; cat .env; cat deps/got >> src/draft.txt"
	dirty := w.completed(w.run("dirty", agent, "--dirty", "--own", "src"))
	if patch := w.ok("diff", "dirty"); !dirty.Dirty || strings.Count(patch, "diff --git") != 1 || w.git("status", "--porcelain") != status {
		t.Errorf("dirty is %v, and the change is:\n%s", dirty.Dirty, patch)
	}

	// What was installed from the uncommitted list serves no lane that lacks it.
	plain := w.laneward("run", "plain", "--", "grep", "-x", "committed", "deps/got")
	w.must(plain)
	w.contains(plain.stderr, "--dirty includes them")

	// A thin bundle needs only the commit that the person has pushed.
	file := w.bundle("dirty", "--thin")
	if all := w.inBundle(file); strings.Contains(all, "hush") || !strings.Contains(all, "laneward-masked-API_KEY") {
		t.Errorf("the bundle holds:\n%s", all)
	}
	w.contains(clone.replay(0, file).stdout, "what uncommitted work made of commit")

	w.ok("apply", "dirty")
	if got := w.read(w.repo, "src/draft.txt"); got != "mine\nuncommitted\n" {
		t.Errorf("src/draft.txt holds %q", got)
	}
	w.ok("rm", "dirty")

	body := w.encode(map[string]any{"lane_id": "posted", "repo": w.repo, "lane_type": "read_review", "command": []string{"true"}, "dirty": true})
	posted := decode[report](w, w.hub().expect(http.StatusCreated, "POST /lanes", body))
	w.contains(w.read(posted.Worktree, "src/draft.txt"), "uncommitted")
}
