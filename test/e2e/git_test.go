package e2e

import (
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

func TestKindsOfRepository(t *testing.T) {
	for name, arrange := range map[string]func(w *world){
		"clone": func(w *world) {
			w.git("clone", "-q", ".", "../other")
			w.repo = filepath.Join(w.dir, "other")
		},
		"linked worktree": func(w *world) {
			w.git("worktree", "add", "-q", "../other")
			w.repo = filepath.Join(w.dir, "other")
		},
		"shallow": func(w *world) {
			w.write("second", "")
			w.commit()
			w.git("clone", "-q", "--depth=1", "file://"+w.repo, "../other")
			w.repo = filepath.Join(w.dir, "other")
		},
		"submodule": func(w *world) {
			w.git("clone", "-q", ".", "../other")
			w.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", filepath.Join(w.dir, "other"), "vendor/other")
			w.commit()
		},
		"lfs": func(w *world) {
			w.git("lfs", "install", "--local")
			w.git("lfs", "track", "*.bin")
			w.write("big.bin", "large content\n")
			w.commit()
			w.completed(w.run("content", "grep -q 'large content' big.bin && echo x > big.bin && git restore big.bin && grep -q 'large content' big.bin"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			arrange(w)
			r := w.completed(w.run("a", `find . -name .git -prune -o -type f -exec touch -d 2030-01-01 {} +; test -z "$(git status --porcelain)"; git log --format=%H; git branch --show-current`))
			w.contains(r.stderr, w.git("rev-parse", "HEAD"), "lane/a")
			if len(r.Changed)+len(r.Refusals) != 0 {
				t.Error(r)
			}
		})
	}
}

func TestShim(t *testing.T) {
	w := newWorld(t)
	w.git("tag", "-a", "-m", "v1", "v1")
	reads := w.completed(w.run("reads", `echo b >> src/a.txt
		git --no-optional-locks status; git diff main; git log; git show; git rev-parse HEAD; git rev-list HEAD; git ls-files; git ls-tree HEAD
		git cat-file -p HEAD; git blame README.md; git describe; git grep readme; git show-ref; git for-each-ref; git merge-base HEAD main
		git diff-tree HEAD; git diff-index HEAD; git shortlog HEAD; git name-rev HEAD; git branch --list 'ma*'; git worktree list; git stash list; git --version
		git remote -v || test $? = 86`, "--own", "src"))
	if len(reads.Refusals) != 1 || !reads.Refusals[0].ReadIntent {
		t.Error(reads)
	}

	r := w.failed(w.run("writes", "git commit -am done 2>/tmp/said >&2 || echo code $?; cat /tmp/said"), lane.KindGit, "git commit -am done")
	w.contains(r.stderr, "code 86\nREFUSED: git commit is not permitted. Laneward owns Git.\n")
	w.contains(w.read(r.LogDir, "writes.git-guard.jsonl"), `"timestamp":`, `"argv":["commit","-am","done"],"read_intent":false}`)
	w.failed(w.report(w.laneward("check", "writes", "--json")), lane.KindGit, "commit")

	for _, call := range []string{"-c alias.x=!id x", "--exec-path=/tmp status", "grep -O'touch /tmp/ran' readme", "log --output=src/out", "branch new", "stash", "push"} {
		if got := w.sh("reads", "git "+call); got.code != 86 || got.stdout != "" || strings.Count(got.stderr, "\n") != 1 {
			t.Error(got)
		}
	}
}

func TestGoBuildIsStamped(t *testing.T) {
	w := newWorld(t, "go.mod", "module example.test/app\n\ngo 1.22\n", "main.go", "package main\n\nfunc main() {}\n")
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	r := w.completed(w.run("a", "go build -o /tmp/app . && go version -m /tmp/app", "--mount", strings.TrimSpace(string(goroot))+":/opt/toolchains/go"))
	w.contains(r.stderr, "vcs.revision="+r.Base, "vcs.modified=false")
}

// gitServer serves the repositories in dir over smart HTTP.
func gitServer(t *testing.T, dir string) http.HandlerFunc {
	git, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	return (&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + dir, "GIT_HTTP_EXPORT_ALL=1"}}).ServeHTTP
}

