package lane

import (
	"slices"

	"github.com/laneward/laneward/internal/util/plain"
)

// Declared is the part of the settings that a verdict rests on. A lane keeps it,
// since the settings are read from a checkout that may move to another branch.
type Declared struct {
	Checks []CheckConfig `json:"checks,omitempty"`
	// Setup ends with the database's migration, if there is one.
	Setup [][]string `json:"setup,omitempty"`
	// TestPaths is nil for the default.
	TestPaths []string `json:"test_paths,omitzero"`
}

// Missing returns what d has and now lacks. What was only edited is not missing:
// a check that kept its name or its command, or setup with as many commands as before.
func (d Declared) Missing(now Declared) (missing Declared) {
	for _, check := range d.Checks {
		kept := slices.ContainsFunc(now.Checks, func(other CheckConfig) bool {
			return other.Name == check.Name || slices.Equal(other.Command, check.Command)
		})
		if !kept {
			missing.Checks = append(missing.Checks, check)
		}
	}
	if len(now.Setup) < len(d.Setup) {
		missing.Setup = d.setupNotIn(now)
	}
	return missing
}

// Replaced returns the checks and setup commands of d that now does not have word for word.
func (d Declared) Replaced(now Declared) (replaced Declared) {
	for _, check := range d.Checks {
		if !slices.ContainsFunc(now.Checks, func(other CheckConfig) bool { return slices.Equal(other.Command, check.Command) }) {
			replaced.Checks = append(replaced.Checks, check)
		}
	}
	replaced.Setup = d.setupNotIn(now)
	return replaced
}

// SameTests reports whether d and now name the same files as tests.
func (d Declared) SameTests(now Declared) bool {
	return (d.TestPaths == nil) == (now.TestPaths == nil) && slices.Equal(d.TestPaths, now.TestPaths)
}

// Empty reports whether d has no check and no setup command.
func (d Declared) Empty() bool { return len(d.Checks)+len(d.Setup) == 0 }

func (d Declared) setupNotIn(now Declared) (commands [][]string) {
	for _, argv := range d.Setup {
		if !slices.ContainsFunc(now.Setup, func(other []string) bool { return slices.Equal(other, argv) }) {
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

// AcceptDeclared makes now the lane's checks and setup, with the person's consent to any change.
func (l *Lane) AcceptDeclared(now Declared) { l.Declared, l.ChangedSettings = &now, nil }

// FollowDeclared makes now the lane's checks and setup. It returns what has been
// edited since the lane last read them, and adds that to ChangedSettings.
func (l *Lane) FollowDeclared(now Declared) (changed []string) {
	if l.Declared != nil {
		changed = l.Declared.Replaced(now).Describe()
		if !l.Declared.SameTests(now) {
			changed = append(changed, "checks.test_paths")
		}
	}
	all := slices.Concat(changed, l.ChangedSettings)
	slices.Sort(all)
	l.Declared, l.ChangedSettings = &now, slices.Compact(all)
	return changed
}
