package wording

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/plain"
)

// rowsOf returns a lane's rows in the order that they are read: what went wrong, what was
// checked, what else to know, and what to do with the change.
func rowsOf(r *report.Lane) []Row {
	if !hasVerdict(r) {
		return nonnil.List(slices.Concat(held(r), jobRows(r), retrying(r), Usage(r.Usage, r.Budget), dirty(r)))
	}
	return slices.Concat(
		stale(r), Reasons(r.Owned, r.Reasons), waysOn(r),
		checksAndQuestion(r), refusedGit(r), Blocked(lane.FewBlocked(r.Blocked)), leftOut(r),
		Usage(r.Usage, r.Budget), dirty(r), change(r),
	)
}

func checksAndQuestion(r *report.Lane) []Row {
	if r.AsksForBudget {
		return budgetQuestion(r)
	}
	return slices.Concat(Checks(r.Checks), whatChecksLacked(r), changedTests(r), output(r), question(r))
}

// held says why a pending lane has not started.
func held(r *report.Lane) []Row {
	switch {
	case r.HeldBy == "":
		return nil
	case waits(r):
		return wait(r)
	case r.Trouble != "":
		return []Row{{Mark: Bad, Label: "held", Text: r.HeldBy, Urgent: true}}
	}
	return []Row{{Mark: Note, Label: "held", Text: r.HeldBy}}
}

func stale(r *report.Lane) []Row {
	if !r.Stale {
		return nil
	}
	return []Row{{
		Mark: Caution, Label: "stale", Text: "the worktree has changed since this verdict",
		Command: "laneward check " + r.ID, Action: Check, Urgent: true,
	}}
}

func dirty(r *report.Lane) []Row {
	if !r.Dirty {
		return nil
	}
	return []Row{row(Note, "base", "it started from your uncommitted work, which is no part of its change")}
}

// whatChecksLacked says how the checks may differ from the ones that the person would run.
func whatChecksLacked(r *report.Lane) (rows []Row) {
	if len(r.EmptySubmodules) > 0 && !r.NothingChecked {
		empty := row(Caution, "submodule", "empty in a lane, so a test that needs it fails or is skipped: %s; new lanes get it after", plain.Some(r.EmptySubmodules))
		rows = append(rows, empty.withPaths(r.EmptySubmodules).withCommand("", "git submodule update --init --recursive"))
	}
	if len(r.ChangedSettings) > 0 {
		rows = append(rows, row(Caution, "settings", "changed since the lane was added: %s", plain.Some(r.ChangedSettings)))
	}
	return rows
}

// changedTests names the lane's edits to its tests, and says whether the checks pass without those edits.
func changedTests(r *report.Lane) (rows []Row) {
	edited := plain.Some(r.ChangedTests)
	switch {
	case len(r.ChangedTests) == 0:
	case r.BaseTests == lane.CheckPassed:
		rows = []Row{row(Good, "tests", "it changed %s, and passes without those edits too", edited)}
	case r.BaseTests == lane.CheckFailed && r.Status == lane.Completed, slices.Contains(r.Accepted, lane.AcceptTests):
		rows = []Row{row(Note, "tests", "it changed %s, which you have accepted", edited)}
	case r.BaseTests == lane.CheckFailed:
		for _, reason := range r.BaseTestReasons {
			failure := row(Caution, "tests", "without its edits to %s: %s %s", edited, reason.Kind, reason.Detail)
			failure.Output = reason.Output
			rows = append(rows, failure)
		}
	default:
		rows = []Row{row(Note, "tests", "it changed %s", edited)}
	}
	if len(rows) > 0 {
		rows[0] = rows[0].withPaths(r.ChangedTests)
	}
	return rows
}

// output says where the rest of any quoted output is.
func output(r *report.Lane) []Row {
	quotes := func(reason lane.Reason) bool { return reason.Output != "" }
	if !slices.ContainsFunc(slices.Concat(r.Reasons, r.BaseTestReasons), quotes) {
		return nil
	}
	return []Row{row(Note, "output", "in full").withCommand(ShowLog, "laneward logs "+r.ID)}
}

func question(r *report.Lane) []Row {
	if r.Question == "" {
		return nil
	}
	asked := Row{Mark: Caution, Label: "question"}
	asked.Text, asked.Output, _ = strings.Cut(r.Question, "\n")
	if r.Status != lane.WaitingApproval {
		return []Row{asked}
	}
	asked.Action = Answer
	answer := row(Note, "answer", "laneward approve %s [TEXT], or", r.ID).withCommand(Answer, "laneward reject "+r.ID)
	return []Row{asked, answer}
}

// refusedGit names the refused git calls that do not fail the lane. The others are reasons.
func refusedGit(r *report.Lane) (rows []Row) {
	if slices.Contains(r.Accepted, lane.AcceptGit) {
		rows = append(rows, row(Note, "git", "refused, and accepted by you: %.160s", strings.Join(refusedGitCalls(r, false), "; ")))
	}
	reads := refusedGitCalls(r, true)
	if len(reads) == 1 {
		rows = append(rows, row(Caution, "git", "refused a read: %.100s", reads[0]))
	} else if len(reads) > 1 {
		rows = append(rows, row(Caution, "git", "refused %d reads: %.160s", len(reads), strings.Join(reads, "; ")))
	}
	return rows
}

// refusedGitCalls lists the refused calls that only read, or with reads false all the others.
// It shortens the -c options that agents put before every call.
func refusedGitCalls(r *report.Lane, reads bool) (calls []string) {
	for _, refusal := range r.Refusals {
		argv, skipped := refusal.Argv, ""
		for len(argv) > 2 && argv[0] == "-c" {
			argv = argv[2:]
			skipped = "-c … "
		}
		call := "git " + skipped + strings.Join(argv, " ")
		if refusal.ReadIntent == reads && !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

// leftOut names what the agent wrote that the judged tree does not hold.
func leftOut(r *report.Lane) (rows []Row) {
	if len(r.Ignored) > 0 {
		rows = append(rows, row(Caution, "ignored", "not in the change, since git ignores them: %s", plain.Some(r.Ignored)).withPaths(r.Ignored))
	}
	if len(r.Unjudged) > 0 {
		rows = append(rows, row(Note, "caches", "not judged, since they ignore themselves: %.200s", strings.Join(r.Unjudged, ", ")))
	}
	return rows
}

// change gives the size of the lane's change, and how that stands to the person's checkout.
func change(r *report.Lane) []Row {
	if len(r.Changed) == 0 {
		return nil
	}
	rows := []Row{row(Note, "changes", "%s", Changes(r.Files, r.Added, r.Deleted)).withCommand(ShowChange, "laneward diff "+r.ID)}
	if r.Applied {
		return append(rows, row(Good, "applied", "your checkout has this change"))
	}
	if r.Behind > 0 {
		behind := row(Note, "behind", "your checkout has %s that this verdict did not see", plain.Count(r.Behind, "commit"))
		rows = append(rows, behind.withCommand(Rebase, "laneward rebase "+r.ID))
	}
	if r.Status == lane.Completed && !r.Stale {
		rows = append(rows, Row{Mark: Note, Label: "take it", Command: "laneward apply " + r.ID, Action: Apply})
	}
	return rows
}
