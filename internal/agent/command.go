package agent

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/fault"
)

// tierVariable returns the variable that names the model of a tier, or "" if
// model is no tier. With no model given, that of the balanced tier counts.
func tierVariable(model string) string {
	tier := strings.ToUpper(cmp.Or(model, "balanced"))
	if !slices.Contains([]string{"FAST", "BALANCED", "DEEP"}, tier) {
		return ""
	}
	return "LANEWARD_MODEL_" + tier
}

// modelName returns "" for a tier that the person has not given a model.
func modelName(model string, getenv func(string) string) string {
	if variable := tierVariable(model); variable != "" {
		return strings.TrimSpace(getenv(variable))
	}
	return model
}

// Command returns the arguments that start the agent, which reads its prompt
// from stdin. The model is "", a tier or a name.
func (p *Preset) Command(bin, model string, getenv func(string) string) []string {
	argv := append([]string{cmp.Or(bin, p.Name)}, p.args...)
	if name := modelName(model, getenv); name != "" {
		return append(argv, "--model="+name) // one word, so that no name is read as an option
	}
	if tier, ok := p.tiers[strings.ToLower(model)]; ok {
		return append(argv, tier)
	}
	return argv
}

// Raw expands LANEWARD_AGENT_WRITE, a JSON argument list in which {bin},
// {worktree} and {model} are replaced once.
func Raw(template, bin, model string, getenv func(string) string) ([]string, error) {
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
