package plan_test

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMain(m *testing.M) { runnertest.Main(m) }

type fixture struct {
	*runnertest.Fixture
	t *testing.T
}

// newFixture makes a repository with that project.json, for a person with that config.json.
func newFixture(t *testing.T, project, personal string) fixture {
	t.Helper()
	f := fixture{runnertest.New(t, gittest.Files{config.ProjectFile: project}), t}
	dir, name := filepath.Split(f.Runner.Dirs.ConfigFile())
	gittest.Write(t, dir, gittest.Files{name: personal})
	f.Runtime.Programs["sh"] = func(*containertest.Call, []string) int { return 0 } // the image has every agent
	return f
}

// lane describes a lane that has no record and no worktree, as a new one has while it is planned.
func (f fixture) lane(spec lane.Spec) *lane.Lane {
	return &lane.Lane{
		ID: "a", Spec: spec, Seed: "seed", DatabaseShape: services.Shape(""),
		Checkout: f.Repo, Repository: filepath.Join(f.Repo, ".git"), Base: gittest.Git(f.t, f.Repo, "rev-parse", "HEAD"),
		Dir: files.Dir(f.Runner.Dirs, "a"), LogDir: f.Runner.Dirs.Logs,
	}
}

func (f fixture) tryPlan(spec lane.Spec) (*plan.Plan, error) {
	return f.Runner.Planner.Plan(f.t.Context(), f.lane(spec))
}

func (f fixture) plan(spec lane.Spec) *plan.Plan {
	f.t.Helper()
	p, err := f.tryPlan(spec)
	must(f.t, err)
	return p
}

func (f fixture) wantMessage(part string) {
	f.t.Helper()
	if !strings.Contains(f.Messages(), part) {
		f.t.Errorf("%q is not in:\n%s", part, f.Messages())
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantInputError(t *testing.T, err error, part string) {
	t.Helper()
	if !fault.IsInput(err) || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want an input error with %q", err, part)
	}
}

// anyCommand makes a lane ready to run.
var anyCommand = []string{"agent"}

func TestFlagsOutrankSettings(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{"image": {"base": "node:22"}, "limits": {"memory": "1g", "pids": 100, "timeout": "5m"}}`, `{}`)

	p := f.plan(lane.Spec{})
	if p.Template.Limits != (sandbox.Limits{Memory: 1 << 30, Pids: 100}) || p.Timeout != 5*time.Minute || p.Recipe.Base != "node:22" || !p.Recipe.Untrusted {
		t.Errorf("from the settings: %+v, %s, %+v", p.Template.Limits, p.Timeout, p.Recipe)
	}
	flagged := f.plan(lane.Spec{Memory: 2 << 30, Timeout: time.Minute, Image: "mine"})
	if flagged.Template.Limits != (sandbox.Limits{Memory: 2 << 30, Pids: 100}) || flagged.Timeout != time.Minute || !reflect.DeepEqual(flagged.Recipe, image.Recipe{Base: "mine"}) {
		t.Errorf("with flags: %+v, %s, %+v", flagged.Template.Limits, flagged.Timeout, flagged.Recipe)
	}
	if p.SetupRecipe == flagged.SetupRecipe {
		t.Error("two images would share what setup left")
	}
}

func TestSettingsThatCannotBeReadGiveNoPlan(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{"checks": `, `{}`)
	l := f.lane(lane.Spec{})
	_, err := f.Runner.Planner.Plan(t.Context(), l)
	wantInputError(t, err, "project.json")

	must(t, os.RemoveAll(f.Repo))
	_, err = f.Runner.Planner.Plan(t.Context(), l)
	wantInputError(t, err, "checkout is gone")
}

func TestALaneGetsOnlyTheVariablesThatArePassed(t *testing.T) {
	t.Setenv("COLOUR", "blue")
	t.Setenv("FLAVOUR", "plain")
	f := newFixture(t, `{}`, `{"env": {"pass": ["COLOUR", "NOT_SET_ANYWHERE"]}}`)

	env := f.plan(lane.Spec{Env: []string{"SIZE=large"}}).Template.Env
	for name, want := range map[string]string{"COLOUR": "blue", "SIZE": "large", "FLAVOUR": "", "HOME": layout.Home} {
		if got := environ.Lookup(env, name); got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
	f.wantMessage("NOT_SET_ANYWHERE is not set here")
}

func TestAToolchainJoinsThePathAfterTheGitShim(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	older, newer, target := gittest.TempDir(t), gittest.TempDir(t), layout.Toolchains+"/sdk"
	gittest.Write(t, newer, gittest.Files{"bin/tool": "#!/bin/sh\n"})

	template := f.plan(lane.Spec{Mounts: []string{older + ":" + target, newer + ":" + target}}).Template
	if !slices.Equal(template.HostMounts, []mounts.Mount{{Source: newer, Target: target}}) {
		t.Errorf("the mounts are %+v", template.HostMounts)
	}
	if path := environ.Lookup(template.Env, "PATH"); !strings.HasPrefix(path, layout.Bin+":/home/lane/.local/bin:/home/lane/go/bin:/home/lane/.cargo/bin:"+target+"/bin:/") {
		t.Errorf("PATH is %s", path)
	}
}

func TestNoMountMayOverlapTheRepositoryOrLanewardsOwnFiles(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	for dir, what := range map[string]string{f.Repo: "the repository", f.Runner.Dirs.State: "Laneward's state", f.Runner.Dirs.Config: "Laneward's config"} {
		_, err := f.tryPlan(lane.Spec{Mounts: []string{dir + ":/mnt/x"}})
		wantInputError(t, err, what)
	}
}

func TestALaneFromABundleGetsNoneOfThePersonsSettings(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{"setup": [["theirs"]]}`, `{"allowed_domains": ["mine.example.test"]}`)
	l := f.lane(lane.Spec{})
	l.Pin = &lane.Pin{RunConfig: lane.RunConfig{Allowed: []string{"recorded.example.test"}, Image: lane.ImageConfig{Name: "node:22", ID: "abc"}}}

	p, err := f.Runner.Planner.Plan(t.Context(), l)
	must(t, err)
	if len(p.Settings.Setup) != 0 || !slices.Equal(p.Network.Policy.Allowed, l.Pin.RunConfig.Allowed) || !reflect.DeepEqual(p.Recipe, image.Recipe{Base: "abc", Untrusted: true}) {
		t.Errorf("setup %q, allowed %q, %+v", p.Settings.Setup, p.Network.Policy.Allowed, p.Recipe)
	}
	if got := f.Runner.Planner.RunConfig(t.Context(), l, p).Image.Name; got != "node:22" {
		t.Errorf("its verdict would name the image %q", got)
	}
}

func TestAPresetThatTheHostLacksIsAskedOfTheImage(t *testing.T) {
	f := newFixture(t, `{}`, `{}`)
	f.Runtime.Programs["npm"] = func(call *containertest.Call, _ []string) int {
		return call.Run("echo", `registry = "https://npm.example.test/"`)
	}
	l := f.lane(lane.Spec{Allow: []string{"@npm"}})
	t.Setenv("PATH", t.TempDir())

	p, err := f.Runner.Planner.Plan(t.Context(), l)
	must(t, err)
	registry := p.HomeFiles[".config/npm/npmrc"]
	if !slices.Equal(p.Network.Policy.Allowed, []string{"GET,HEAD npm.example.test"}) || registry != "registry=https://npm.example.test/\n" {
		t.Errorf("it may reach %q, and npm is pointed at %q", p.Network.Policy.Allowed, registry)
	}
}
