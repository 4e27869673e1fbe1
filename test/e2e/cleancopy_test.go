package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// manyFiles are enough for the checks to get a thin copy.
func manyFiles(more ...string) []string {
	for i := range 510 {
		more = append(more, fmt.Sprintf("lib/%d/%d.txt", i%10, i), fmt.Sprintln(i))
	}
	return more
}

func TestRootAndOthersCheckALargeBaseWithoutCopyingIt(t *testing.T) {
	// Even git's plumbing, which goes by the times of files, must see the change and no more.
	const check = `grep 'overlay /workspace' /proc/mounts; test ! -e lib/0; test ! -e build; ! grep real .env; grep 1 lib/1/1.txt
		git diff-index --name-only HEAD | grep -v ^lib/0/ | diff - expected; echo scribble > lib/1/1.txt; rm -r lib/2`
	w := newWorld(t, manyFiles(".gitignore", "build\n", ".env", "TOKEN=real-value-123\n", "expected", "src/a.txt\n", "old/file", "text\n",
		".laneward/project.json", projectWith(check))...)
	const agent = "rm -r lib/0; echo b > src/a.txt; touch build"
	r := w.completed(w.run("first", agent, "--own", "."))

	// A later commit is laid over the same copy.
	w.git("rm", "-qr", "old")
	w.write("lib/3/3.txt", "later\n", ".laneward/project.json", projectWith("test ! -e old; grep later lib/3/3.txt; test -d lib/2; "+check))
	w.commit()
	w.completed(w.run("second", agent, "--own", "."))
	if copies, _ := filepath.Glob(filepath.Join(r.Worktree, "../../../cache/*/copies/[^.]*")); len(copies) != 1 {
		t.Errorf("the copies are %q", copies)
	}
	w.failed(w.run("wrong", agent+"; echo 2 > lib/1/1.txt", "--own", "."), lane.KindCheck, "t exited")
}

func TestACheckThatRenamesADirectoryGetsAWholeCopy(t *testing.T) {
	w := newWorld(t, manyFiles(".laneward/project.json", projectWith(`node -e 'fs.renameSync("lib", "moved")'`))...)
	r := w.completed(w.run("a", "true", w.withNode()...))
	w.contains(r.stderr, "check t, with every file copied")
}

func TestLanesStartOnWhatABaselineInTheirHistoryCompiled(t *testing.T) {
	// The package imports nothing, so that none of the standard library has to be compiled.
	const check = "go build ./small; touch ~/left"
	w := newWorld(t, "go.mod", "module example.test/app\n\ngo 1.22\n", "small/small.go", "package small\n",
		".laneward/project.json", projectWith("test ! -e ~/left; "+check))
	goroot, err := exec.Command("go", "env", "GOROOT").Output()
	w.noError(err)
	flags := []string{"--mount", strings.TrimSpace(string(goroot)) + ":/opt/toolchains/go"}
	const compiles = `go build -x ./small 2>&1 | grep -q '/compile '`

	w.git("switch", "-qc", "foreign")
	w.write("foreign", "text\n")
	w.commit()
	w.ok(append([]string{"baseline"}, flags...)...)
	w.git("switch", "-q", "main")
	w.completed(w.run("cold", compiles, flags...))

	w.ok(append([]string{"baseline"}, flags...)...)
	w.write("later", "text\n")
	w.commit()
	w.completed(w.run("warm", "if "+compiles+"; then exit 1; fi; test -s ~/.cache/go-build/testexpire.txt; test ! -e ~/left", flags...))
}

func TestTheChecksFilesAreNewerThanWhatWasBuiltBefore(t *testing.T) {
	settings := projectWith("test lib/1/1.txt -nt ~/installed; test lib/1/1.txt -nt ~/.cache/pip/built", step("touch ~/installed", "lock"))
	settings = strings.Replace(settings, "{", `{"setup": [["sh", "-c", "grep -q $(cat go.sum) ~/.cache/pip/built || install -D go.sum ~/.cache/pip/built"]],`, 1)
	w := newWorld(t, manyFiles("lock", "one\n", "go.sum", "one\n", ".laneward/project.json", settings)...)
	w.completed(w.run("first", "true"))
	w.write("go.sum", "two\n")
	w.commit()
	w.completed(w.run("snapshot", "true"))
	w.completed(w.run("install", "echo two > lock", "--own", "lock"))
}

func TestLanesStartOnTheDependenciesThatCargoBuiltInABaseline(t *testing.T) {
	const build = usePrefix + "test -e app/Cargo.toml || { test ! -e app; exit; }; cd app; cargo build -v 2>~/built || { cat ~/built; exit 1; }\n"
	w := newWorld(t, manyFiles(".gitignore", "target\nCargo.lock\n", "app/src/lib.rs", "",
		"app/Cargo.toml", "[package]\nname = 'app'\nversion = '1.0.0'\n[dependencies]\ntiny = '1'\n",
		".laneward/project.json", projectWith(build))...)
	_, flags := w.serveCrates()
	w.ok(append([]string{"baseline"}, flags...)...)

	const warm = build + "grep 'Fresh tiny' ~/built; grep 'Compiling app' ~/built"
	w.write(".laneward/project.json", projectWith(warm))
	flags = append(flags, "--own", "app")
	w.completed(w.run("warm", warm, flags...))
	w.failed(w.run("broken", "echo wrong > app/src/lib.rs; touch -d 2001-01-01 app/src/lib.rs", flags...), lane.KindCheck, "t exited")
	w.completed(w.run("deletes", "rm -r app", flags...))
}
