package lane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A promptSection is one of the things that follow the brief in the agent's prompt.
type promptSection struct {
	at          time.Time
	title, text string
}

// Prompt returns what the agent is told: the brief, then the person's answers and
// revisions in the order that they were sent, then any conflict, then why the last attempt failed.
func (l *Lane) Prompt() string {
	return joinSections(l.Spec.Brief, l.sections(l.Decisions, l.Revisions, l.Attempts))
}

// HasMessages reports whether the person has said anything to the agent besides the brief.
func (l *Lane) HasMessages() bool {
	return len(l.Revisions) > 0 || slices.ContainsFunc(l.Decisions, Decision.isForAgent)
}

// isForAgent reports false for a bare answer about the budget. The agent could take its "yes" for leave to do something else.
func (d Decision) isForAgent() bool { return !d.Budget || d.Answer != "" }

// News is Prompt for an agent that resumes its session: only what it has not been told there.
func (l *Lane) News() string {
	told := l.AgentSession
	sections := l.sections(l.Decisions[told.Decisions:], l.Revisions[told.Revisions:], 0)
	if told.Base != l.Base {
		moved := promptSection{title: "A NEWER BASE", text: "Your work has been moved to a newer commit, so files that you have read may have changed.\n"}
		sections = slices.Insert(sections, 0, moved)
	}
	switch {
	case told.Unfinished:
		return joinSections("You were interrupted, and any command that you had started was ended. Go on with the task.", sections)
	case len(sections) == 0:
		return "Make sure that the task is done, and finish what is not."
	}
	return joinSections("", sections)
}

// sections returns what follows the brief, with those of the lane's decisions and revisions.
// The revisions that were sent before the attempt numbered workedThrough are no longer news.
func (l *Lane) sections(decisions []Decision, revisions []Revision, workedThrough int) (sections []promptSection) {
	for _, d := range decisions {
		if d.isForAgent() {
			sections = append(sections, d.section())
		}
	}
	for _, r := range revisions {
		sections = append(sections, r.section(workedThrough))
	}
	slices.SortStableFunc(sections, func(a, b promptSection) int { return a.at.Compare(b.at) })
	if l.Conflict != nil {
		sections = append(sections, l.Conflict.section())
	}
	if len(l.LastFailure) > 0 {
		sections = append(sections, failureSection(l.LastFailure))
	}
	return sections
}

func joinSections(opening string, sections []promptSection) string {
	var b strings.Builder
	b.WriteString(opening)
	for _, section := range sections {
		if b.Len() > 0 {
			b.WriteString("\n\n")
		}
		fmt.Fprintf(&b, "--- %s ---\n%s", section.title, section.text)
	}
	return b.String()
}

func (d Decision) section() promptSection {
	if d.Budget {
		return promptSection{at: d.At, title: "A NOTE FROM THE PERSON", text: d.Answer + "\n\n(You had been stopped at the lane's budget. Your earlier work is still in the worktree.)\n"}
	}
	answer := cmp.Or(d.Answer, "Approved.")
	if !d.Approved {
		answer = strings.TrimSpace("Rejected. " + d.Answer)
	}
	about := "You had asked"
	if d.TestEdits != "" {
		about = "This is about your earlier work"
	}
	return promptSection{at: d.At, title: "APPROVAL DECISION", text: fmt.Sprintf("%s\n\n(%s: %s)\n", answer, about, d.Question)}
}

// section returns what the agent reads of r, once that many attempts have been judged.
func (r Revision) section(attempts int) promptSection {
	section := promptSection{at: r.At, title: "REVISION", text: r.Text + "\n"}
	switch {
	case r.After < attempts:
		section.title = "AN EARLIER REVISION, WHICH STILL HOLDS"
	case r.Question != "":
		section.text += fmt.Sprintf("\n(Your earlier work is still in the worktree. This question was open: %s)\n", r.Question)
	case r.After > 0:
		section.text += "\n(Your earlier work is still in the worktree. Go on from there.)\n"
	}
	return section
}

func failureSection(reasons []Reason) promptSection {
	var b strings.Builder
	b.WriteString("Its edits are still in the worktree.\n")
	for _, reason := range reasons {
		fmt.Fprintf(&b, "%s: %s\n", reason.Kind, reason.Sentence())
		for line := range strings.Lines(reason.Output) {
			fmt.Fprintf(&b, "  | %s\n", strings.TrimSuffix(line, "\n"))
		}
	}
	return promptSection{title: "THE LAST ATTEMPT FAILED", text: b.String()}
}
