package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
)

func TestALaneIsReproducedElsewhere(t *testing.T) {
	w := newWorld(t, ".gitignore", ".env\n", "src/old", "old\n", "check", `#!/bin/sh -e
. ./.env
test "$(`+psql+`'select name from made')" = by-migration
test -e ~/download -a ! -e src/old -a -L src/link
src/run
`, "migrate", "#!/bin/sh\n"+psql+`"create table made as select 'by-migration' as name"`,
		".laneward/project.json", `{"version": 1, "setup": [["sh", "-c", "echo x > ~/download"]], "database": {"migrate": ["./migrate"]},
			"checks": {"lane": [{"name": "test", "command": ["./check"]}]}}`)
	w.write(".env", "DATABASE_URL=postgres://me:mine@db.example.test/app\n", "../tool/file", "")
	r := w.completed(w.run("a", `rm src/old; ln -s run src/link; printf '#!/bin/sh\n' > src/run; chmod +x src/run; head -c 99 /dev/urandom > src/random`,
		"--own", "src", "--mount", filepath.Join(w.dir, "tool")))
	file := w.bundle("a")

	w.noError(os.Symlink(file, filepath.Join(w.dir, "link")))
	w.refused("not a regular file", "bundle", "a", "-o", "../link")
	w.refused("not a regular file", "bundle", "a", "-o", "-")

	// Nothing that happens after the verdict is in the bundle.
	w.write(".laneward/project.json", `{"version": 1}`)
	w.commit()
	w.git("gc", "--quiet", "--aggressive")
	w.sh("a", "curl -s http://later.example.test; git commit")
	if w.read(file) != w.read(w.bundle("a")) {
		t.Error("the same lane gave different bytes")
	}
	if all := w.inBundle(file); strings.Contains(all, w.dir) || strings.Contains(all, r.Worktree) {
		t.Errorf("the bundle holds a host path:\n%s", all)
	}

	ci := w.elsewhere()
	ci.env = append(ci.env, "GITHUB_ACTIONS=true", "GITHUB_STEP_SUMMARY="+filepath.Join(ci.dir, "summary"))
	out := ci.laneward("replay", file, "--junit", "reports/junit.xml")
	w.contains(ci.must(out), "a  reproduced: completed, as recorded", "✓ check test  passed      passed", "owns src", "~/download, ./migrate", "the content of .env",
		"taken from the record: the agent's exit code (0)", "4 files, the same as recorded (tree "+r.Tree[:12], "the lane had .../tool")
	w.contains(out.stderr, "::stop-commands::")
	w.contains(w.read(ci.repo, "reports/junit.xml"), `tests="4" failures="0"`, `<testcase name="check test" classname="a"`)
	w.contains(w.read(ci.dir, "summary"), "| ✓ | check test | passed | passed |")
	if ci.noTemporaries(); exists(ci.dir, "state") {
		t.Error("the replay made state")
	}
}

func TestReplayFindsOutAFalseRecord(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sh", "-c", "echo it broke; exit 3"]}]}}`)
	w.failed(w.run("a", "echo same > src/same; date +%N > src/time; echo > README.md", "--own", "src"), lane.KindCheck, "test")
	file := w.bundle("a", "--thin")
	ci := w.elsewhere()
	ci.refused("needs a checkout", "replay", file)
	before := w.git("count-objects", "-v") + w.git("for-each-ref")

	forged := w.forge(file, func(r *bundle.Record) {
		r.Status, r.Verdict.Reasons, r.Verdict.Changed, r.Verdict.Checks[0].Status = lane.Completed, nil, nil, lane.CheckPassed
	})
	r := ci.replay(1, forged, "--checkout", w.repo, "--junit", "junit.xml")
	if r.Same || r.Reproduced.Status != lane.Failed || len(r.Reproduced.Changed) != 3 {
		t.Error(r)
	}
	w.contains(w.read(ci.repo, "junit.xml"), `failures="3"`, "README.md is outside owned_paths", "it broke")

	r = ci.replay(0, file, "--checkout", w.repo, "--rerun")
	if !slices.Equal(r.Differing, []string{"src/time"}) || len(r.Trusted) > 0 || r.Reproduced.Status != lane.Failed {
		t.Error(r)
	}
	if after := w.git("count-objects", "-v") + w.git("for-each-ref"); after != before {
		t.Errorf("the checkout changed from\n%s\nto\n%s", before, after)
	}

	whole := w.read(file)
	ci.write("cut", whole[:len(whole)/2])
	ci.refused("truncated", "replay", "cut", "--junit", "junit.xml")
	w.contains(w.read(ci.repo, "junit.xml"), `errors="1"`, "truncated")
	ci.refused("lacks the tree", "replay", "--keep", "--checkout", w.repo, w.forge(file, func(r *bundle.Record) { r.Verdict.Tree = strings.Repeat("1", 40) }))
	if ci.noTemporaries(); ci.ok("ls", "--json") != "[]\n" {
		t.Error("a refused bundle left a lane")
	}
}

