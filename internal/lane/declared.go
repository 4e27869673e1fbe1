package lane

import (
	"slices"

	"github.com/laneward/laneward/internal/util/plain"
)

// Declared is the part of the settings that decides a verdict. A lane keeps a copy,
// because the settings are read from the checkout: if the person switches that to
// a branch with fewer checks, the lane can notice and not pass unchecked.
type Declared struct {
	Checks  []CheckConfig `json:"checks,omitempty"`
	Install []InstallStep `json:"install,omitempty"`
	// Setup holds the setup commands, followed by the database's migration if there is one.
	Setup [][]string `json:"setup,omitempty"`
	// TestPaths is the setting checks.test_paths. Nil stands for the default, and empty for no tests.
	TestPaths []string `json:"test_paths,omitzero"`
}

// Missing returns the checks, install steps and setup commands of d that have been removed
// from current. Edits do not count: a check is still there if it has kept its name or its
// command. Install and setup are whole if together they have as many commands as before,
// so a command may move from one to the other.
func (d Declared) Missing(current Declared) (missing Declared) {
	for _, check := range d.Checks {
		if !current.hasCheckNamed(check.Name) && !current.hasCheckRunning(check.Command) {
			missing.Checks = append(missing.Checks, check)
		}
	}
	commands := slices.Concat(InstallCommands(current.Install), current.Setup)
	if len(commands) >= len(d.Install)+len(d.Setup) {
		return missing
	}
	stillRuns := func(argv []string) bool { return indexOfCommand(commands, argv) >= 0 }
	missing.Install = slices.DeleteFunc(slices.Clone(d.Install), func(step InstallStep) bool { return stillRuns(step.Command) })
	missing.Setup = slices.DeleteFunc(slices.Clone(d.Setup), stillRuns)
	return missing
}

// Replaced returns the checks, install steps and setup commands of d that have been edited or removed.
// A move between setup and install is an edit, because it changes which files the command sees.
func (d Declared) Replaced(current Declared) (replaced Declared) {
	for _, check := range d.Checks {
		if !current.hasCheckRunning(check.Command) {
			replaced.Checks = append(replaced.Checks, check)
		}
	}
	for _, step := range d.Install {
		if !slices.ContainsFunc(current.Install, step.Equal) {
			replaced.Install = append(replaced.Install, step)
		}
	}
	for _, argv := range d.Setup {
		if indexOfCommand(current.Setup, argv) < 0 {
			replaced.Setup = append(replaced.Setup, argv)
		}
	}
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

func indexOfCommand(commands [][]string, argv []string) int {
	return slices.IndexFunc(commands, func(other []string) bool { return slices.Equal(other, argv) })
}

// Describe names each check, install step and setup command of d, for a message.
func (d Declared) Describe() (parts []string) {
	for _, check := range d.Checks {
		parts = append(parts, "the check "+check.Name)
	}
	for _, step := range d.Install {
		parts = append(parts, "the install step "+plain.Command(step.Command))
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
