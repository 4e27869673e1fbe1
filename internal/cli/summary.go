package cli

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/plain"
)

// labelWidth is that of the longest label in a verdict.
const labelWidth = len("ownership")

var statusStyles = map[lane.Status]style{lane.Completed: green, lane.Failed: red, lane.WaitingApproval: yellow, lane.Running: cyan}

// summary prints a lane's state and, if it has one, its verdict.
func (s screen) summary(r *report.Lane) {
	headline := s.paint(statusStyles[r.Status], string(r.Status))
	if !hasVerdict(r) {
		s.say(r.ID, headline)
		if r.HeldBy != "" {
			s.row(note, labelWidth, "held", r.HeldBy)
		}
		return
	}
	s.say(r.ID, headline+" after "+formatDuration(r.DurationMS)+s.headlineCaveat(r))

	if r.Stale {
		s.finding(caution, "stale", "the worktree has changed since this verdict: laneward check %s", r.ID)
	}
	for _, reason := range r.Reasons {
		s.failure(string(reason.Kind), explainReason(r.Owned, reason), reason.Output)
	}
	if flags := acceptFlags(r.Reasons); len(flags) > 0 {
		s.finding(note, "accept it", "laneward check %s %s", r.ID, strings.Join(flags, " "))
	}
	s.checks(r.Checks)
	if len(r.EmptySubmodules) > 0 && !r.NothingChecked {
		s.finding(caution, "submodule", "empty in a lane, so a test that needs it fails or is skipped: %s; new lanes get it after: git submodule update --init --recursive", plain.Some(r.EmptySubmodules))
	}
	if len(r.ChangedSettings) > 0 {
		s.finding(caution, "settings", "changed since the lane was added: %s", plain.Some(r.ChangedSettings))
	}
	s.changedTests(r)
	if slices.ContainsFunc(slices.Concat(r.Reasons, r.BaseTestReasons), func(reason lane.Reason) bool { return reason.Output != "" }) {
		s.finding(note, "output", "in full: laneward logs %s", r.ID)
	}
	if r.Question != "" {
		s.finding(caution, "question", "%s", r.Question)
		if r.Status == lane.WaitingApproval {
			s.finding(note, "answer", "laneward approve %s [TEXT], or: laneward reject %[1]s", r.ID)
		}
	}
	if slices.Contains(r.Accepted, lane.AcceptGit) {
		s.finding(note, "git", "refused, and accepted by you: %.160s", strings.Join(refusedGitCalls(r, false), "; "))
	}
	if reads := refusedGitCalls(r, true); len(reads) == 1 {
		s.finding(caution, "git", "refused a read: %.100s", reads[0])
	} else if len(reads) > 1 {
		s.finding(caution, "git", "refused %d reads: %.160s", len(reads), strings.Join(reads, "; "))
	}
	s.blocked(r.Blocked)
	if len(r.Ignored) > 0 {
		s.finding(caution, "ignored", "not in the change, since git ignores them: %s", plain.Some(r.Ignored))
	}
	if len(r.Unjudged) > 0 {
		s.finding(note, "caches", "not judged, since they ignore themselves: %.200s", strings.Join(r.Unjudged, ", "))
	}
	if len(r.Changed) > 0 {
		s.finding(note, "changes", "%s: laneward diff %s", describeChanges(r), r.ID)
		if r.Status == lane.Completed && !r.Stale {
			s.finding(note, "take it", "laneward apply %s", r.ID)
		}
	}
}

