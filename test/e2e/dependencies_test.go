package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// A step of these tests is a script and its inputs.
func step(script string, inputs ...string) lane.InstallStep {
	return lane.InstallStep{Command: []string{"sh", "-ec", script}, Inputs: append([]string{}, inputs...)}
}

// projectWith returns settings with those install steps, and one check that runs a script.
func projectWith(check string, steps ...lane.InstallStep) string {
	text, _ := json.Marshal(map[string]any{
		"version": 1, "install": append([]lane.InstallStep{}, steps...),
		"checks": map[string]any{"lane": []any{map[string]any{"name": "t", "command": []string{"sh", "-exc", check}}}},
	})
	return string(text)
}

// stamp prints a text that is different in every run.
const stamp = "cat /proc/sys/kernel/random/uuid"

// installs counts the install steps that a command said it ran.
func installs(r report) int { return strings.Count(r.stderr, "  install: ") }

func (w *world) installed(want int, r report) report {
	w.t.Helper()
	if installs(r) != want {
		w.t.Fatalf("%d install steps ran, and not %d\n%s", installs(r), want, r.result)
	}
	return r
}

func TestRootAndOthersInstallOnceAndShareCopyOnWrite(t *testing.T) {
	w := newWorld(t, ".gitignore", "deps/\n", "lock", "one\n", ".env", "TOKEN=real\n", ".laneward/project.json", projectWith(
		"grep one deps/lib/list; grep one ~/tool; test ! -e deps/planted; echo scribble > deps/lib/list",
		step(`test "$(ls -A)$LANEWARD_LANE" = lock; mkdir -p deps/lib; cp lock deps/lib/list; cp lock ~/tool`, "lock", "absent")))

	// Whatever an agent does to its dependencies, it keeps, and its checks get the real ones.
	w.installed(1, w.completed(w.run("edits", "grep one deps/lib/list; echo poison | tee deps/lib/list deps/planted ~/tool")))
	w.must(w.sh("edits", "grep poison deps/lib/list ~/tool"))
	deletes := w.installed(0, w.completed(w.run("deletes", "grep one deps/lib/list ~/tool; rm -rf deps ~/tool; echo b > src/a.txt", "--own", "src")))
	w.must(w.sh("deletes", "test ! -e deps; test ! -e ~/tool"))
	w.installed(0, w.completed(w.run("reads", "grep one deps/lib/list; ! touch deps/new", "--read-only")))

	// A lane that has not run starts on them too.
	w.ok("add", "waits", "--", "true")
	w.must(w.sh("waits", "grep one deps/lib/list"))

	w.git("-C", deletes.Worktree, "add", "--all")
	w.git("-C", deletes.Worktree, "commit", "-qm", "Edit")
	if got := w.git("diff", "--name-only", "main", "lane/deletes"); strings.TrimSpace(got) != "src/a.txt" {
		t.Errorf("a commit in the worktree has %q", got)
	}
	w.ok("rm", "edits", "reads", "waits")
}

func TestALaneThatChangesAnInputIsJudgedOnAnInstallOfItsOwn(t *testing.T) {
	w := newWorld(t, ".gitignore", "deps/\n", "tools.lock", "tool\n", "lock", "one\n", "want", "one\n", ".laneward/project.json", projectWith(
		"cmp want deps/list; test -e deps/tool",
		step("mkdir deps; cp tools.lock deps/tool", "tools.lock"),
		step("test -e deps/tool; cat lock */member.lock > deps/list || true; ! grep broken lock", "lock", "*/member.lock")))
	w.installed(2, w.completed(w.run("first", "true")))

	flags := []string{"--own", ".", "--accept", "tests"}
	const upgrade = "echo two | tee lock want; grep one deps/list"
	own := w.installed(1, w.completed(w.run("upgrades", upgrade, flags...)))
	w.contains(own.stderr, "for this lane's own lock")
	w.installed(0, w.completed(w.report(w.laneward("check", "upgrades", "--json"))))
	w.installed(1, w.completed(w.run("alike", upgrade, flags...)))
	w.installed(1, w.completed(w.run("adds", "echo member | tee src/member.lock >> want", flags...)))
	w.installed(0, w.completed(w.run("plain", "true")))

	// Installing by hand is no way around the lock file.
	w.failed(w.run("byhand", "echo two | tee want deps/list", flags...), lane.KindCheck, "t exited")
	w.failed(w.run("breaks", "echo broken > lock", flags...), lane.KindSetup, "exited with code 1")

	// A lane that starts from another's change starts on its dependencies.
	w.installed(1, w.completed(w.run("later", "grep two deps/list", "--after", "upgrades")))

	w.ok("apply", "upgrades")
	w.commit()
	w.installed(1, w.completed(w.run("merged", "grep two deps/list")))

	// An install for inputs that the lane no longer has is deleted.
	w.installed(1, w.completed(w.run("alike", "echo three | tee lock want")))
	kept, _ := filepath.Glob(filepath.Join(filepath.Dir(own.Worktree), "../alike/installs/[^.]*"))
	if len(kept) != 1 {
		t.Errorf("the lane keeps %q", kept)
	}
}

