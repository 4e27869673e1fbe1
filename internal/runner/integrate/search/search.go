// Package search finds the lanes that keep a set of lanes from passing, in few runs of
// the checks. Call Run. It does no I/O: a lane is its index, and the caller runs the checks.
//
// When the whole set fails, the search bisects for the first lane whose addition breaks
// it, leaves that lane out, and tries all the rest. Runs that are left over go to finding
// the lane that it clashes with.
package search

import (
	"fmt"
	"math/bits"
	"slices"
)

// Lane is what is known of a lane before any run.
type Lane struct {
	// Needs lists all the lanes that it cannot be tried without, directly or not. They have lower indexes.
	Needs []int
	// PassesAlone says that it is known to pass with nothing but those.
	PassesAlone bool
	// Settled lanes are added first, so that a clash with one is blamed on the other lane. They need only settled lanes.
	Settled bool
}

// Outcome is how the checks went on one set of lanes.
type Outcome struct {
	Passed bool
	// Free says that the answer took no run.
	Free bool
	// Suspects are lanes that a failure points to, the likeliest first. Wrong ones cost runs, within the bound.
	Suspects []int
}

// Try gives the outcome for a sorted set of lanes, which may be empty. Run asks once for each set.
type Try func(set []int) (Outcome, error)

// Result is what a search has found. Unless BaseFails, each lane is in one of Passing, Clashes and Held.
type Result struct {
	// Passing is empty, or a set that was tried and passed.
	Passing []int
	Clashes []Clash
	// Held are the lanes that were left out because they need one of Clashes.
	Held []int
	// BaseFails says that the checks fail with no lane at all, and that no set was found to mend that.
	BaseFails bool
}

// Clash is a lane whose addition broke a passing set.
type Clash struct {
	Lane int
	// With holds the lane that it clashes with. It is empty if the lane fails alone.
	With []int
	// Exact is false if the runs gave out first. With then has every lane that is
	// still in question, the likeliest first.
	Exact bool
	// MayFailAlone says that they gave out before the lane was seen to pass without those.
	MayFailAlone bool
	// Failed is the smallest set with the lane that was seen to fail.
	Failed []int
}

// RunsPerClash is how many runs each clash among n lanes may add to the first.
func RunsPerClash(n int) int { return max(5, bits.Len(uint(n))+1) }

type searcher struct {
	lanes []Lane
	try   Try
	known map[string]Outcome
	runs  int
}

// Run searches the lanes. If they all pass, that takes one run.
func Run(lanes []Lane, try Try) (Result, error) {
	s := &searcher{lanes: lanes, try: try, known: map[string]Outcome{}}
	result, err := s.leaveOutClashes()
	if err != nil {
		return Result{}, err
	}
	allowed := 1 + len(result.Clashes)*RunsPerClash(len(lanes))
	for i := range result.Clashes {
		share := (allowed - s.runs) / (len(result.Clashes) - i)
		if err := s.findPartner(&result.Clashes[i], share); err != nil {
			return Result{}, err
		}
	}
	return result, nil
}

// leaveOutClashes takes out one lane at a time until the rest pass. Each clash's With is the whole set that it broke.
func (s *searcher) leaveOutClashes() (result Result, err error) {
	var untried []int
	for i := range s.lanes {
		untried = append(untried, i)
	}
	for len(untried) > 0 {
		all := union(result.Passing, untried)
		outcome, err := s.outcome(all)
		if err != nil {
			return result, err
		}
		if outcome.Passed {
			result.Passing = all
			break
		}

		// Most failures are between two lanes, so the two likeliest are tried first.
		order, suspected := s.suspectsFirst(untried, outcome.Suspects, 2)
		b := bisection{fixed: result.Passing, order: order, passes: unknown, fails: len(order), guess: suspected}
		if len(result.Passing) > 0 {
			b.passes = 0
		}
		if err := s.bisect(&b, RunsPerClash(len(s.lanes))-1); err != nil {
			return result, err
		}
		if b.fails == 0 {
			if result.Passing, err = s.findMend(untried); err != nil || len(result.Passing) == 0 {
				return Result{BaseFails: true}, err
			}
			untried = without(untried, result.Passing)
			continue
		}

		culprit := order[b.passes]
		result.Passing = b.set(b.passes)
		result.Clashes = append(result.Clashes, Clash{Lane: culprit, With: result.Passing, Failed: b.set(b.fails)})
		held := slices.DeleteFunc(slices.Clone(untried), func(i int) bool { return !slices.Contains(s.lanes[i].Needs, culprit) })
		result.Held = union(result.Held, held)
		untried = without(untried, union(b.set(b.fails), held))
	}
	return result, nil
}

