package plan_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestRunConfigNamesWhatCameFromTheHostWithoutValuesOrPaths(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	must(t, f.Runner.Vault().Set("API_TOKEN", madeUpValue))
	must(t, f.Runner.Vault().Set("ANTHROPIC_API_KEY", "made-up-api-key"))
	dir := gittest.TempDir(t)
	gittest.Write(t, dir, gittest.Files{"data/file": ""})
	spec := withToken.With(lane.Spec{
		Agent: "claude", Env: []string{"SIZE=large"}, Mounts: []string{dir + "/data:/mnt/data"},
		MapHosts: []string{"api.example.test:443=127.0.0.1:8443"},
	})

	got := f.Runner.Planner.RunConfig(t.Context(), f.lane(spec), f.plan(spec))
	want := lane.HostInputs{Env: []string{"SIZE"}, MapHosts: []string{"api.example.test:443"}, Mounts: []string{"/mnt/data"}, Secrets: []string{"API_TOKEN"}}
	if !reflect.DeepEqual(got.HostInputs, want) {
		t.Errorf("got %+v, want %+v", got.HostInputs, want)
	}
	if got.Image.Name != image.DefaultBase || got.Database.Image.Name != image.DefaultDatabase {
		t.Errorf("the images are %+v and %+v", got.Image, got.Database.Image)
	}
}

func TestRunConfigHasWhatWasAllowedWhileTheLaneRan(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	p := f.plan(lane.Spec{})
	_, err := f.Runner.Allowlists.Set(t.Context(), allowlist.Scope{Dir: f.Repo}, "late.example.test", true, "test")
	must(t, err)

	if got := f.Runner.Planner.RunConfig(t.Context(), f.lane(lane.Spec{}), p); !slices.Equal(got.Hosts, []string{"late.example.test"}) {
		t.Errorf("got %q", got.Hosts)
	}
}

func TestLanesShareResultsOnTheBaseOnlyIfTheirChecksGetTheSame(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	must(t, f.Runner.Vault().Set("ANTHROPIC_API_KEY", madeUpValue))
	keyOf := func(spec lane.Spec) string {
		key, err := f.Runner.Planner.ChecksKey(t.Context(), f.lane(spec), f.plan(spec))
		must(t, err)
		return key
	}
	usual := keyOf(lane.Spec{})
	if keyOf(lane.Spec{Agent: "claude", Brief: "Work.", Owned: ownership.Owned{"src"}}) != usual {
		t.Error("what only the agent gets changes the key")
	}
	for _, spec := range []lane.Spec{
		{Image: "other"}, {Memory: 1 << 30}, {Allow: []string{"api.example.test"}}, {Env: []string{"SIZE=large"}}, {Database: new(false)},
	} {
		if keyOf(spec) == usual {
			t.Errorf("%+v does not change the key", spec)
		}
	}
	gittest.Commit(t, f.Repo, nil)
	if keyOf(lane.Spec{}) == usual {
		t.Error("another base does not change the key")
	}
}
