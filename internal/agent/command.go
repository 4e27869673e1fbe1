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
// from stdin. bin, if set, is the executable. model is "", a tier or a model's name.
// search says that the person has opted in to the vendor's own web search.
func (p *Preset) Command(bin, model string, search bool, getenv func(string) string) []string {
	argv := append([]string{cmp.Or(bin, p.Name)}, p.args(search)...)
	if name := modelName(model, getenv); name != "" {
		return append(argv, "--model="+name) // one argument, so that the name cannot be read as an option
	}
	if arg, ok := p.tierArgs[strings.ToLower(model)]; ok {
		return append(argv, arg)
	}
	return argv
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
