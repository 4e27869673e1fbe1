package lane

import (
	"cmp"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/util/plain"
)

// Base is a commit for a lane to be on, with the fields of Lane that say what it is made of.
type Base struct {
	Commit string
	// Origin is the person's commit, if Commit holds the changes of other lanes on top of that.
	Origin string
	Dirty  bool
	// ByGit says that the person has put the worktree there with git.
	ByGit bool
}

// Conflict is what a rebase could not merge. The lane keeps it until a verdict finds no marker left.
type Conflict struct {
	// Markers are how the lines that mark it begin.
	Markers []string `json:"markers"`
	// Paths did not merge. It is empty after a rebase by git.
	Paths []string `json:"paths,omitempty"`
	// InNote lists those that can hold no markers. One file with markers stands for them all.
	InNote []string `json:"in_note,omitempty"`
	// Tree is what the rebase left in the worktree. While it has that, the next rebase
	// starts again from the change as it was, which is from FromBase to FromTree.
	Tree     string `json:"tree,omitempty"`
	FromBase string `json:"from_base,omitempty"`
	FromTree string `json:"from_tree,omitempty"`
}

// BeginRebase puts the lane on another base, before its files are moved. conflict is nil if everything has merged.
func (l *Lane) BeginRebase(to Base, conflict *Conflict, now time.Time) error {
	if err := l.WithdrawVerdict(now); err != nil {
		return err
	}
	if l.FailedInSetup() { // its agent has yet to run, and the new base may let it
		l.Judging, l.Failures = false, 0
	}
	l.Conflict, l.RebasedByGit = conflict, l.RebasedByGit || to.ByGit
	l.LastFailure = slices.DeleteFunc(slices.Clone(l.LastFailure), func(r Reason) bool { return r.Kind == KindConflict })
	l.Base, l.Origin, l.Dirty = to.Commit, to.Origin, to.Dirty
	l.Installs, l.Snapshot, l.SetUp, l.Migrated = nil, "", "", false
	l.Rebasing = true
	l.MayMendSetup = l.Begun > 0 && !l.FailedInSetup()
	return nil
}

// EndRebase records that the lane's files are on its new base.
func (l *Lane) EndRebase() { l.Rebasing = false }

// WithdrawVerdict makes a lane that has a verdict pending. Its next run goes straight to the judge.
func (l *Lane) WithdrawVerdict(now time.Time) error {
	if l.Verdict == nil {
		return nil
	}
	if err := l.moveTo(Pending); err != nil {
		return err
	}
	l.Judging = true
	l.Failures = max(l.Failures, 1) // with none spent, a failing verdict would start the agent
	l.Enter(string(Pending), now)
	return nil
}

// ConflictToJudge returns what must be resolved for the lane to complete, or nil. After a rebase
// with git, that includes a stash that does not apply, which the person may take up at any time.
func (l *Lane) ConflictToJudge() *Conflict {
	if !l.RebasedByGit {
		return l.Conflict
	}
	conflict := *cmp.Or(l.Conflict, new(Conflict))
	conflict.Markers = append(slices.Clone(conflict.Markers), "<<<<<<< Updated upstream", ">>>>>>> Stashed changes")
	return &conflict
}

// BeingRemade reports whether the worktree was, or is being, made again on the lanes that this one comes after, and may not be whole.
func (l *Lane) BeingRemade() bool { return l.Origin != "" && !l.Stacked }

// SetupSucceeded records that setup has passed on the lane's present base.
func (l *Lane) SetupSucceeded() { l.MayMendSetup = false }

// ConflictIn is the reason for a file that still has markers.
func ConflictIn(file string) Reason {
	return Reason{Kind: KindConflict, Path: file, Detail: file + " has conflict markers from the rebase"}
}

// ConflictInNote is the reason for a path that can hold no markers, while the note that stands for it is there.
func ConflictInNote(file, note string) Reason {
	detail := file + " conflicts with the new base in a way that markers cannot show; put it right, then delete " + note
	return Reason{Kind: KindConflict, Path: file, Detail: detail}
}

// section tells the agent of a conflict.
func (c *Conflict) section() promptSection {
	text := "Your work has been moved to a newer base. Resolve the conflict markers that this has left, and keep the intent of both sides.\n"
	for _, file := range c.Paths {
		text += "  " + plain.Line(file) + "\n"
	}
	if len(c.InNote) > 0 {
		text += "Some of these can hold no markers. A new file at the top of the worktree lists them, and says what to do.\n"
	}
	return promptSection{title: "CONFLICTS", text: text}
}