func TestOtherRepositoriesPassThrough(t *testing.T) {
	w := newWorld(t)
	o := w.origin(gitServer(t, w.dir))
	const script = `git ls-remote http://origin.example.test/repo; git clone -q http://origin.example.test/repo ~/dependency; git clone -q ~/dependency /tmp/local
		cd $(mktemp -d); git init -q; touch x; git add x; git -c user.name=t -c user.email=t@example.test commit -qm x`
	if r := w.completed(w.run("a", script, o.flags()...)); len(r.Refusals) != 0 {
		t.Error(r)
	}
	w.configure(`{"git": {"strict": true}}`)
	w.failed(w.run("strict", "cd /tmp; git init -q x"), lane.KindGit, "init")
	if r := w.sh("strict", "git -c log.showsignature=false log"); r.code != 86 {
		t.Error(r)
	}
}

func TestPrepareScriptThatInstallsHooks(t *testing.T) {
	w := newWorld(t,
		"prepare", "#!/bin/sh -e\ngit config core.hooksPath .husky/_\nmkdir -p .husky/_\necho '*' > .husky/_/.gitignore\necho exit > .husky/_/pre-commit\n",
		".laneward/project.json", `{"version": 1, "setup": [["./prepare"]], "checks": {"lane": [{"name": "t", "command": ["true"]}]}}`)
	before := w.read(w.repo, ".git/config")
	w.completed(w.run("a", "true"))
	if w.read(w.repo, ".git/config") != before {
		t.Error("the repository's config changed")
	}
	// Where the person uses those hooks, what setup wrote is not left for their git, and is not the agent's fault.
	w.git("config", "core.hooksPath", ".husky/_")
	if r := w.completed(w.run("b", "true")); exists(r.Worktree, ".husky/_/pre-commit") {
		t.Error("setup's hook is still there")
	}
}

func TestWhatThePersonsGitWouldRunIsMovedAside(t *testing.T) {
	w := newWorld(t, ".githooks/README", "")
	w.git("config", "core.hooksPath", ".githooks")
	ran := filepath.Join(w.dir, "ran")
	plant := `git init -q /tmp/n; cd /tmp/n; touch f; git add f; git -c user.name=t -c user.email=t@example.test commit -qm x
		git config core.fsmonitor 'touch ` + ran + `; false'; cp -r /tmp/n /workspace/src/nested`
	hook := `printf '#!/bin/sh\ntouch ` + ran + `\n' > .githooks/pre-commit; chmod +x .githooks/pre-commit; echo b > src/b`

	for id, tt := range map[string]struct{ script, path string }{"nested": {plant, "src/nested/.git"}, "hook": {hook, ".githooks/pre-commit"}} {
		r := w.failed(w.run(id, tt.script, "--own", "."), lane.KindGit, tt.path)
		w.ok("diff", id)
		w.laneward("check", id)
		w.laneward("rm", id)
		for _, args := range [][]string{{"add", "-A"}, {"status"}, {"commit", "-m", "by the person"}} {
			w.git(append([]string{"-C", r.Worktree}, args...)...)
		}
		if exists(r.Worktree, tt.path) || exists(ran) {
			t.Fatalf("%s: it is still there, or it ran", id)
		}
	}

	// The same hook does run if it is left in place.
	w.must(w.finish(w.command("sh", "-ec", hook+"; git add -A; git commit -qm x")))
	if !exists(ran) {
		t.Error("the hook would not have run anyway")
	}
}

func TestTheLaneSeesOnlyTheBasesHistory(t *testing.T) {
	w := newWorld(t, "old", "an-old-version\n")
	w.git("rm", "-q", "old")
	w.commit()
	w.git("remote", "add", "origin", "https://user:token-in-url@example.test/r.git")
	w.git("config", "http.extraheader", "Authorization: token-in-header")
	w.write("stashed", "secret-in-stash\n")
	w.git("stash", "-u")
	w.git("switch", "-qc", "other")
	w.write("other", "secret-on-branch\n")
	w.commit()
	w.ok("add", "on-other")
	w.git("switch", "-q", "main")

	w.ok("add", "a")
	w.contains(w.must(w.sh("on-other", "git show")), "secret-on-branch")
	w.ok("rm", "on-other")
	w.contains(w.must(w.sh("a", "git show")), "an-old-version")
	w.nowhere("a", "token-in-url", "token-in-header", "secret-in-stash", "secret-on-branch")
}

func TestAnEditThatKeepsSizeAndTimeIsSeen(t *testing.T) {
	w := newWorld(t)
	w.ok("add", "a", "--own", "src")
	old := time.Now().Add(-time.Hour)
	if err := os.Chtimes(filepath.Join(w.show("a").Worktree, "README.md"), old, old); err != nil {
		t.Fatal(err)
	}
	w.failed(w.run("a", "cp -p README.md /tmp/was; echo README > README.md; touch -r /tmp/was README.md"), lane.KindOwnership, "README.md")
}
