package allowlist_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/lane"
)

const codexAPI = "api.openai.com"

func TestOnlyThePersonsEntryForItsHostWidensTheAPI(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{"allowed_domains": ["api.openai.com"]}`, `{"allowed_domains": ["*.openai.com"], "vendor_search": true}`)
	spec := lane.Spec{Agent: "codex", Secrets: []string{"OPENAI_API_KEY=" + codexAPI}}
	_, got := f.resolve(spec)
	if api := got.Policy.API; api.Kind != "openai" || !slices.Equal(api.Reachable(), []string{codexAPI}) || len(api.Widened) > 0 || !api.Search {
		t.Errorf("got %+v", api)
	}

	spec.Allow = []string{"POST api.openai.com/v1/embeddings"}
	if result := f.set(laneA, codexAPI, true); !strings.Contains(result.Warning, "send the repository anywhere") {
		t.Errorf("got %+v", result)
	}
	if _, got = f.resolve(spec); !slices.Equal(got.Policy.API.Widened, []string{spec.Allow[0], codexAPI}) {
		t.Errorf("got %+v", got.Policy.API)
	}
}

func TestARevokeTakesThePlainEntryFirstAndThenTheTurns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{"allowed_domains": ["api.openai.com", "POST api.openai.com/v1/embeddings"]}`)
	l := &lane.Lane{ID: "c", Status: lane.Pending, Checkout: f.repo, Repository: filepath.Join(f.repo, ".git"), Dir: t.TempDir(), Spec: lane.Spec{Agent: "codex"}}
	must(t, f.Store.Put(t.Context(), l))
	laneC, everywhere := allowlist.Scope{Lane: "c"}, allowlist.Scope{Everywhere: true}
	for i, step := range []struct {
		scope   allowlist.Scope
		entry   string
		allowed bool
		warning string
		turns   bool
	}{
		{everywhere, codexAPI, false, "revoke --lane ID", true},
		{laneC, codexAPI, true, "anywhere", true},
		{laneC, codexAPI, false, "revoke the host again", true},
		{laneC, codexAPI, false, "allow --lane c GET api.openai.com/v1/models", false},
		{laneC, "GET api.openai.com/v1/models", true, "", true},
	} {
		result := f.set(step.scope, step.entry, step.allowed)
		policy, err := f.Current(t.Context(), "c", f.repo)
		must(t, err)
		if !strings.Contains(result.Warning, step.warning) || result.StillAllowedBy != "" || policy.API.Revoked == step.turns {
			t.Errorf("step %d: got %+v and %+v", i, result, policy.API)
		}
	}
}

func TestALanesOwnEndpointIsItsAPI(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	const gateway = "llm.example.test:8443"
	spec := lane.Spec{Agent: "codex", Endpoint: lane.Endpoint{
		Agent: "codex", API: "openai", URL: "https://" + gateway + "/a", Gateway: true, Bypassed: []string{codexAPI},
	}}
	must(t, f.Store.Put(t.Context(), &lane.Lane{ID: "c", Status: lane.Pending, Checkout: f.repo, Repository: filepath.Join(f.repo, ".git"), Dir: t.TempDir(), Spec: spec}))
	for i, step := range []struct {
		entry   string
		allowed bool
		warning string
		turns   bool
	}{
		{codexAPI, true, "", true},
		{"llm.example.test", true, "", true}, // that is another port
		{gateway, true, "anywhere", true},
		{gateway, false, "revoke the host again", true},
		{gateway, false, "allow --lane c GET " + gateway + "/a/models", false},
		{"GET " + gateway + "/a/models", true, "", true},
	} {
		result := f.set(allowlist.Scope{Lane: "c"}, step.entry, step.allowed)
		policy, err := f.Current(t.Context(), "c", f.repo)
		must(t, err)
		isRight := strings.Contains(result.Warning, step.warning) && (step.warning == "") == (result.Warning == "")
		if !isRight || policy.API.Entry() != gateway || policy.API.Revoked == step.turns {
			t.Errorf("step %d: got %+v and %+v", i, result, policy.API)
		}
	}
}

func TestARevokeSaysWhatItLeavesOpen(t *testing.T) {
	t.Parallel()
	const reads = "GET code.test/org/"
	f := newFixture(t, `{}`, `{"allowed_domains": ["code.test", "GET code.test/org/"]}`)
	for _, step := range [][2]string{
		{"PUT code.test/org/", "code.test"},
		{"code.test", ""}, // the narrower entry is meant to stay
		{"code.test", reads},
		{reads, ""},
	} {
		if got := f.set(laneA, step[0], false); got.StillAllowedBy != step[1] || got.Warning != "" {
			t.Errorf("%s: got %+v", step[0], got)
		}
	}
}