func TestAnInputThatIsALinkBringsItsTarget(t *testing.T) {
	w := newWorld(t, "conf/lock", "one\n", ".laneward/project.json", projectWith("cmp lock ~/lib", step("cp lock ~/lib", "lock")))
	w.noError(os.Symlink("conf/lock", filepath.Join(w.repo, "lock")))
	w.commit()
	r := w.installed(2, w.completed(w.run("a", "grep one ~/lib; echo two > conf/lock", "--own", "conf")))
	w.contains(r.stderr, "for this lane's own conf/lock")
}

func TestAnInstallFollowsItsSurroundingsAndNotTheBranch(t *testing.T) {
	w := newWorld(t, "lock", "one\n", ".laneward/project.json", projectWith("true",
		step(`echo "mode=$MODE" > ~/mode; curl -sf http://origin.example.test/ > ~/optional || true`, "lock")))
	o := w.origin(hello)
	w.git("switch", "-qc", "side")
	w.write("side", "text\n")
	w.commit()
	mapped := o.flags()[2:] // the origin, without leave to reach it
	w.installed(1, w.completed(w.run("offline", "test ! -s ~/optional", mapped...)))
	w.git("switch", "-q", "main")
	w.installed(0, w.completed(w.run("same", "true", mapped...)))
	// What was refused to the first install may be what this lane is allowed.
	w.installed(1, w.completed(w.run("online", "grep hello ~/optional", o.flags()...)))
	w.installed(0, w.completed(w.run("wider", "true", o.flags("--allow", "other.example.test")...)))
	w.installed(1, w.completed(w.run("variable", "grep mode=test ~/mode", o.flags("--env", "MODE=test")...)))
	w.installed(1, w.completed(w.run("mock", "true", w.origin(hello).flags()...)))
}

func TestAnInstallWithAFailedDownloadServesNoOtherLane(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", projectWith("true", step("curl -sf http://origin.example.test/ > ~/optional || true", "README.md")))
	var requests atomic.Int32
	o := w.origin(func(rw http.ResponseWriter, r *http.Request) {
		switch requests.Add(1) {
		case 1:
			rw.WriteHeader(http.StatusServiceUnavailable)
		case 2:
			rw.Header().Set("Content-Length", "100") // and so the reply is cut short
			_, _ = rw.Write([]byte("he"))
		default:
			hello(rw, r)
		}
	})
	r := w.installed(1, w.completed(w.run("unlucky", "test ! -s ~/optional", o.flags()...)))
	w.contains(r.stderr, "a download failed")
	w.installed(1, w.completed(w.report(w.laneward("check", "unlucky", "--json"))))
	w.installed(1, w.completed(w.run("next", "grep hello ~/optional", o.flags()...)))
	w.installed(0, w.completed(w.run("unlucky", "grep hello ~/optional")))
}

