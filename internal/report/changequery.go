package report

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// A ChangeQuery says where a change starts and ends. Without Since it starts
// from the base, and without Until it ends at the worktree as it is now.
type ChangeQuery struct{ Since, Until Point }

// A Point is a time in a lane's history: one of the constants, or an attempt's number in decimal.
type Point string

const (
	// AtVerdict is the lane's present verdict. As Until, it means the worktree while there is none.
	AtVerdict Point = "verdict"
	// BeforeLatest is the verdict that the last revision was an answer to. Without a revision, it is
	// the one before the latest attempt. If there is no such verdict, it is the base. It serves only as Since.
	BeforeLatest Point = "latest"
)

// AfterAttempt is the work as an attempt left it, before any later edit or rebase.
func AfterAttempt(number int) Point { return Point(strconv.Itoa(number)) }

// A moment is the lane's work at a Point. It has no verdict if it is the base or the worktree.
type moment struct {
	attempt  int
	verdict  *lane.Verdict
	snapshot worktree.Snapshot
	// paths are those at which the snapshot differs from its base.
	paths []string
}

// A history finds the moments of one lane.
type history struct {
	lane     *lane.Lane
	attempts []lane.Attempt
}

func (h history) judged(attempt int, v *lane.Verdict) moment {
	base := cmp.Or(v.Base, h.lane.Base) // a verdict from a bundle may name none
	return moment{attempt: attempt, verdict: v, snapshot: worktree.Snapshot{Base: base, Tree: v.Tree}, paths: v.Changed}
}

// hasTree reports whether there is a verdict, and the change was small enough to record.
func hasTree(v *lane.Verdict) bool { return v != nil && v.Tree != "" }

// start returns the moment that a change starts from.
func (h history) start(p Point) (moment, error) {
	switch p {
	case "":
		return moment{}, nil
	case BeforeLatest:
		return h.beforeLatest(), nil
	case AtVerdict:
		if !hasTree(h.lane.Verdict) {
			return moment{}, fault.Input("lane %s has no verdict to compare with", h.lane.ID)
		}
		return h.judged(h.lane.Begun, h.lane.Verdict), nil
	}
	return h.afterAttempt(p)
}

// end returns the moment that a change ends at. For the worktree it returns an empty one.
func (h history) end(p Point) (moment, error) {
	switch {
	case p == AtVerdict && hasTree(h.lane.Verdict):
		return h.judged(h.lane.Begun, h.lane.Verdict), nil
	case p == AtVerdict, p == "":
		return moment{}, nil
	}
	return h.afterAttempt(p)
}

func (h history) afterAttempt(p Point) (moment, error) {
	number, err := strconv.Atoi(string(p))
	if err != nil {
		return moment{}, fault.Input("%q is not the number of an attempt", p)
	}
	id := h.lane.ID
	i := slices.IndexFunc(h.attempts, func(a lane.Attempt) bool { return a.Number == number })
	switch {
	case h.lane.Begun == 0:
		return moment{}, fault.Input("lane %s has had no attempt yet", id)
	case number < 1 || number > h.lane.Begun:
		return moment{}, fault.Input("lane %s has no attempt %d; its latest is %d", id, number, h.lane.Begun)
	case number > h.lane.Attempts:
		return moment{}, fault.Input("attempt %d of lane %s has no verdict yet", number, id).Hint("for its work so far: laneward diff %s", id)
	case i < 0 || !isKept(h.attempts[i]):
		return moment{}, fault.Input("the change of attempt %d of lane %s was not kept", number, id)
	}
	return h.judged(number, &h.attempts[i].Verdicts[0]), nil
}

// isKept reports whether the attempt's own verdict, which is its first, has a tree.
func isKept(a lane.Attempt) bool { return len(a.Verdicts) > 0 && hasTree(&a.Verdicts[0]) }

// kept returns the numbers that AfterAttempt can be asked for.
func (h history) kept() []int {
	numbers := []int{}
	for _, attempt := range h.attempts {
		if attempt.Number <= h.lane.Attempts && isKept(attempt) {
			numbers = append(numbers, attempt.Number)
		}
	}
	return numbers
}

func (h history) beforeLatest() moment {
	if len(h.lane.Revisions) == 0 {
		return h.lastVerdictUpTo(h.lane.Begun - 1)
	}
	revision := h.lane.Revisions[len(h.lane.Revisions)-1]
	// An attempt that was stopped starts again under its number. Its verdict then comes after the revision.
	readRevision := func(p lane.Phase) bool {
		return p.Name == "agent" && p.Attempt == revision.After && p.Began.After(revision.At)
	}
	if slices.ContainsFunc(h.lane.Timeline, readRevision) {
		return h.lastVerdictUpTo(revision.After - 1)
	}
	return h.lastVerdictUpTo(revision.After)
}

// lastVerdictUpTo returns the newest verdict with a tree, among those of the attempts up to number.
func (h history) lastVerdictUpTo(number int) moment {
	for _, attempt := range slices.Backward(h.attempts) {
		for _, v := range slices.Backward(attempt.Verdicts) {
			if attempt.Number <= number && hasTree(&v) {
				return h.judged(attempt.Number, &v)
			}
		}
	}
	return moment{}
}

// treesBefore returns the other trees that were judged on m's base up to its attempt, newest first.
func (h history) treesBefore(m moment) (trees []string) {
	for _, attempt := range slices.Backward(h.attempts) {
		for _, v := range slices.Backward(attempt.Verdicts) {
			if attempt.Number <= m.attempt && hasTree(&v) && v.Base == m.snapshot.Base && v.Tree != m.snapshot.Tree {
				trees = append(trees, v.Tree)
			}
		}
	}
	return trees
}

// rulesFor returns the verdict that best says which files are tests at m, or nil.
func (h history) rulesFor(m moment) *lane.Verdict {
	return cmp.Or(m.verdict, h.lane.Verdict, h.lastVerdictUpTo(h.lane.Begun).verdict)
}