func TestOnlyReplaysFlagsReachIntoTheHost(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "allowed_domains": ["192.0.2.1"], "checks": {"lane": [
		{"name": "mount", "command": ["test", "-e", "/mnt/tool/file"]}, {"name": "env", "command": ["printenv", "FLAVOUR"]},
		{"name": "secret", "command": ["printenv", "SERVICE"]}, {"name": "host", "command": ["curl", "-fsS", "http://origin.example.test:81"]},
		{"name": "address", "command": ["curl", "-fsS", "http://192.0.2.1"]}]}}`)
	w.write("../tool/file", "")
	o, tool := w.origin(hello), filepath.Join(w.dir, "tool")+":/mnt/tool"
	byName, byAddress := "origin.example.test:81="+o.address, "192.0.2.1:80="+o.address
	flags := []string{"--mount", tool, "--env", "FLAVOUR=mint", "--secret", "SERVICE=service.example.test", "--map-host", byName, "--map-host", byAddress}
	w.storeSecret("SERVICE", madeUpKey)
	w.completed(w.run("a", "true", append(flags, "--allow", "origin.example.test:81")...))
	file := w.bundle("a")
	// Without that entry, so that no name is looked up outside this machine.
	unlisted := w.forge(file, func(r *bundle.Record) {
		r.RunConfig.Allowed = slices.DeleteFunc(r.RunConfig.Allowed, func(entry string) bool { return entry == "origin.example.test:81" })
	})

	ci := w.elsewhere()
	ci.storeSecret("SERVICE", madeUpKey)
	ci.configure(ci.encode(map[string]any{
		"mounts": []string{tool}, "env": map[string]any{"pass": []string{"FLAVOUR=mint"}}, "secrets": map[string]string{"SERVICE": "service.example.test"},
		"allowed_domains": []string{"origin.example.test:81", "192.0.2.1"}, "map_hosts": []string{byName, byAddress},
	}))
	ci.git("init", "-q")
	ci.git("commit", "-qm", "commit", "--allow-empty")
	ci.ok("add", "a")
	requests := o.requests.Load()
	r := ci.replay(1, unlisted, "--keep")
	for _, check := range r.Reproduced.Checks {
		if check.Status != lane.CheckFailed {
			t.Errorf("the check %s did not fail\n%s", check.Name, r)
		}
	}
	w.contains(r.stderr, "its allowlist: service.example.test\n", "--allow 192.0.2.1")
	w.contains(r.drift(), "had /mnt/tool;", "had SERVICE;", "had FLAVOUR;", "had 192.0.2.1:80, origin.example.test:81;")

	// A lane that is kept stays on the recorded terms.
	ci.ok("allow", "--lane", r.KeptAs, "192.0.2.1")
	if check := ci.laneward("net", "check", "--json", "--lane", r.KeptAs, "http://192.0.2.1"); strings.Contains(check.stdout, o.address) {
		t.Errorf("the person's map_hosts apply\n%s", check)
	}
	w.contains(ci.must(ci.sh(r.KeptAs, `cat src/a.txt; git log --oneline; test ! -e /mnt/tool -a -z "$FLAVOUR$SERVICE"`)), "a\n", r.Base[:7])
	kept := ci.show(r.KeptAs)
	if ci.ok("rm", r.KeptAs); r.KeptAs != "a-2" || exists(kept.Checkout) || o.requests.Load() != requests {
		t.Errorf("%d requests\n%s", o.requests.Load()-requests, kept)
	}

	if r = ci.replay(0, file, append(flags, "--allow", "192.0.2.1")...); len(r.Drift) > 0 {
		t.Error(r.drift())
	}
	ci.refused("Laneward's state", "replay", file, "--mount", filepath.Join(ci.dir, "state")+":/mnt/state")
}

func TestWhatNoTreeShowsIsTakenOnTrust(t *testing.T) {
	w := newWorld(t)
	w.completed(w.run("first", "echo > README.md", "--own", "README.md"))
	r := w.completed(w.run("a", `echo > "$(printf 'src/\377')"`, "--own", "src", "--after", "first"))
	file := w.bundle("a")
	if w.sh("a", "mkdir src/.git"); len(w.show("a").Reasons) > 0 || w.read(w.bundle("a")) != w.read(file) {
		t.Error("a command after the verdict is in the bundle")
	}

	r = w.completed(w.run("b", "true", "--own", "src", "--after", "first"))
	w.noError(os.WriteFile(filepath.Join(r.Worktree, "git~1"), nil, 0o644))
	w.failed(w.report(w.laneward("check", "b", "--json")), lane.KindOwnership, "git~1")
	// A host without the tool allows what was recorded, and does not ask the bundle's image.
	ci := w.elsewhere()
	ci.write("bin/cargo", "#!/bin/sh\nexit 1\n")
	ci.env = append(ci.env, "PATH="+filepath.Join(ci.repo, "bin")+":"+os.Getenv("PATH"))
	got := ci.replay(0, w.forge(w.bundle("b"), func(r *bundle.Record) {
		r.RunConfig.Allowed, r.RunConfig.Hosts = []string{"@cargo"}, []string{"192.0.2.1", "crates.example.test"}
	}))
	w.contains(strings.Join(got.Trusted, "\n"), "git~1 is outside", "earlier lanes made of commit", "in README.md")
	w.contains(got.stderr, "its allowlist: crates.example.test\n", "--allow 192.0.2.1")
}

func TestAFailedSetupIsTriedAgain(t *testing.T) {
	w := newWorld(t, ".gitignore", "installed\n", ".laneward/project.json", `{"version": 1, "setup": [["sh", "-c", "printenv READY > installed"]]}`)
	w.failed(w.run("a", "true"), lane.KindSetup, "printenv")
	file, ci := w.bundle("a"), w.elsewhere()
	ci.replay(0, file)
	r := ci.replay(1, file, "--env", "READY=yes", "--keep")
	if last := r.Results[len(r.Results)-1]; last.Name != "setup" || last.Reproduced != "passed" || w.read(ci.show("a").Worktree, "installed") != "yes\n" {
		t.Error(r)
	}
	w.contains(w.inBundle(ci.bundle("a")), `"name": "localhost/laneward-base:latest"`)
}

func TestOnlyARerunNeedsTheAgentsKey(t *testing.T) {
	w := newAgentWorld(t, "codex", slices.Concat(greet, greet)...)
	w.greeted(w.runAgent())
	file := w.bundle("a")
	if strings.Contains(w.inBundle(file), madeUpKey) {
		t.Error("the bundle holds the key")
	}
	w.setKeys()
	w.replay(0, file)
	w.refused("OPENAI_API_KEY", append([]string{"replay", file, "--rerun"}, w.mapping...)...)
	w.storeSecret("OPENAI_API_KEY", madeUpKey)
	if r := w.replay(0, file, append(w.mapping, "--rerun")...); r.Reproduced.Tree != r.Recorded.Tree || !strings.Contains(r.stderr, "The reader is greeted.") {
		t.Error(r)
	}
}

func TestRootAndOthersReplayAVersion1Bundle(t *testing.T) {
	ci := newWorld(t).elsewhere()
	file, err := filepath.Abs("../../internal/replay/bundle/testdata/v1.lane.tar.gz")
	ci.noError(err)

	// What a replay leaves when it is killed, the next one removes.
	endless := ci.forge(file, func(r *bundle.Record) {
		r.RunConfig.Setup, r.RunConfig.Checks[0].Command = nil, []string{"sleep", "600"}
	})
	var left []string
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		p := ci.background("replay", endless)
		p.await("check greet")
		left = ci.temporaries()
		ci.noError(p.Process.Signal(signal))
		if r := p.wait(); len(left) != 1 || signal == syscall.SIGTERM && (r.code != 143 || exists(left[0])) {
			t.Fatalf("%v\n%s", left, r)
		}
	}
	r := ci.replay(0, file)
	if ci.noTemporaries(left...); r.Reproduced.Status != lane.Completed || r.Reproduced.Checks[0].Status != lane.CheckPassed {
		t.Error(r)
	}
}
