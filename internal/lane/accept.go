package lane

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
)

// The values of --accept.
const (
	// AcceptTests lets a lane change what existing tests expect. The lane remembers it.
	AcceptTests = "tests"
	// AcceptGit excuses the git calls that were refused in the last attempt.
	AcceptGit = "git"
	// AcceptSettings drops the checks and setup commands that the settings no longer have.
	AcceptSettings = "settings"
)

// CheckAccept refuses a value that is not among those that a command takes.
func CheckAccept(values []string, known ...string) error {
	for _, value := range values {
		if !slices.Contains(known, value) {
			return fault.Input("cannot accept %.40q here", value).Hint("--accept takes %s; repeat it for more than one", strings.Join(known, " or "))
		}
	}
	return nil
}

// Accept records the person's consent to tests or to refused git calls, if they are among values.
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

// Accepted lists the consents that bear on the lane's verdict.
func (l *Lane) Accepted() []string {
	accepted := slices.Clone(l.Spec.Accept)
	if l.AgentResult.GitAccepted {
		accepted = append(accepted, AcceptGit)
	}
	return accepted
}
