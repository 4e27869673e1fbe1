package runner

import (
	"bytes"
	"context"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

func declaredIn(settings config.Settings) lane.Declared {
	d := lane.Declared{Setup: slices.Clone(settings.Setup), TestPaths: settings.TestPaths}
	if migrate := settings.Database.Migrate; len(migrate) > 0 {
		d.Setup = append(d.Setup, migrate)
	}
	for _, check := range settings.Checks {
		d.Checks = append(d.Checks, lane.CheckConfig(check))
	}
	return d
}

// checkDeclared refuses settings that lack a check or a setup command that l had.
// command is the one that was to judge it.
func (r *Runner) checkDeclared(ctx context.Context, l *lane.Lane, settings config.Settings, command string) error {
	var missing []string
	if l.Declared != nil {
		missing = describeDeclared(l.Declared.Missing(declaredIn(settings)))
	} else if len(settings.Checks) == 0 && l.Pin == nil {
		// With no record of what the lane had, its base is the best witness.
		if file, _ := r.worktree(l).Repo.Blob(ctx, l.Base+":"+config.ProjectFile); bytes.Contains(file, []byte(`"command"`)) {
			missing = []string{"the checks of its base commit"}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fault.Input("the settings no longer have what lane %s had: %s", l.ID, plain.Some(missing)).
		Hint("restore %s in %s, or switch back to the branch that has it; to go on without: laneward %s %s --accept %s",
			config.ProjectFile, l.Checkout, command, l.ID, lane.AcceptSettings)
}

// followSettings takes the checks and setup of settings for the lane's own. Unless
// accept has the person's consent, it refuses if some have gone, and notes which were edited.
func (r *Runner) followSettings(ctx context.Context, l *lane.Lane, settings config.Settings, command string, accept []string) error {
	now := declaredIn(settings)
	if slices.Contains(accept, lane.AcceptSettings) {
		l.Declared, l.ChangedSettings = &now, nil
		return nil
	}
	if err := r.checkDeclared(ctx, l, settings, command); err != nil {
		return err
	}
	if l.Declared != nil {
		changed := describeDeclared(l.Declared.Replaced(now))
		if !l.Declared.SameTests(now) {
			changed = append(changed, "checks.test_paths")
		}
		if len(changed) > 0 {
			say(r.progress.Warn, l.ID)("the settings have changed %s since the lane last read them", plain.Some(changed))
		}
		l.ChangedSettings = slices.Compact(slices.Sorted(slices.Values(append(changed, l.ChangedSettings...))))
	}
	l.Declared = &now
	return nil
}

func describeDeclared(d lane.Declared) (parts []string) {
	for _, check := range d.Checks {
		parts = append(parts, "the check "+check.Name)
	}
	for _, argv := range d.Setup {
		parts = append(parts, "the setup command "+plain.Command(argv))
	}
	return parts
}
