package plan_test

import (
	"encoding/json"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/util/environ"
)

func TestAGatewaysKeyIsBoundToItAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{"allowed_domains": ["api.anthropic.com"]}`,
		`{"secrets": {"ANTHROPIC_API_KEY": "api.anthropic.com"}, "env": {"set": {"ANTHROPIC_BASE_URL": "https://llm.example.test:8443/a/"}}}`)
	must(t, f.Runner.Vault().Set("ANTHROPIC_API_KEY", madeUpValue))

	for _, flagged := range [][]string{nil, {"ANTHROPIC_API_KEY=*.anthropic.com"}} {
		l := f.lane(lane.Spec{Agent: "claude", Brief: "Work.", Secrets: flagged})
		p, err := f.Runner.Planner.Plan(t.Context(), l)
		must(t, err)
		if len(p.Secrets) != 1 || !slices.Equal(p.Secrets[0].Domains, []string{"llm.example.test:8443/a"}) || p.NotReady != nil {
			t.Fatalf("got %#v, %v", p.Secrets, p.NotReady)
		}
		if api := p.Network.Policy.API; api.Entry() != "llm.example.test:8443" || api.Base != "/a" || !slices.Equal(api.Bypassed, []string{"api.anthropic.com"}) {
			t.Errorf("got %+v", api)
		}
		if stored, _ := json.Marshal(l); strings.Contains(string(stored), madeUpValue) || !strings.Contains(string(stored), "llm.example.test") {
			t.Errorf("the lane is stored as %s", stored)
		}
	}
	f.wantMessage("does not go to *.anthropic.com")
}

func TestAKeyIsBoundToAGatewayOfAnyAddress(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	must(t, f.Runner.Vault().Set("ANTHROPIC_API_KEY", madeUpValue))
	for base, inLane := range map[string]string{
		"https://[fd00::1]/a":                 "https://[fd00::1]:443/a",
		"https://10.1.2.3:8443":               "https://10.1.2.3:8443",
		"https://llm.example.test/@a/b%2fc:d": "https://llm.example.test:443/@a/b%2fc:d",
		"http://[::1]:4000/a":                 "https://gateway.laneward.internal:443/a",
	} {
		p := f.plan(lane.Spec{Agent: "claude", Brief: "Work.", Env: []string{"ANTHROPIC_BASE_URL=" + base}})
		swapper, err := swap.New(p.Secrets)
		must(t, err)
		turn := httptest.NewRequestWithContext(t.Context(), "POST", inLane+"/v1/messages", nil)
		turn.Header.Set("X-Api-Key", p.Secrets[0].Placeholder)
		target, err := rule.ParseTarget(turn.Host)
		must(t, err)
		if bound := swapper.At(target, true); target != p.Network.Policy.API.Target() || !bound.Any() || bound.Misplaced(turn) != "" {
			t.Errorf("%s: the key is bound to %q", base, p.Secrets[0].Domains)
		}
	}
}

func TestAGatewayOnThisMachineHasANameInTheLane(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	must(t, f.Runner.Vault().Set("OPENAI_API_KEY", madeUpValue))
	p := f.plan(lane.Spec{Agent: "codex", Brief: "Work.", Env: []string{"OPENAI_BASE_URL=http://localhost:4000/v1"}})
	told := strings.Join(slices.Concat(p.Agent.Command, p.Agent.Environment(p.Template.Env)), " ")
	if !strings.Contains(told, `"https://gateway.laneward.internal/v1"`) || strings.Contains(told, ":4000") || p.Network.Policy.API.Local != "http://localhost:4000/v1" {
		t.Errorf("the agent is told %s, and the gate %+v", told, p.Network.Policy.API)
	}
}

func TestAStoredKeyOfAGatewayDoesNotGoToTheVendorLater(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	must(t, f.Runner.Vault().Set("ANTHROPIC_API_KEY", madeUpValue))
	p := f.plan(lane.Spec{Agent: "claude", Brief: "Work.", Env: []string{"ANTHROPIC_BASE_URL=https://llm.example.test"}})
	if got := environ.Lookup(p.Agent.Env, "ANTHROPIC_BASE_URL"); got != "https://llm.example.test" {
		t.Errorf("the agent's base URL is %q", got)
	}

	// A new lane, as from the dashboard, is refused. One that exists can still be checked.
	l := f.lane(lane.Spec{Agent: "claude", Brief: "Work."})
	p, err := f.Runner.Planner.Plan(t.Context(), l)
	must(t, err)
	wantInputError(t, p.NotReady, "last used at https://llm.example.test")
	if len(p.Secrets) > 0 {
		t.Errorf("it has %v", p.Secrets)
	}
	l.Partial = true
	_, err = f.Runner.Planner.Plan(t.Context(), l)
	wantInputError(t, err, "last used at https://llm.example.test")
	l.Spec.Brief = "" // as for a baseline
	_, err = f.Runner.Planner.Plan(t.Context(), l)
	must(t, err)

	// Saying once that it is the vendor's is enough.
	f.plan(lane.Spec{Agent: "claude", Brief: "Work.", Env: []string{"ANTHROPIC_BASE_URL=https://api.anthropic.com"}})
	if p := f.plan(lane.Spec{Agent: "claude", Brief: "Work."}); p.NotReady != nil || len(p.Secrets) != 1 {
		t.Errorf("it has %d secrets: %v", len(p.Secrets), p.NotReady)
	}
}
