package search

import "slices"

// A trial is one answer of Try.
type trial struct {
	Outcome
	set []int
	// run is its number among the runs, if it was not free.
	run int
}

// outcome returns the latest outcome for a sorted set, and tries the set if there is none.
func (s *searcher) outcome(set []int) (Outcome, error) {
	if outcome, known := s.latest(set); known {
		return outcome, nil
	}
	return s.tryAfresh(set)
}

func (s *searcher) latest(set []int) (_ Outcome, known bool) {
	for _, t := range slices.Backward(s.history) {
		if slices.Equal(t.set, set) {
			return t.Outcome, true
		}
	}
	return Outcome{}, false
}

// tryAfresh tries a sorted set, whether or not it has been tried.
func (s *searcher) tryAfresh(set []int) (Outcome, error) {
	outcome, err := s.try(set)
	if err != nil {
		return Outcome{}, err
	}
	if !outcome.Free {
		s.runs++
	}
	s.history = append(s.history, trial{Outcome: outcome, set: set, run: s.runs})
	return outcome, nil
}

// failuresOf returns the failures that count against a lane that was left out: those that had
// the lane and otherwise only passing ones, unless the same set has passed since.
func (s *searcher) failuresOf(lane int) (failures []trial) {
	for _, t := range s.history {
		latest, _ := s.latest(t.set)
		if !latest.Passed && slices.Equal(without(t.set, s.Passing), []int{lane}) {
			failures = append(failures, t)
		}
	}
	return failures
}
