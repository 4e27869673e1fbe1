package allowlist_test

import (
	"slices"
	"strings"
	"testing"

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

func TestARevokeCutsTheAPIUntilAnEntryNamesItsHost(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	spec := lane.Spec{Agent: "codex"}
	f.set(laneA, codexAPI, false)
	if _, got := f.resolve(spec); len(got.Policy.API.Reachable()) > 0 {
		t.Errorf("got %+v", got.Policy.API)
	}
	if result := f.set(laneA, "GET api.openai.com/v1/models", true); result.Warning != "" {
		t.Errorf("got %+v", result)
	}
	if _, got := f.resolve(spec); len(got.Policy.API.Reachable()) == 0 {
		t.Errorf("got %+v", got.Policy.API)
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
