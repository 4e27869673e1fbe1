package search

import (
	"cmp"
	"slices"
)

// findPartner fills in clash.With, in at most that many runs. If the answer rests on a
// failure that may be chance, it tries that set again, and starts over if it passes.
func (s *searcher) findPartner(clash *Clash, runs int) error {
	limit := s.runs + runs
	for {
		if err := s.narrow(clash, limit-s.runs); err != nil {
			return err
		}
		hasOtherFailures := len(s.failuresOf(clash.Lane)) > 1
		if s.runs >= limit || !hasOtherFailures || s.isConflict(*clash) || s.isBackedUp(*clash) {
			return nil
		}
		outcome, err := s.tryAfresh(clash.Failed)
		if err != nil || !outcome.Passed {
			return err
		}
		smallest := slices.MinFunc(s.failuresOf(clash.Lane), func(a, b trial) int { return cmp.Compare(len(a.set), len(b.set)) })
		clash.Failed = smallest.set
	}
}

// narrow bisects clash.Failed for the lane's partner, in at most that many runs.
func (s *searcher) narrow(clash *Clash, runs int) error {
	failure, _ := s.latest(clash.Failed)
	alone := s.withNeeds(clash.Lane)
	order, suspected := s.suspectsFirst(without(clash.Failed, alone), failure.Suspects, 1)
	// With no suspect the guess is 0, that the lane fails alone.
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

// isBackedUp reports whether clash.Failed has failed twice, or just as another set with the lane has.
// Against the lane's own pass of that set, only the first will do.
func (s *searcher) isBackedUp(clash Clash) bool {
	latest, _ := s.latest(clash.Failed)
	alike := slices.DeleteFunc(s.failuresOf(clash.Lane), func(other trial) bool {
		if slices.Equal(other.set, clash.Failed) {
			return false
		}
		return s.passedItself(clash) || other.Symptom != latest.Symptom || !slices.Equal(other.Steps, latest.Steps)
	})
	return len(alike) > 1
}
