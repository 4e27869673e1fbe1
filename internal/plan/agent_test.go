package plan_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/util/environ"
)

func TestTheEnvironmentChoosesAnAgentOnlyForALaneThatHasNone(t *testing.T) {
	t.Setenv("LANEWARD_AGENT", " Codex ")
	f := newFixture(t, `{}`, `{}`)
	for want, spec := range map[string]lane.Spec{"codex": {}, "claude": {Agent: "CLAUDE"}, "": {Command: anyCommand}} {
		if got, err := plan.ChooseAgent(f.Runner.Dirs, spec); err != nil || got.Agent != want {
			t.Errorf("for %+v got %q, %v", spec, got.Agent, err)
		}
	}
	_, err := plan.ChooseAgent(f.Runner.Dirs, lane.Spec{Agent: "nobody"})
	wantInputError(t, err, "unknown agent")
}

func TestALaneThatCannotStartStillHasAPlan(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	for why, spec := range map[string]lane.Spec{
		"has no agent to run":    {},
		"claude needs a brief":   {Agent: "claude"},
		"or ANTHROPIC_API_KEY":   {Agent: "claude", Brief: "Work."},
		"API_TOKEN has no value": {Command: anyCommand, Secrets: []string{"API_TOKEN=api.example.test"}},
	} {
		wantInputError(t, f.plan(spec).NotReady, why)
	}
}

func TestAPresetGetsOneKeyWhichIsTheAgentsAlone(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{}`, `{}`)
	must(t, f.Runner.Vault().Set("ANTHROPIC_API_KEY", "made-up-api-key"))
	must(t, f.Runner.Vault().Set("CLAUDE_CODE_OAUTH_TOKEN", madeUpValue))

	p := f.plan(lane.Spec{Agent: "claude", Brief: "Work."})
	if p.NotReady != nil || p.Agent.Command[0] != "claude" || len(p.Secrets) != 1 {
		t.Fatalf("not ready: %v; command %q; secrets %v", p.NotReady, p.Agent.Command, p.Secrets)
	}
	key := p.Secrets[0]
	if key.Value != madeUpValue || !key.AgentOnly || !slices.Equal(key.Domains, []string{"api.anthropic.com"}) {
		t.Errorf("got %#v", key)
	}
	if !slices.Equal(p.Agent.Env, []string{"CLAUDE_CODE_OAUTH_TOKEN=" + key.Placeholder}) || environ.Lookup(p.Template.Env, key.Name) != "" {
		t.Errorf("the agent gets %q, and every container %q", p.Agent.Env, p.Template.Env)
	}

	shared := f.plan(lane.Spec{Agent: "claude", Brief: "Work.", Secrets: []string{key.Name + "=api.anthropic.com"}})
	if len(shared.Secrets) != 1 || shared.Secrets[0].AgentOnly || environ.Lookup(shared.Template.Env, key.Name) != key.Placeholder {
		t.Errorf("with --secret, got %#v", shared.Secrets)
	}
}

func TestAnAgentThatTheImageLacksIsMountedFromTheHost(t *testing.T) {
	f := newFixture(t, `{}`, `{}`)
	f.Runtime.Programs["sh"] = func(*containertest.Call, []string) int { return 1 }
	must(t, f.Runner.Vault().Set("ANTHROPIC_API_KEY", madeUpValue))
	spec := lane.Spec{Agent: "claude", Brief: "Work."}

	t.Setenv("LANEWARD_AGENT_BIN", filepath.Join(t.TempDir(), "missing"))
	wantInputError(t, f.plan(spec).NotReady, "LANEWARD_AGENT_BIN")

	native, err := os.Executable() // any native program will do, since nothing runs it
	must(t, err)
	t.Setenv("LANEWARD_AGENT_BIN", native)
	p := f.plan(spec)
	if got := p.Template.HostMounts; p.NotReady != nil || len(got) != 1 || got[0].Target != p.Agent.Command[0] {
		t.Errorf("not ready: %v; mounts %+v; command %q", p.NotReady, got, p.Agent.Command)
	}
}

func TestARepositorysVariablesDoNotSteerTheAgent(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{"env": {"set": {"ANTHROPIC_BASE_URL": "http://localhost:4010", "ANTHROPIC_API_KEY": "test", "CI": "1"}}}`,
		`{"env": {"set": {"ANTHROPIC_MODEL": "mine"}}}`)
	must(t, f.Runner.Vault().Set("CLAUDE_CODE_OAUTH_TOKEN", madeUpValue))

	p := f.plan(lane.Spec{Agent: "claude", Brief: "Work."})
	agents := p.Agent.Environment(p.Template.Env)
	for name, toAgent := range map[string]bool{"ANTHROPIC_BASE_URL": false, "ANTHROPIC_API_KEY": false, "ANTHROPIC_MODEL": true, "CI": true} {
		if environ.Lookup(p.Template.Env, name) == "" || (environ.Lookup(agents, name) != "") != toAgent {
			t.Errorf("%s: the checks get %q, and the agent %q", name, p.Template.Env, agents)
		}
	}
}

func TestAServiceCannotStandInForTheAgentsAPI(t *testing.T) {
	t.Parallel()
	f := newFixture(t, `{"database": {"hosts": ["api.anthropic.com"]}}`, `{}`)
	_, err := f.tryPlan(lane.Spec{Agent: "claude", Brief: "Work."})
	wantInputError(t, err, "a service has the name api.anthropic.com")

	_, err = f.tryPlan(lane.Spec{Agent: "claude", Brief: "Work.", Database: new(false)})
	must(t, err)
}

func TestARepositoryCannotUnsetAPresetsVariable(t *testing.T) {
	t.Parallel()
	const name = "OPENCODE_DISABLE_PROJECT_CONFIG"
	f := newFixture(t, `{"env": {"set": {"`+name+`": "0"}}}`, `{}`)
	must(t, f.Runner.Vault().Set("OPENAI_API_KEY", madeUpValue))
	for want, flags := range map[string][]string{"1": nil, "mine": {name + "=mine"}} {
		p := f.plan(lane.Spec{Agent: "opencode", Brief: "Work.", Env: flags})
		if got := environ.Lookup(p.Agent.Environment(p.Template.Env), name); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
