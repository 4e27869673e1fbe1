// Package search finds the lanes that keep a set of lanes from passing, in few runs of
// the checks. Call Run. It does no I/O: a lane is its index, and the caller runs the checks.
//
// When the whole set fails, the search bisects for the first lane whose addition breaks
// it, leaves that lane out, and tries all the rest. Runs that are left over go first to confirming
// that, since a check may fail by chance, and then to finding the lane that it clashes with.
//
// A pass is taken at its word, as it is for a single lane.
package search

import (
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
	// Steps names the checks that failed, and Symptom is what they printed. They tell one failure from another.
	Steps   []string
	Symptom string
}

// Try gives the outcome for a sorted set of lanes, which may be empty. Run asks again only for a set that has failed.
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
	// Bisections counts the failures that were followed up: those of Clashes, of the base, and of lanes that were cleared again.
	Bisections int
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
	// FailedRuns numbers, from 1, the runs that failed with this lane and no other that was left out.
	FailedRuns []int
	Doubt      Doubt
}

// RunsPerBisection is how many runs each failure that is followed up among n lanes may add to the first.
func RunsPerBisection(n int) int { return max(5, bits.Len(uint(n))+1) }

type searcher struct {
	Result
	lanes []Lane
	try   Try
	// history has every answer of try, in order, and runs counts those that were not free.
	history []trial
	runs    int
	// retries counts, by lane, the runs that were made to confirm its clash.
	retries map[int]int
}

// Run searches the lanes. If they all pass, that takes one run.
func Run(lanes []Lane, try Try) (Result, error) {
	s := &searcher{lanes: lanes, try: try, retries: map[int]int{}}
	var all []int
	for i := range lanes {
		all = append(all, i)
	}
	if err := s.leaveOutClashes(all); err != nil {
		return Result{}, err
	}
	if err := s.confirmClashes(); err != nil {
		return Result{}, err
	}
	for i := range s.Clashes {
		clash := &s.Clashes[i]
		share := s.runsLeft() / (len(s.Clashes) - i)
		if err := s.findPartner(clash, share); err != nil {
			return Result{}, err
		}
		s.weigh(clash)
	}
	return s.Result, nil
}

func (s *searcher) runsLeft() int {
	return 1 + s.Bisections*RunsPerBisection(len(s.lanes)) - s.runs
}

// leaveOutClashes adds untried to the passing lanes, and takes out one at a time until the rest pass.
func (s *searcher) leaveOutClashes(untried []int) error {
	for len(untried) > 0 {
		all := union(s.Passing, untried)
		outcome, err := s.outcome(all)
		if err != nil {
			return err
		}
		if outcome.Passed {
			s.Passing = all
			break
		}

		// Most failures are between two lanes, so the two likeliest are tried first.
		order, suspected := s.suspectsFirst(untried, outcome.Suspects, 2)
		b := bisection{fixed: s.Passing, order: order, passes: unknown, fails: len(order), guess: suspected, lacking: enoughFailures - 1}
		if len(s.Passing) > 0 {
			b.passes = 0
		}
		if suspected == 0 {
			b.guess = unknown
		}
		s.Bisections++
		if err := s.bisect(&b, RunsPerBisection(len(s.lanes))-1); err != nil {
			return err
		}
		if b.fails == 0 {
			if s.Passing, err = s.findMend(untried); err != nil {
				return err
			}
			if len(s.Passing) == 0 {
				confirmed, err := s.confirmBase()
				if confirmed || err != nil {
					s.Result = Result{BaseFails: true, Bisections: s.Bisections}
					return err
				}
			}
			untried = without(untried, s.Passing)
			continue
		}

		culprit := order[b.passes]
		s.Passing = b.set(b.passes)
		s.Clashes = append(s.Clashes, Clash{Lane: culprit, Failed: b.set(b.fails)})
		held := slices.DeleteFunc(slices.Clone(untried), func(i int) bool { return !slices.Contains(s.lanes[i].Needs, culprit) })
		s.Held = union(s.Held, held)
		untried = without(untried, union(b.set(b.fails), held))
	}
	return nil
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

func union(a, b []int) []int {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

func without(set, others []int) []int {
	return slices.DeleteFunc(slices.Clone(set), func(i int) bool { return slices.Contains(others, i) })
}