// acceptFlags returns the flags of `laneward check` that let reasons pass, for those that have a fix.
func acceptFlags(reasons []lane.Reason) (flags []string) {
	for _, reason := range reasons {
		var flag string
		switch reason.Kind {
		case lane.KindOwnership:
			flag = "--own " + plain.ShellWord(reason.Path)
		case lane.KindGit:
			flag = "--accept " + lane.AcceptGit
		}
		if reason.Fix != "" && flag != "" && !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	return flags
}

// headlineCaveat says if the lane changed nothing or had no checks. The word "completed"
// alone would claim more than such a verdict shows.
func (s screen) headlineCaveat(r *report.Lane) string {
	unchanged := len(r.Changed) == 0 && r.Tree != "" && !r.ReadOnly
	completed := r.Status == lane.Completed
	switch {
	case completed && unchanged && r.NothingChecked:
		return s.paint(yellow, ", but CHANGED NOTHING, and NOTHING WAS CHECKED")
	case completed && unchanged:
		return s.paint(yellow, ", but CHANGED NOTHING")
	case completed && r.NothingChecked:
		return s.paint(yellow, ", but NOTHING WAS CHECKED")
	case unchanged:
		return ", and changed nothing"
	}
	return ""
}

// finding prints one row of a verdict.
func (s screen) finding(m mark, label, format string, args ...any) {
	s.row(m, labelWidth, label, fmt.Sprintf(format, args...))
}

// failure prints a reason, and beneath it the end of the command's output.
func (s screen) failure(label, text, output string) {
	s.finding(bad, label, "%s", text)
	s.quote(output)
}

func (s screen) quote(output string) {
	for line := range strings.Lines(plain.Text(output)) {
		fmt.Fprintln(s, s.paint(dim, "      │"), strings.TrimSuffix(line, "\n"))
	}
}

// checks prints the checks that passed or were skipped. A failed one is printed as a reason.
func (s screen) checks(checks []lane.Check) {
	if len(checks) == 0 {
		s.finding(caution, "check", "Nothing was checked, since the settings declare no check; laneward init proposes some")
	}
	for _, check := range checks {
		switch check.Status {
		case lane.CheckPassed:
			s.finding(good, "check", "%s passed in %s", check.Name, formatDuration(check.DurationMS))
		case lane.CheckSkipped:
			s.finding(note, "check", "%s was not run", check.Name)
		}
	}
}

// changedTests prints the lane's edits to its tests, and whether the checks pass without those edits.
func (s screen) changedTests(r *report.Lane) {
	edited := plain.Some(r.ChangedTests)
	switch {
	case len(r.ChangedTests) == 0:
	case r.BaseTests == lane.CheckPassed:
		s.finding(good, "tests", "it changed %s, and passes without those edits too", edited)
	case r.BaseTests == lane.CheckFailed && r.Status == lane.Completed, slices.Contains(r.Accepted, lane.AcceptTests):
		s.finding(note, "tests", "it changed %s, which you have accepted", edited)
	case r.BaseTests == lane.CheckFailed:
		for _, reason := range r.BaseTestReasons {
			s.finding(caution, "tests", "without its edits to %s: %s %s", edited, reason.Kind, reason.Detail)
			s.quote(reason.Output)
		}
	default:
		s.finding(note, "tests", "it changed %s", edited)
	}
}

func (s screen) blocked(all []lane.Blocked) { s.blockedRows(lane.FewBlocked(all)) }

// blockedRows prints each refusal with its fix. Neighbours that have the same reason share a row for it.
func (s screen) blockedRows(shown []lane.Blocked, more int) {
	for i, b := range shown {
		text := fmt.Sprintf("blocked %s (%s)", b.Name(), plain.Count(b.Count, "time"))
		if b.Fix != "" {
			text += ": " + b.Fix
		}
		s.finding(caution, "network", "%s", text)
		if b.Reason != "" && (i+1 == len(shown) || shown[i+1].Reason != b.Reason) {
			s.finding(note, "why", "%s", b.Reason)
		}
	}
	// A look-up does not say which port it is for.
	if i := slices.IndexFunc(shown, func(b lane.Blocked) bool { return b.Entry == b.Host && !strings.Contains(b.Host, ":") }); i >= 0 {
		s.finding(note, "ports", "%s", otherPortsAdvice(shown[i].Host))
	}
	if more > 0 {
		s.finding(caution, "network", "blocked %d more, which --json lists", more)
	}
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

func hasVerdict(r *report.Lane) bool { return r.Status != lane.Pending && r.Status != lane.Running }

// explainReason words a reason for the terminal. It adds what the JSON's detail leaves out:
// the paths that the lane owns, and how to allow more time.
func explainReason(owned []string, reason lane.Reason) string {
	var unowned string
	switch {
	case reason.Kind == lane.KindTimeout:
		return reason.Detail + "; --timeout allows more"
	case reason.Kind == lane.KindCheck && reason.TimedOut:
		return reason.Sentence() + `; the check's "timeout" setting allows more`
	case reason.MorePaths > 0:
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

func describeChanges(r *report.Lane) string {
	return fmt.Sprintf("%s, +%d −%d", plain.Count(len(r.Changed), "file"), r.Added, r.Deleted)
}

func formatDuration(ms int64) string {
	if d := time.Duration(ms) * time.Millisecond; d >= 10*time.Second {
		return d.Round(time.Second).String()
	}
	return fmt.Sprintf("%.1fs", float64(ms)/1000)
}