// findMend returns a set that passes although the base fails, or nil. It tries only the first lane that is known to pass.
func (s *searcher) findMend(lanes []int) ([]int, error) {
	i := slices.IndexFunc(lanes, func(i int) bool { return s.lanes[i].PassesAlone })
	if i < 0 {
		return nil, nil
	}
	set := s.withNeeds(lanes[i])
	outcome, err := s.outcome(set)
	if !outcome.Passed {
		return nil, err
	}
	return set, err
}

// findPartner narrows clash.With, in at most that many runs.
func (s *searcher) findPartner(clash *Clash, runs int) error {
	failure, err := s.outcome(clash.Failed)
	if err != nil {
		return err
	}
	alone := s.withNeeds(clash.Lane)
	order, suspected := s.suspectsFirst(without(clash.With, alone), failure.Suspects, 1)
	b := bisection{fixed: alone, order: order, passes: unknown, fails: len(order), guess: suspected}
	if s.lanes[clash.Lane].PassesAlone && len(order) > 0 {
		b.passes = 0
	}
	if err := s.bisect(&b, runs); err != nil {
		return err
	}
	clash.With = order[max(b.passes, 0):b.fails]
	clash.Exact = b.isDone()
	clash.MayFailAlone = !clash.Exact && b.passes == unknown
	clash.Failed = b.set(b.fails)
	return nil
}

// suspectsFirst orders lanes for a bisection: the settled ones, then up to most suspects with
// what they need, then the rest. suspected counts the lanes up to the last suspect.
func (s *searcher) suspectsFirst(lanes, suspects []int, most int) (order []int, suspected int) {
	suspects = slices.DeleteFunc(slices.Clone(suspects), func(i int) bool { return !slices.Contains(lanes, i) })
	early := s.withNeeds(suspects[:min(most, len(suspects))]...)
	rank := func(i int) (rank int) {
		if !s.lanes[i].Settled {
			rank += 2
		}
		if !slices.Contains(early, i) {
			rank++
		}
		return rank
	}
	order = slices.Clone(lanes)
	slices.SortStableFunc(order, func(a, b int) int { return rank(a) - rank(b) })
	for position, i := range order {
		if slices.Contains(early, i) {
			suspected = position + 1
		}
	}
	return order, suspected
}

func (s *searcher) withNeeds(lanes ...int) (set []int) {
	for _, i := range lanes {
		set = union(set, s.lanes[i].Needs)
	}
	return union(set, lanes)
}

// outcome tries a sorted set, unless it has been tried.
func (s *searcher) outcome(set []int) (Outcome, error) {
	key := fmt.Sprint(set)
	if outcome, known := s.known[key]; known {
		return outcome, nil
	}
	outcome, err := s.try(set)
	if err != nil {
		return Outcome{}, err
	}
	if !outcome.Free {
		s.runs++
	}
	s.known[key] = outcome
	return outcome, nil
}

func union(a, b []int) []int {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func without(set, others []int) []int {
	return slices.DeleteFunc(slices.Clone(set), func(i int) bool { return slices.Contains(others, i) })
}
