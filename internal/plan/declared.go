package plan

import (
	"bytes"
	"context"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// CheckDeclared refuses settings that lack a check, an install step or a setup command that l had.
// command is the one that was to judge it, for the hint.
func CheckDeclared(ctx context.Context, dirs home.Dirs, l *lane.Lane, settings config.Settings, command string) error {
	var missing []string
	if l.Declared != nil {
		missing = l.Declared.Missing(settings.Declared()).Describe()
	} else if len(settings.Checks) == 0 && l.Pin == nil {
		// With no record of what the lane had, go by the settings of its base commit.
		file, _ := files.Worktree(dirs, l).Repo.Blob(ctx, l.Base+":"+config.ProjectFile)
		if bytes.Contains(file, []byte(`"command"`)) {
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

// FollowSettings makes the checks and setup of settings the lane's own. Unless accept
// has the person's consent, it refuses if some have gone, and warns of those that were edited.
func (pl *Planner) FollowSettings(ctx context.Context, l *lane.Lane, settings config.Settings, command string, accept []string) error {
	if slices.Contains(accept, lane.AcceptSettings) {
		l.AcceptDeclared(settings.Declared())
		return nil
	}
	if err := CheckDeclared(ctx, pl.Dirs, l, settings, command); err != nil {
		return err
	}
	if changed := l.FollowDeclared(settings.Declared()); len(changed) > 0 {
		pl.Progress.For(l.ID).Warn("the settings have changed %s since the lane last read them", plain.Some(changed))
	}
	return nil
}
