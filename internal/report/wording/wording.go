// Package wording puts a lane's report into words. The terminal and the dashboard both
// print what it returns and add no judgement of their own, so they cannot disagree.
// Start with Of.
//
// The text may come from a lane, and is not escaped. Whoever prints it does that.
package wording

import (
	"fmt"
	"time"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/plain"
)

// Verdict says where a lane stands, and why.
type Verdict struct {
	Headline Headline `json:"headline"`
	Rows     []Row    `json:"rows"`
}

// Of words a lane's state and, if it has one, its verdict.
func Of(r *report.Lane) Verdict {
	return Verdict{Headline: headlineOf(r), Rows: rowsOf(r)}
}

// A Mark says how a row bears on the verdict.
type Mark string

// The marks.
const (
	Good    Mark = "good"
	Bad     Mark = "bad"
	Caution Mark = "caution"
	Note    Mark = "note"
)

// An Action names what a row's commands do, so that a page can offer a button or a link for it.
type Action string

// The actions.
const (
	Accept      Action = "accept"
	Allow       Action = "allow"
	Answer      Action = "answer"
	Apply       Action = "apply"
	Check       Action = "check"
	Rebase      Action = "rebase"
	Revise      Action = "revise"
	ShowChange  Action = "diff"
	ShowLog     Action = "logs"
	ShowNetwork Action = "network"
	// ShowUsage and Wait mark the rows that a page replaces with a view of its own.
	ShowUsage Action = "usage"
	Wait      Action = "wait"
)

// Row is one finding.
type Row struct {
	Mark Mark `json:"mark"`
	// Label is a word or two for what the row is about, such as "check".
	Label string `json:"label"`
	Text  string `json:"text"`
	// Output has lines to quote beneath Text.
	Output string `json:"output,omitempty"`
	// Paths lists the files that Text is about, if it names only some of them.
	Paths []string `json:"paths,omitempty"`
	// Command is what the person can run about it.
	Command string `json:"command,omitempty"`
	Action  Action `json:"action,omitempty"`
	// Entry is the allowlist entry that Allow would add.
	Entry string `json:"entry,omitempty"`
	// Accepts is what Accept would let pass.
	Accepts *Acceptance `json:"accepts,omitempty"`
	// Urgent says that nothing else about the lane should be read without this row.
	Urgent bool `json:"urgent,omitempty"`
}

// An Acceptance has the values for --own and --accept of `laneward check`.
type Acceptance struct {
	Own    []string `json:"owned_paths,omitempty"`
	Accept []string `json:"accept,omitempty"`
}

// Line returns the row's text and command as one line.
func (r Row) Line() string {
	if r.Text == "" || r.Command == "" {
		return r.Text + r.Command
	}
	return r.Text + ": " + r.Command
}

func row(mark Mark, label, format string, args ...any) Row {
	return Row{Mark: mark, Label: label, Text: fmt.Sprintf(format, args...)}
}

// withCommand returns the row with a command, and the action that stands for it, if there is one.
func (r Row) withCommand(action Action, command string) Row {
	r.Action, r.Command = action, command
	return r
}

// withPaths returns the row with the paths that plain.Some would leave out, and those before them.
func (r Row) withPaths(paths []string) Row {
	const named, most = 10, 500
	if len(paths) > named {
		r.Paths = paths[:min(len(paths), most)]
	}
	return r
}

// Changes gives the size of a change, as in "2 files, +10 −3".
func Changes(files, added, deleted int) string {
	return fmt.Sprintf("%s, +%d −%d", plain.Count(files, "file"), added, deleted)
}

// Duration gives a time in milliseconds, as in "1.2s" or "3m5s".
func Duration(ms int64) string {
	if d := time.Duration(ms) * time.Millisecond; d >= 10*time.Second {
		return d.Round(time.Second).String()
	}
	return fmt.Sprintf("%.1fs", float64(ms)/1000)
}
