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
	var sections []promptSection
	for _, d := range l.Decisions {
		sections = append(sections, d.section())
	}
	for _, r := range l.Revisions {
		sections = append(sections, r.section(l.Attempts))
	}
	slices.SortStableFunc(sections, func(a, b promptSection) int { return a.at.Compare(b.at) })
	if l.Conflict != nil {
		sections = append(sections, l.Conflict.section())
	}
	if len(l.LastFailure) > 0 {
		sections = append(sections, failureSection(l.LastFailure))
	}

	var b strings.Builder
	b.WriteString(l.Spec.Brief)
	for _, section := range sections {
		if b.Len() > 0 {
			b.WriteString("\n\n")
		}
		fmt.Fprintf(&b, "--- %s ---\n%s", section.title, section.text)
	}
	return b.String()
}

func (d Decision) section() promptSection {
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
