package allowlist_test

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// onlyImageHasNPM empties the PATH, and has the image's npm name the registry image.test.
func (f *fixture) onlyImageHasNPM() {
	f.t.Setenv("PATH", f.t.TempDir())
	f.AskImage = func(_ context.Context, _ lane.Subject, _ config.Settings, argv []string) ([]byte, error) {
		if argv[0] != "npm" {
			return nil, errors.New("not found")
		}
		return []byte(`registry = "https://image.test/"`), nil
	}
}

func TestARegistryThatTheRepositorysImageNamesIsUntrusted(t *testing.T) {
	f := newFixture(t, `{"image": {"base": "theirs"}}`, `{"allowed_domains": ["@npm"]}`)
	f.onlyImageHasNPM()
	for imageFlag, untrusted := range map[string][]string{"": {"GET,HEAD image.test"}, "mine": nil} {
		_, got := f.resolve(lane.Spec{Image: imageFlag})
		if !slices.Equal(got.Policy.Allowed, []string{"GET,HEAD image.test"}) || !slices.Equal(got.Policy.Untrusted.Entries, untrusted) {
			t.Errorf("with the image %q, got %+v", imageFlag, got.Policy)
		}
	}
}

func TestAPresetThatCannotBeExpandedIsNotAllowed(t *testing.T) {
	f := newFixture(t, `{}`, `{}`)
	f.onlyImageHasNPM()
	if _, err := f.Set(t.Context(), laneA, "@cargo", true, "test"); !fault.IsInput(err) {
		t.Errorf("got %v", err)
	}
	f.wantAllowed("a")
}

func TestARegistryURLThatMayHoldATokenGoesOnlyWhereThePersonAskedForIt(t *testing.T) {
	f := newFixture(t, `{"allowed_domains": ["@npm"]}`, `{}`)
	bin := t.TempDir()
	gittest.Write(t, bin, gittest.Files{"npm": "#!/bin/sh\necho 'registry = \"https://host.test/x7Kq2mW9pL4zR8vN3bT6yH1c/\"'\n"})
	t.Setenv("PATH", bin)

	_, got := f.resolve(lane.Spec{})
	if !slices.Equal(got.Policy.Allowed, []string{"GET,HEAD host.test"}) || len(got.Registries["@npm"].Env) != 0 {
		t.Errorf("for the repository alone, got %+v", got)
	}
	f.wantWarning("may hold a token")
	if _, got = f.resolve(lane.Spec{Allow: []string{"@npm"}}); len(got.Registries["@npm"].Env) == 0 {
		t.Errorf("with --allow, got %+v", got)
	}
}

func TestTheGateRedirectsToTheMirrorOfAListedPreset(t *testing.T) {
	f := newFixture(t, `{}`, `{}`)
	f.onlyImageHasNPM()
	if _, got := f.resolve(lane.Spec{Allow: []string{"@npm"}}); got.Policy.Mirrors["registry.npmjs.org"] != "https://image.test/" {
		t.Errorf("with the preset, got %+v", got.Policy)
	}
	if _, got := f.resolve(lane.Spec{}); len(got.Policy.Mirrors) != 0 {
		t.Errorf("without the preset, got %+v", got.Policy)
	}
}

func TestOnlyASetupThatReadsNPMsVariableGetsIt(t *testing.T) {
	for command, want := range map[string]bool{"npm ci": false, "REGISTRY=$npm_config_registry yarn": true} {
		t.Run(command, func(t *testing.T) {
			f := newFixture(t, `{"allowed_domains": ["@npm"], "setup": [["sh", "-c", "`+command+`"]]}`, `{}`)
			f.onlyImageHasNPM()
			_, got := f.resolve(lane.Spec{})
			if env := got.Registries["@npm"].Env; slices.Contains(env, "npm_config_registry=https://image.test/") != want {
				t.Errorf("got %q", env)
			}
		})
	}
}
