package runner

import (
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/fault"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plain"
)

func declaredIn(settings config.Settings) lane.Declared {
	d := lane.Declared{Setup: slices.Clone(settings.Setup)}
	if migrate := settings.Database.Migrate; len(migrate) > 0 {
		d.Setup = append(d.Setup, migrate)
	}
	for _, check := range settings.Checks {
		d.Checks = append(d.Checks, lane.CheckTerms(check))
	}
	return d
}

// checkDeclared refuses settings that lack a check or a setup command that l had.
// command is the one that was to judge it.
func checkDeclared(l *lane.Lane, settings config.Settings, command string) error {
	missing := l.Declared.Missing(declaredIn(settings))
	if missing.Empty() {
		return nil
	}
	return fault.Input("lane %s had %s, which the settings no longer have", l.ID, describeDeclared(missing)).
		Hint("restore %s in %s, or switch back to the branch that has it; to drop them: laneward %s %s --accept %s",
			config.ProjectFile, l.Checkout, command, l.ID, lane.AcceptSettings)
}

// followSettings takes the plan's checks and setup for the lane's own, unless some have gone.
func (h *hold) followSettings(p *plan, command string) error {
	if err := checkDeclared(h.lane, p.Settings, command); err != nil {
		return err
	}
	now := declaredIn(p.Settings)
	if replaced := h.lane.Declared.Replaced(now); !replaced.Empty() {
		h.warn("the settings have changed %s since the lane last read them", describeDeclared(replaced))
	}
	h.lane.Declared = now
	return nil
}

func describeDeclared(d lane.Declared) string {
	var parts []string
	for _, check := range d.Checks {
		parts = append(parts, "the check "+check.Name)
	}
	for _, argv := range d.Setup {
		parts = append(parts, "the setup command "+plain.Command(argv))
	}
	return plain.Some(parts)
}
