package wording

import (
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/plain"
)

// Reasons returns a row for each reason to fail. owned has the paths that the lane owns.
func Reasons(owned []string, reasons []lane.Reason) (rows []Row) {
	for _, reason := range reasons {
		rows = append(rows, Row{Mark: Bad, Label: string(reason.Kind), Text: explain(owned, reason), Output: reason.Output})
	}
	return rows
}

// explain adds what a reason's detail leaves out: the paths that the lane owns, and how to allow more time.
func explain(owned []string, reason lane.Reason) string {
	var unowned string
	switch {
	case reason.Kind == lane.KindTimeout:
		return reason.Detail + "; --timeout allows more"
	case reason.Kind == lane.KindCheck && reason.TimedOut:
		return reason.Sentence() + `; the check's "timeout" setting allows more`
	case reason.Kind == lane.KindOwnership && reason.MorePaths > 0:
		unowned = fmt.Sprintf("%d more paths are", reason.MorePaths)
	case reason.Kind == lane.KindOwnership && reason.Path != "" && !reason.Protected && reason.Submodule == "" && !reason.OutsideCone:
		unowned = reason.Path + " is"
	default:
		return reason.Sentence()
	}
	if len(owned) == 0 {
		return unowned + " changed, and the lane owns no paths"
	}
	return unowned + " outside " + strings.Join(owned, ", ")
}

// waysOn says what the person can do about a failed lane.
func waysOn(r *report.Lane) (rows []Row) {
	rows = acceptIt(r)
	hasConflict := hasKind(r.Reasons, lane.KindConflict)
	if hasConflict {
		rows = append(rows, row(Note, "resolve", "resolve the markers in %s, and then", r.Worktree).withCommand("", "laneward check "+r.ID))
	}
	if slices.ContainsFunc(r.Reasons, func(reason lane.Reason) bool { return reason.KeyRefused }) {
		return append(rows, row(Note, "retry", "once the key is right").withCommand("", "laneward retry "+r.ID))
	}
	// A revision is of no use if setup keeps the agent from starting.
	agentCanStart := r.Revisable && (r.ExitCode != nil || !hasKind(r.Reasons, lane.KindSetup))
	if r.Status != lane.Failed || !agentCanStart {
		return rows
	}
	hint := "tell the agent what to correct"
	if hasConflict {
		hint = "or have the agent resolve them"
	}
	return append(rows, row(Note, "revise", "%s", hint).withCommand(Revise, "laneward revise "+r.ID+" TEXT"))
}

func hasKind(reasons []lane.Reason, kind lane.Kind) bool {
	return slices.ContainsFunc(reasons, func(reason lane.Reason) bool { return reason.Kind == kind })
}

// acceptIt returns the row with the `laneward check` that lets the lane's reasons pass, if any of them has a fix.
func acceptIt(r *report.Lane) []Row {
	var accepts Acceptance
	var flags string
	for _, reason := range r.Reasons {
		switch {
		case reason.Fix == "":
		case reason.Kind == lane.KindOwnership && !slices.Contains(accepts.Own, reason.Path):
			accepts.Own = append(accepts.Own, reason.Path)
			flags += " --own " + plain.ShellWord(reason.Path)
		case reason.Kind == lane.KindGit && accepts.Accept == nil:
			accepts.Accept = []string{lane.AcceptGit}
			flags += " --accept " + lane.AcceptGit
		}
	}
	if flags == "" {
		return nil
	}
	return []Row{{Mark: Note, Label: "accept it", Command: "laneward check " + r.ID + flags, Action: Accept, Accepts: &accepts}}
}

// Checks returns a row for each check that passed or was skipped. A failed one is among the reasons.
func Checks(checks []lane.Check) (rows []Row) {
	if len(checks) == 0 {
		return []Row{row(Caution, "check", "Nothing was checked, since the settings declare no check; laneward init proposes some")}
	}
	for _, check := range checks {
		switch check.Status {
		case lane.CheckPassed:
			rows = append(rows, row(Good, "check", "%s passed in %s", check.Name, Duration(check.DurationMS)))
		case lane.CheckSkipped:
			rows = append(rows, row(Note, "check", "%s was not run", check.Name))
		}
	}
	return rows
}
