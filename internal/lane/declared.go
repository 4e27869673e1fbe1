package lane

import (
	"slices"

	"github.com/laneward/laneward/internal/util/plain"
)

// Declared is the part of the settings that decides a verdict. A lane keeps a copy,
// because the settings are read from the checkout: if the person switches that to
// a branch with fewer checks, the lane can notice and not pass unchecked.
type Declared struct {
	Checks []CheckConfig `json:"checks,omitempty"`
	// Setup holds the setup commands, followed by the database's migration if there is one.
	Setup [][]string `json:"setup,omitempty"`
	// TestPaths is the setting checks.test_paths. Nil stands for the default, and empty for no tests.
	TestPaths []string `json:"test_paths,omitzero"`
}

// Missing returns the checks and setup commands of d that have been removed from current.
// Edits do not count: a check is still there if it has kept its name or its command,
// and setup is whole if it has as many commands as before.
func (d Declared) Missing(current Declared) (missing Declared) {
	for _, check := range d.Checks {
		if !current.hasCheckNamed(check.Name) && !current.hasCheckRunning(check.Command) {
			missing.Checks = append(missing.Checks, check)
		}
	}
	if len(current.Setup) < len(d.Setup) {
		missing.Setup = d.setupNotIn(current)
	}
	return missing
}

// Replaced returns the checks and setup commands of d that have been edited or
// removed, so that current does not have the same command.
func (d Declared) Replaced(current Declared) (replaced Declared) {
	for _, check := range d.Checks {
		if !current.hasCheckRunning(check.Command) {
			replaced.Checks = append(replaced.Checks, check)
		}
	}
	replaced.Setup = d.setupNotIn(current)
	return replaced
}

// SameTests reports whether d and current name the same files as tests.
func (d Declared) SameTests(current Declared) bool {
	return (d.TestPaths == nil) == (current.TestPaths == nil) && slices.Equal(d.TestPaths, current.TestPaths)
}

func (d Declared) hasCheckNamed(name string) bool {
	return slices.ContainsFunc(d.Checks, func(check CheckConfig) bool { return check.Name == name })
}

func (d Declared) hasCheckRunning(argv []string) bool {
	return slices.ContainsFunc(d.Checks, func(check CheckConfig) bool { return slices.Equal(check.Command, argv) })
}

func (d Declared) setupNotIn(current Declared) (commands [][]string) {
	for _, argv := range d.Setup {
		if !slices.ContainsFunc(current.Setup, func(other []string) bool { return slices.Equal(other, argv) }) {
			commands = append(commands, argv)
		}
	}
	return commands
}

// Describe names each check and setup command of d, for a message.
func (d Declared) Describe() (parts []string) {
	for _, check := range d.Checks {
		parts = append(parts, "the check "+check.Name)
	}
	for _, argv := range d.Setup {
		parts = append(parts, "the setup command "+plain.Command(argv))
	}
	return parts
}

// AcceptDeclared replaces the lane's copy of the settings with current. The person
// has agreed to any change, so it clears ChangedSettings.
func (l *Lane) AcceptDeclared(current Declared) {
	l.Declared = &current
	l.ChangedSettings = nil
}

// FollowDeclared replaces the lane's copy of the settings with current. It returns
// the names of what has been edited since the last copy, and adds them to ChangedSettings.
func (l *Lane) FollowDeclared(current Declared) (changed []string) {
	if l.Declared != nil {
		changed = l.Declared.Replaced(current).Describe()
		if !l.Declared.SameTests(current) {
			changed = append(changed, "checks.test_paths")
		}
	}
	all := slices.Concat(changed, l.ChangedSettings)
	slices.Sort(all)
	l.ChangedSettings = slices.Compact(all)
	l.Declared = &current
	return changed
}