func TestSetupsSnapshotNeverHidesWhatWasInstalled(t *testing.T) {
	const setup = `{"setup": [["sh", "-ec", "test -e ~/.cache/pip/wheel || curl -sSf --create-dirs -o ~/.cache/pip/wheel http://origin.example.test/; touch ~/lib"]],`
	settings := projectWith("cmp lock ~/lib", step("cp lock ~/lib", "lock"))
	w := newWorld(t, "lock", "one\n", ".laneward/project.json", strings.Replace(settings, "{", setup, 1))
	var downloads atomic.Int32
	o := w.origin(func(rw http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		hello(rw, r)
	})
	w.completed(w.run("own", "echo two > lock", o.flags("--own", "lock")...))
	w.write("lock", "three\n")
	w.commit()
	w.completed(w.run("later", "cmp lock ~/lib", o.flags()...))
	if downloads.Load() != 1 {
		t.Errorf("setup downloaded %d times", downloads.Load())
	}
}

func TestInstallingAgainWhatGitDoesNotIgnoreIsNoChange(t *testing.T) {
	const install = "rm -rf deps; mkdir deps; cp README.md deps/lib; ln -s lib deps/link"
	w := newWorld(t, ".laneward/project.json", projectWith("cmp README.md deps/link", step(install, "README.md")))
	w.completed(w.run("same", install, "--own", "src"))
	w.failed(w.run("other", "echo README > deps/lib", "--own", "src"), lane.KindOwnership, "deps/lib")
}

func TestAnInstallStartsFromTheDownloadsOfItsOwnHistory(t *testing.T) {
	const script = `mkdir -p ~/.npm/_cacache deps; for name in $(cat lock); do
		test -e ~/.npm/_cacache/$name || curl -sSf -o ~/.npm/_cacache/$name http://origin.example.test/$name
		cp ~/.npm/_cacache/$name deps; touch ~/global-$name; done; sh hook`
	w := newWorld(t, ".gitignore", "deps/\n", "lock", "one\n", "hook", "true\n", ".laneward/project.json",
		projectWith("! grep -r poison deps", step(script, "lock", "hook")))
	var fetched []string
	o := w.origin(func(rw http.ResponseWriter, r *http.Request) {
		fetched = append(fetched, r.URL.Path)
		hello(rw, r)
	})
	w.completed(w.run("first", "true", o.flags()...))

	// A stranger's branch poisons the cache, and then takes on the inputs that main is about to have.
	w.git("switch", "-qc", "foreign")
	w.write("hook", "echo poison > ~/.npm/_cacache/two\n")
	w.commit()
	w.completed(w.run("review", "true", o.flags()...))
	w.write("hook", "true\n", "lock", "two\n")
	w.commit()
	w.failed(w.run("poisoned", "true", o.flags()...), lane.KindCheck, "t exited")

	w.git("switch", "-q", "main")
	w.write("lock", "two\n")
	w.commit()
	w.completed(w.run("mine", "grep hello deps/two; test ! -e deps/one; test ! -e ~/global-one", o.flags()...))
	w.completed(w.run("both", "echo one two > lock", o.flags("--own", "lock")...))
	if !slices.Equal(fetched, []string{"/one", "/two"}) {
		t.Errorf("the downloads were %q", fetched)
	}
}

func TestAStepWithNoInputsServesEveryRepository(t *testing.T) {
	settings := projectWith("true", step(stamp+" > ~/toolchain"), step(stamp+" > ~/project", "README.md"))
	w := newWorld(t, ".laneward/project.json", settings)
	w.installed(2, w.completed(w.run("here", "true")))

	w.repo = filepath.Join(w.dir, "other")
	w.write("README.md", "readme\n", ".laneward/project.json", settings)
	w.git("init", "-q", "-b", "main")
	w.commit()
	w.installed(1, w.completed(w.run("there", "true")))
	same := func(file string) bool { return w.must(w.sh("here", "cat "+file)) == w.must(w.sh("there", "cat "+file)) }
	if !same("~/toolchain") || same("~/project") {
		t.Error("the repositories share the wrong steps")
	}
}

func TestAFailedInstallStopsTheLaneButNotItsShell(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", projectWith("true", step("cat src/a.txt", "README.md")))
	r := w.failed(w.run("a", "touch src/ran", "--own", "src"), lane.KindSetup, "exited with code 1")
	w.contains(r.stderr, "sees no file but its inputs")
	looked := w.sh("a", "test ! -e src/ran")
	w.must(looked)
	w.contains(looked.stderr, "nothing is installed")

	w.write(".laneward/project.json", projectWith("true", step("cat src/a.txt; echo more >> README.md", "README.md", "src")))
	r = w.completed(w.run("a", "! grep more README.md"))
	w.contains(r.stderr, "changed README.md, and lanes do not get that change")
}

