package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/fault"
)

// tierVariable returns the environment variable that chooses the model for a tier:
// "fast", "balanced" or "deep". An empty model means "balanced". For any other
// model it returns "".
func tierVariable(model string) string {
	tier := strings.ToUpper(cmp.Or(model, "balanced"))
	if !slices.Contains([]string{"FAST", "BALANCED", "DEEP"}, tier) {
		return ""
	}
	return "LANEWARD_MODEL_" + tier
}

// modelName resolves a tier to the model that the person chose for it, or to "" if
// they chose none. It returns any other model unchanged.
func modelName(model string, getenv func(string) string) string {
	if variable := tierVariable(model); variable != "" {
		return strings.TrimSpace(getenv(variable))
	}
	return model
}

// Command returns the command line that starts the agent, which then reads its prompt
// from stdin. program is what starts it in the lane. model is "", a tier or a model's name.
func (p *Preset) Command(choices Choices, program []string, model string, getenv func(string) string) ([]string, error) {
	argv := slices.Concat(program, p.settings(choices).args)
	f := choices.fields()
	name := modelName(model, getenv)
	if name == "" {
		return append(argv, f.fillAll(p.tierArgs[strings.ToLower(model)])...), nil
	}
	startsArgument := slices.ContainsFunc(p.modelArgs, func(arg string) bool { return strings.HasPrefix(arg, "{model}") })
	switch {
	case len(p.modelArgs) == 0 && model != "":
		return nil, fault.Input("the preset %s cannot choose a model", p.Name).Hint(`give it "model": ["--model={model}"] in your config`)
	case !p.hasProviderFor(name):
		return nil, fault.Input("%s needs a provider before the model's name, and %q has none that it knows", p.Name, name).
			Hint("start the name with one of %s", strings.Join(p.modelPrefixes(), ", "))
	case startsArgument && strings.HasPrefix(name, "-"):
		return nil, fault.Input("the model %q would be read as an option", name).Hint("pass --model NAME")
	}
	f["model"] = name
	return append(argv, f.fillAll(p.modelArgs)...), nil
}

// modelPrefixes returns the providers' prefixes, or nil if a model needs none.
func (p *Preset) modelPrefixes() (prefixes []string) {
	for _, provider := range p.Providers {
		if provider.ModelPrefix == "" {
			return nil
		}
		prefixes = append(prefixes, provider.ModelPrefix)
	}
	return prefixes
}

func (p *Preset) hasProviderFor(model string) bool {
	prefixes := p.modelPrefixes()
	return prefixes == nil || slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(model, prefix) })
}

// Resume returns a function that makes command go on in one of the agent's sessions. It returns nil if the agent cannot.
func (p *Preset) Resume(choices Choices, command []string) func(session string) []string {
	if len(p.resumeArgs) == 0 {
		return nil
	}
	return func(session string) []string {
		f := choices.fields()
		f["session"] = session
		return slices.Concat(command, f.fillAll(p.resumeArgs))
	}
}

// CommandFromTemplate returns the command line of an agent that has no preset. template is the value
// of LANEWARD_AGENT_WRITE: a JSON list of arguments, in which it replaces {bin},
// {worktree} and {model}. It does not expand the replacement text again.
func CommandFromTemplate(template, bin, model string, getenv func(string) string) ([]string, error) {
	var argv []string
	if err := json.Unmarshal([]byte(template), &argv); err != nil || len(argv) == 0 || argv[0] == "" {
		return nil, fault.Input("LANEWARD_AGENT_WRITE is not a JSON list of strings that starts with a program").
			Hint(`write it like this: ["my-agent", "--dir", "{worktree}"]`)
	}
	uses := func(field string) bool {
		return slices.ContainsFunc(argv, func(arg string) bool { return strings.Contains(arg, field) })
	}
	name := modelName(model, getenv)
	switch {
	case uses("{bin}") && bin == "":
		return nil, fault.Input("LANEWARD_AGENT_WRITE uses {bin}, but no program is named").Hint("set LANEWARD_AGENT_BIN")
	case uses("{model}") && name == "":
		return nil, fault.Input("LANEWARD_AGENT_WRITE uses {model}, but no model is named").Hint("pass --model NAME, or set %s", tierVariable(model))
	case uses("{model}") && strings.HasPrefix(name, "-"):
		return nil, fault.Input("the model %q would be read as an option", name).Hint("pass --model NAME")
	}
	fields := strings.NewReplacer("{bin}", bin, "{worktree}", layout.Worktree, "{model}", name)
	for i, arg := range argv {
		argv[i] = fields.Replace(arg)
	}
	return argv, nil
}
