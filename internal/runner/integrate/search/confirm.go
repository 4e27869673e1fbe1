package search

import (
	"cmp"
	"slices"
)

// Doubt says why a flaky check could explain a clash.
type Doubt int

// The kinds of Doubt.
const (
	NoDoubt Doubt = iota
	// NotRepeated says that the runs gave out before the lane could be tried again.
	NotRepeated
	// FailedDifferently says that it was tried again, and that another check failed.
	FailedDifferently
	// PassedItself says that the set that failed is the one that the lane is known to pass with.
	PassedItself
	// PartnerNotRepeated says that the lane fails, but that Clash.With rests on one failure unlike its others.
	PartnerNotRepeated
)

// enoughFailures is how many failures of one check confirm a clash without another try. Two do not:
// a bisection starts from one failure and follows any other, so any two flaky ones would lead it to some lane.
const enoughFailures = 3

// confirmClashes tries each lane whose failures may be chance again, with all the passing lanes.
// A lane that passes then is no clash. Those with the fewest failures go first, in case the runs give out.
func (s *searcher) confirmClashes() error {
	for {
		due := slices.DeleteFunc(slices.Clone(s.Clashes), func(c Clash) bool { return !s.canRetry(c) })
		if len(due) == 0 {
			return nil
		}
		weakest := slices.MinFunc(due, func(a, b Clash) int { return cmp.Compare(s.repeats(a.Lane), s.repeats(b.Lane)) })
		if err := s.retry(weakest.Lane); err != nil {
			return err
		}
	}
}

// confirmBase tries the base again after it has failed, if a run is left. It reports whether the failure stands.
func (s *searcher) confirmBase() (bool, error) {
	if s.runsLeft() < 1 {
		return true, nil
	}
	outcome, err := s.tryAfresh(nil)
	return !outcome.Passed, err
}

// canRetry reports whether a clash needs another try, and whether the runs for it are left.
func (s *searcher) canRetry(clash Clash) bool {
	if s.retries[clash.Lane] >= s.mostRetries(clash) || s.repeats(clash.Lane) >= enoughFailures || s.isConflict(clash) {
		return false
	}
	runs := 1
	if len(s.heldOnlyBy(clash.Lane)) > 0 {
		runs++ // to try those too, if it passes
	}
	return s.runsLeft() >= runs
}

// mostRetries is one for a lone clash that the output points to, and otherwise two. Among several clashes,
// one is often false: a flake in any run of a real fault's bisection leads to a sound lane.
func (s *searcher) mostRetries(clash Clash) int {
	failure, _ := s.latest(clash.Failed)
	if s.Bisections == 1 && slices.Contains(failure.Suspects, clash.Lane) {
		return 1
	}
	return 2
}

// retry tries a lane with the passing ones. If they pass, it takes the lane back, and tries those that it held up.
func (s *searcher) retry(lane int) error {
	s.retries[lane]++
	set := union(s.Passing, []int{lane})
	outcome, err := s.tryAfresh(set)
	if err != nil || !outcome.Passed {
		return err
	}
	released := s.heldOnlyBy(lane)
	s.Passing, s.Held = set, without(s.Held, released)
	s.Clashes = slices.DeleteFunc(s.Clashes, func(c Clash) bool { return c.Lane == lane })
	if len(released) == 0 {
		return nil
	}
	// If this set has failed before, that may be the very failure that was just shown to be chance.
	if _, err := s.tryAfresh(union(set, released)); err != nil {
		return err
	}
	return s.leaveOutClashes(released)
}

// heldOnlyBy returns the held lanes that need no clashing lane but this one.
func (s *searcher) heldOnlyBy(lane int) []int {
	return slices.DeleteFunc(slices.Clone(s.Held), func(held int) bool {
		return slices.ContainsFunc(s.Clashes, func(c Clash) bool { return c.Lane != lane && slices.Contains(s.lanes[held].Needs, c.Lane) })
	})
}

// repeats returns the most times that one check has failed with a lane that was left out.
func (s *searcher) repeats(lane int) (most int) {
	times := map[string]int{}
	for _, failure := range s.failuresOf(lane) {
		for _, step := range failure.Steps {
			times[step]++
			most = max(most, times[step])
		}
	}
	return most
}

// isConflict reports whether a clash was found without a run, so that chance has no part in it.
func (s *searcher) isConflict(clash Clash) bool {
	failure, _ := s.latest(clash.Failed)
	return failure.Free
}

func (s *searcher) passedItself(clash Clash) bool {
	return s.lanes[clash.Lane].PassesAlone && slices.Equal(clash.Failed, s.withNeeds(clash.Lane))
}

// weigh fills in what the runs have shown of a clash, and what they leave in doubt.
func (s *searcher) weigh(clash *Clash) {
	for _, failure := range s.failuresOf(clash.Lane) {
		if !failure.Free {
			clash.FailedRuns = append(clash.FailedRuns, failure.run)
		}
	}
	repeats, retried := s.repeats(clash.Lane), s.retries[clash.Lane] > 0
	switch {
	case s.isConflict(*clash):
		clash.Doubt = NoDoubt
	case s.passedItself(*clash):
		clash.Doubt = PassedItself
	case retried && repeats < 2 && len(clash.FailedRuns) > 1:
		clash.Doubt = FailedDifferently
	case repeats < 2, !retried && repeats < enoughFailures:
		clash.Doubt = NotRepeated
	case !s.isBackedUp(*clash):
		clash.Doubt = PartnerNotRepeated
	}
}
