package lane

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// The values of --accept.
const (
	// AcceptTests lets a lane change what existing tests expect. It holds for every later verdict of the lane.
	AcceptTests = "tests"
	// AcceptGit excuses the git calls that were refused in the last attempt.
	AcceptGit = "git"
	// AcceptSettings lets a lane go on without the checks and setup commands that were removed from the settings.
	AcceptSettings = "settings"
)

// CheckAccept returns an error if one of values is not in known, the values of --accept that the command takes.
func CheckAccept(values []string, known ...string) error {
	for _, value := range values {
		if !slices.Contains(known, value) {
			return fault.Input("cannot accept %.40q here", value).Hint("--accept takes %s; repeat it for more than one", strings.Join(known, " or "))
		}
	}
	return nil
}

// Accept applies AcceptTests and AcceptGit, if they are among values. For AcceptSettings, call AcceptDeclared.
func (l *Lane) Accept(values []string) {
	for _, value := range values {
		switch value {
		case AcceptTests:
			l.Spec.Accept = union(l.Spec.Accept, []string{value})
		case AcceptGit:
			l.AgentResult.excuseRefusals()
		}
	}
}

// Accepted lists the values of --accept that are in force for the lane's verdict.
func (l *Lane) Accepted() []string {
	accepted := slices.Clone(l.Spec.Accept)
	if l.AgentResult.GitAccepted {
		accepted = append(accepted, AcceptGit)
	}
	return accepted
}
