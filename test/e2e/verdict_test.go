package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestEveryKindOfChangeCounts(t *testing.T) {
	w := newWorld(t, ".gitignore", "*.log\n", "lib/x", "x\n")
	for i, tt := range []struct{ script, stray string }{
		{"rm README.md", "README.md"},
		{"mv README.md src/", "README.md"},
		{"mv src/a.txt a.txt", "a.txt"},
		{"chmod +x README.md", "README.md"},
		{"ln -s /etc/passwd link", "link"},
		{"mv lib src/lib; ln -s src/lib lib", "lib/x"},
		{"mkdir src2; touch src2/a", "src2/a"},
		{"touch -- '-o:ü \nx'", "-o:ü \nx"},
		{"echo hidden >> .gitignore; touch hidden", "hidden"},
		{"printf '.gitignore\\nhidden\\n' > lib/.gitignore; touch lib/hidden", "lib/hidden"},
		{"echo '*' > lib/.gitignore; touch lib/hidden", "lib/hidden"},
		{"mkdir dark; touch dark/x; chmod 0 dark/x dark", "dark/x"},
		{"rm README.md; mkfifo README.md src/.gitattributes", "README.md"},
	} {
		w.failed(w.run(fmt.Sprint("stray", i), tt.script, "--own", "src"), lane.KindOwnership, tt.stray+" is outside")
	}

	r := w.completed(w.run("owned", `mv src/a.txt src/b.txt; chmod +x src/b.txt; ln -s b.txt src/link; printf '\0\1' > 'src/o d'; touch lib/new.md debug.log
		mkdir .cache; echo '*' > .cache/.gitignore; touch .cache/x`, "--own", "src", "--own", "**/*.md"))
	if !slices.Equal(r.Changed, []string{"lib/new.md", "src/a.txt", "src/b.txt", "src/link", "src/o d"}) || len(r.Unjudged) != 1 {
		t.Error(r)
	}
	w.ok("apply", "owned")
	w.git("add", "-A")
	if tree := w.git("write-tree"); tree != r.Tree {
		t.Errorf("applying gave tree %s, and %s was judged", tree, r.Tree)
	}
}

func TestChecksSeeOnlyWhatWasJudged(t *testing.T) {
	w := newWorld(t, ".gitignore", "node_modules\n", ".laneward/project.json", `{"version": 1, "checks": {"lane": [
		{"name": "test", "command": ["sh", "-c", "echo looking; cat ~/pass node_modules/pass .cache/pass /tmp/pass src/pass | grep ."]},
		{"name": "litter", "command": ["touch", "litter"]}]}}`)
	r := w.failed(w.run("a", `mkdir node_modules .cache; echo '*' > .cache/.gitignore; echo y | tee ~/pass node_modules/pass .cache/pass /tmp/pass
		echo '{"version": 1}' > .laneward/project.json`, "--own", ".", "--own", ".laneward"), lane.KindCheck, "test exited with code 1")
	if len(r.Checks) != 2 || r.Checks[0].Status != lane.CheckFailed || r.Checks[1].Status != lane.CheckPassed || exists(r.Worktree, "litter") {
		t.Error(r)
	}
	w.contains(w.ok("show", "a"), "│ looking")
	w.completed(w.run("a", "echo y > src/pass"))
}

func TestACheckHasATimeLimit(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [
		{"name": "slow", "command": ["sleep", "600"], "timeout": "200ms"}, {"name": "next", "command": ["true"]}]}}`)
	if r := w.failed(w.run("a", "true"), lane.KindCheck, "slow timed out"); r.Checks[1].Status != lane.CheckPassed {
		t.Error(r)
	}
}

func TestSetupDownloadsOnce(t *testing.T) {
	w := newWorld(t, ".gitignore", "deps\n", "go.sum", "one\n",
		"install", "#!/bin/sh -e\nmkdir -p deps\nfor d in $(cat go.sum); do test -e ~/$d || curl -sSf -o ~/$d http://origin.example.test/$d; cp ~/$d deps; done\n",
		".laneward/project.json", `{"version": 1, "setup": [["./install"]], "checks": {"lane": [{"name": "t", "command": ["grep", "-q", "hello", "deps/one"]}]}}`)
	o := w.origin(hello)
	w.completed(w.run("first", "grep hello deps/one; echo poison | tee ~/one deps/one", o.flags()...))
	w.completed(w.run("first", "grep poison ~/one"))
	w.completed(w.run("second", "grep hello deps/one ~/one; rm ~/one", o.flags()...))
	if got := o.requests.Load(); got != 1 {
		t.Errorf("%d downloads for one dependency", got)
	}

	w.write("go.sum", "one two\n")
	w.commit()
	w.completed(w.run("third", "grep hello deps/two", o.flags()...))
	if got := o.requests.Load(); got != 2 {
		t.Errorf("%d downloads for two dependencies", got)
	}
}

func TestWhatABranchsSetupLeavesStaysOnThatBranch(t *testing.T) {
	w := newWorld(t, "install", "true\n", ".laneward/project.json",
		`{"version": 1, "setup": [["sh", "install"]], "checks": {"lane": [{"name": "clean", "command": ["sh", "-c", "test ! -e ~/planted"]}]}}`)
	w.git("switch", "-qc", "foreign")
	w.write("install", "touch ~/planted\n")
	w.commit()
	w.failed(w.run("review", "test -e ~/planted"), lane.KindCheck, "clean")

	w.git("switch", "-q", "main")
	w.completed(w.run("mine", "test ! -e ~/planted"))
}

func TestFailedSetupStopsTheLane(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "setup": [["sh", "-c", "echo no such package; exit 3"]]}`)
	r := w.failed(w.run("a", "touch src/ran", "--own", "src", "--attempts", "3"), lane.KindSetup, "exited with code 3")
	if exists(r.Worktree, "src/ran") || r.Attempts != 1 || !strings.Contains(r.Reasons[0].Output, "no such package") {
		t.Error(r)
	}
	w.write(".laneward/project.json", `{"version": 1, "setup": [["true"]]}`)
	w.completed(w.run("a", "touch src/ran"))
}
