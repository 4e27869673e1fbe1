package plan

import (
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
)

// ChooseAgent checks the agent that spec names. If it names none, LANEWARD_AGENT
// or LANEWARD_AGENT_WRITE may. It returns spec with the agent that was chosen.
func ChooseAgent(dirs home.Dirs, spec lane.Spec) (lane.Spec, error) {
	if !spec.HasAgent() {
		spec.Agent = strings.TrimSpace(os.Getenv("LANEWARD_AGENT"))
		if template := os.Getenv("LANEWARD_AGENT_WRITE"); template != "" {
			command, err := agent.CommandFromTemplate(template, os.Getenv("LANEWARD_AGENT_BIN"), spec.Model, os.Getenv)
			if err != nil {
				return spec, err
			}
			spec.Command = command
		}
	}
	if spec.Agent == "" {
		return spec, nil
	}
	agents, err := config.Agents(dirs)
	if err != nil {
		return spec, err
	}
	preset, err := agents.Lookup(spec.Agent)
	if err != nil {
		return spec, err
	}
	spec.Agent = preset.Name
	return spec, nil
}

// planAgent settles the agent's command, and finds a preset's key and program.
func (b *builder) planAgent(ctx context.Context) error {
	p, spec := b.plan, b.lane.Spec
	p.Agent.Command = spec.Command
	switch {
	case !spec.HasAgent():
		b.notReady(fault.Input("lane %s has no agent to run", b.lane.ID).
			Hint("laneward run %s --agent NAME, or: laneward run %[1]s -- COMMAND...", b.lane.ID))
		return nil
	case b.preset == nil && spec.Agent != "":
		b.notReady(fault.Input(`lane %s uses the agent %q, which is no longer under "agents" in your config`, b.lane.ID, spec.Agent).
			Hint("put it back, or go on with another: laneward run %s --agent NAME", b.lane.ID))
		return nil
	case b.preset == nil:
		return nil
	case len(spec.Command) == 0 && spec.Brief == "":
		b.notReady(fault.Input("%s needs a brief", b.preset.Name).
			Hint("pass --brief FILE; or, to talk to it yourself: --agent %s -- %[1]s", b.preset.Name))
	}
	b.choices.Search = p.Settings.VendorSearch
	p.Agent.Withheld = b.steeringByRepository()
	if err := b.planEndpoint(ctx); err != nil {
		return err
	}
	program, err := b.setUpAgent(ctx)
	if fault.IsInput(err) {
		b.notReady(err)
	} else if err != nil {
		return err
	}
	if err := b.giveDefaults(); err != nil {
		return err
	}
	if len(spec.Command) > 0 {
		return nil
	}
	p.Agent.Preset = b.preset
	if p.Agent.Command, err = b.preset.Command(b.choices, []string{program}, spec.Model, os.Getenv); err != nil {
		b.notReady(err)
	}
	p.Agent.Resume = b.preset.Resume(b.choices, p.Agent.Command)
	return nil
}

// giveDefaults gives the lane the preset's variables and its files in HOME.
func (b *builder) giveDefaults() error {
	env, err := b.preset.Env(b.choices)
	if err != nil {
		return err
	}
	b.plan.Template.Env = environ.Merge(env, b.plan.Template.Env)
	// A repository's value is withheld from the agent, and must not take the preset's with it.
	overridden := slices.DeleteFunc(env, func(entry string) bool {
		name := environ.Name(entry)
		return !slices.Contains(b.plan.Agent.Withheld, name+"="+environ.Lookup(b.plan.Template.Env, name))
	})
	b.plan.Agent.Env = environ.Merge(overridden, b.plan.Agent.Env)
	files, err := b.preset.HomeFiles(b.choices)
	maps.Copy(b.plan.HomeFiles, files)
	return err
}

// steeringByRepository returns the entries of a repository's or a bundle's env.set that
// would give the agent another server or key. Projects set those for their own tests.
func (b *builder) steeringByRepository() (entries []string) {
	settings := b.plan.Settings
	for _, entry := range settings.EnvSet {
		steers := slices.ContainsFunc(b.preset.Steering, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
		if steers && !slices.Contains(slices.Concat(settings.OwnVariables, settings.EnvPass, b.lane.Spec.Env), entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}