func TestALaneThatMendsABrokenLockFilePasses(t *testing.T) {
	w := newWorld(t, "lock", "broken\n", ".laneward/project.json", projectWith("test -e ~/lib", step("grep mended lock > ~/lib", "lock")))
	w.ok("add", "a", "--own", "lock")
	w.must(w.sh("a", "echo mended > lock"))
	w.installed(1, w.completed(w.report(w.laneward("check", "a", "--json"))))
}

func TestSetupAndTheAgentWorkOnWhatWasInstalled(t *testing.T) {
	settings := projectWith("grep generated .venv/made; grep a src/a.txt", step(`mkdir .venv; echo '*' > .venv/.gitignore; cp README.md .venv/lib`, "README.md"))
	settings = strings.Replace(settings, "{", `{"setup": [["sh", "-ec", "test -e .venv/lib; echo generated > .venv/made"]],`, 1)
	w := newWorld(t, ".laneward/project.json", settings)
	// The base does not ignore .venv, and the host does not see the layer's rule.
	r := w.completed(w.run("a", "grep generated .venv/made; touch .venv/cache; rm README.md; test ! -e README.md; git checkout README.md"))
	if len(r.Changed) != 0 {
		t.Errorf("the change is %q", r.Changed)
	}
	w.ok("rm", "a")

	// The rule that the worktree gets is not taken for a file of the agent's.
	for _, id := range []string{"unignored", "ignored"} {
		if r := w.completed(w.run(id, "true")); strings.Contains(r.stdout+r.stderr, ".venv/") {
			t.Errorf("lane %s is told of .venv\n%s", id, r.result)
		}
		w.write(".gitignore", ".venv\n#"+id+"\n")
		w.commit()
	}
}

func TestNPMWorksForAnAgentOnInstalledDependencies(t *testing.T) {
	const npm = "node /opt/npm/bin/npm-cli.js --no-update-notifier --no-audit"
	w := newWorld(t, ".gitignore", "node_modules/\n", "package.json", `{"name": "app", "dependencies": {"tiny": "1"}}`,
		".laneward/project.json", projectWith(`node -e 'for (const name in require("./package.json").dependencies) require(name + "/package.json")'`,
			step(npm+" install --no-package-lock", "package.json", "package-lock.json")))
	files := w.npmFiles("https://npm.example.test")
	const newer = `{"name": "tiny", "version": "2.0.0"`
	files["npm.example.test/archives/newer.tgz"] = w.tarballOf("package/package.json", newer+"}")
	files["npm.example.test/npm/tiny"] = strings.Replace(files["npm.example.test/npm/tiny"], `"versions": {`,
		`"versions": {"2.0.0": `+newer+`, "dist": {"tarball": "https://npm.example.test/archives/newer.tgz"}},`, 1)
	w.useNPMRegistry("https://npm.example.test/npm/")
	flags := slices.Concat(w.serveRegistries(&registries{files: files}, "npm.example.test"), w.withNode(), []string{"--allow", "@npm", "--own", ".", "--accept", "tests"})

	// To upgrade a package npm renames its directory, which an overlay refuses.
	w.installed(2, w.completed(w.run("a", `grep 1.0.0 node_modules/tiny/package.json
		`+npm+` install tiny@2 other@npm:tiny@1; grep 2.0.0 node_modules/tiny/package.json
		`+npm+` ci; test -d node_modules/other
		rm -rf node_modules; test ! -e node_modules`, flags...)))
	w.installed(0, w.completed(w.run("b", "grep 1.0.0 node_modules/tiny/package.json; test ! -e node_modules/other", flags...)))
}

func TestALaneInstallsAgainWhenItsLayersWereDeleted(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", projectWith("test -e ~/tool", step("touch ~/tool", "README.md")))
	r := w.completed(w.run("a", "true"))
	layers, _ := filepath.Glob(filepath.Join(r.Worktree, "../../../cache/*/installs"))
	w.noError(os.RemoveAll(layers[0]))
	w.must(w.sh("a", "test -e ~/tool"))
}
