package attempt

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/agent"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/plain"
)

// prompt is what the agent reads on its stdin, or "" if it gets the caller's.
// An agent that resumes its session is told only what is new.
func (s *Session) prompt(ctx context.Context, attended, resume bool) (string, error) {
	l, preset := s.lane, s.plan.Agent.Preset
	if attended && l.Spec.Brief == "" && !l.HasMessages() {
		return "", nil
	}
	if preset == nil {
		return l.Prompt(), nil
	}
	allowed, err := s.supervisor.Allowlists.Of(ctx, l.Subject(), s.plan.Settings)
	if err != nil {
		return "", err
	}
	rules := agent.Rules{
		Lane: l.ID, Owned: l.Spec.Owned, ReadOnly: l.Spec.ReadOnly, Allowed: allowed.Entries,
		Submodules:     s.locked.Tree.Submodules().Paths(),
		MayChangeTests: slices.Contains(l.Spec.Accept, lane.AcceptTests), StrictGit: s.plan.Settings.GitStrict,
	}
	for _, check := range s.plan.Settings.Checks {
		rules.Checks = append(rules.Checks, plain.Command(check.Command))
	}
	if resume {
		return agent.PromptToResume(l.News(), rules), nil
	}
	return preset.Prompt(l.Prompt(), rules), nil
}
