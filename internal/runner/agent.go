package runner

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// presetOf returns the lane's preset, or nil. Its name was checked by chooseAgent.
func presetOf(spec lane.Spec) *agent.Preset {
	preset, _ := agent.Lookup(spec.Agent)
	return preset
}

func isKeyOf(preset *agent.Preset, name string) bool {
	return preset != nil && slices.ContainsFunc(preset.Keys, func(k agent.Key) bool { return k.Name == name })
}

// chooseAgent checks the lane's agent. If it has none, the environment may name one.
func chooseAgent(spec *lane.Spec) (err error) {
	if !spec.HasAgent() {
		spec.Agent = strings.TrimSpace(os.Getenv("LANEWARD_AGENT"))
		if template := os.Getenv("LANEWARD_AGENT_WRITE"); template != "" {
			if spec.Command, err = agent.Raw(template, os.Getenv("LANEWARD_AGENT_BIN"), spec.Model, os.Getenv); err != nil {
				return err
			}
		}
	}
	if spec.Agent == "" {
		return nil
	}
	preset, err := agent.Lookup(spec.Agent)
	if err == nil {
		spec.Agent = preset.Name
	}
	return err
}

// planAgent finds the preset's key and program. With a command of the person's
// own, the preset brings only those.
func (r *Runner) planAgent(ctx context.Context, l *lane.Lane, p *plan) error {
	p.command = l.Spec.Command
	preset := presetOf(l.Spec)
	switch {
	case !l.Spec.HasAgent():
		p.unready = fault.Input("lane %s has no agent to run", l.ID).Hint("laneward run %s --agent claude|codex, or: laneward run %[1]s -- COMMAND...", l.ID)
		return nil
	case preset == nil:
		return nil
	case len(p.command) == 0 && l.Spec.Brief == "":
		p.unready = fault.Input("%s needs a brief", preset.Name).
			Hint("pass --brief FILE; or, to talk to it yourself: --agent %s -- %[1]s", preset.Name)
	}
	if err := r.bindKey(ctx, l, p, preset); err != nil {
		return err
	}
	bin, err := r.findProgram(ctx, l, p, preset)
	if fault.IsInput(err) {
		p.unready = cmp.Or(p.unready, err)
	} else if err != nil {
		return err
	}
	if p.env = overlay(preset.Env, p.env); len(p.command) == 0 {
		p.preset, p.command = preset, preset.Command(bin, l.Spec.Model, os.Getenv)
	}
	return nil
}

func (r *Runner) bindKey(ctx context.Context, l *lane.Lane, p *plan, preset *agent.Preset) error {
	for _, key := range preset.Keys {
		placeholder, err := r.bind(ctx, l, p, p.configured(key.Name, preset.Domains))
		if placeholder != "" || err != nil {
			p.agentEnv = []string{key.As + "=" + placeholder}
			maps.Copy(p.homeFiles, preset.HomeFiles(placeholder))
			return err
		}
	}
	p.unready = cmp.Or(p.unready, preset.MissingKey())
	return nil
}

// findProgram takes the agent from the image, or else mounts the host's.
func (r *Runner) findProgram(ctx context.Context, l *lane.Lane, p *plan, preset *agent.Preset) (bin string, err error) {
	_, err = r.probe(ctx, l, p, []string{"sh", "-c", `command -v "$0"`, preset.Name})
	if _, absent := errors.AsType[*failure](err); !absent {
		return preset.Name, err
	}
	installed, err := preset.OnHost(os.Getenv("LANEWARD_AGENT_BIN"))
	if err != nil {
		return "", err
	}
	return installed.Bin, r.addMounts(l, p, installed.Mounts)
}

// prompt is what the agent reads on its stdin, or "" if it gets the caller's.
func (s *session) prompt(ctx context.Context, attended bool) (string, error) {
	spec := s.lane.Spec
	switch {
	case attended && spec.Brief == "" && len(s.lane.Decisions) == 0:
		return "", nil
	case s.plan.preset == nil:
		return s.lane.Prompt(), nil
	}
	allowed, err := s.entries(ctx, s.lane, s.plan.Settings)
	rules := agent.Rules{Lane: s.lane.ID, Owned: spec.Owned, ReadOnly: spec.ReadOnly, Allowed: allowed}
	rules.MayChangeTests = slices.Contains(spec.Accept, lane.AcceptTests)
	for _, check := range s.plan.Checks {
		rules.Checks = append(rules.Checks, plain.Command(check.Command))
	}
	return s.plan.preset.Prompt(s.lane.Prompt(), rules), err
}
