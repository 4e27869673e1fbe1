package search

// unknown stands in bisection.passes while even the fixed lanes alone may fail, and in bisection.guess if there is none.
const unknown = -1

// A bisection adds lanes in order to a fixed set, to find the one at which the checks begin to fail.
type bisection struct {
	fixed, order []int
	// The checks pass with the first passes lanes of order, and fail with the first fails.
	passes, fails int
	// guess is the number of lanes with which they are expected to fail, or unknown.
	guess int
	// lacking is how many more failures would confirm the answer without a further run.
	lacking int
}

// set returns the fixed lanes and the first count of the others.
func (b *bisection) set(count int) []int { return union(b.fixed, b.order[:count]) }

func (b *bisection) isDone() bool { return b.fails-b.passes <= 1 }

// next chooses how many lanes to try. It follows the guess only as far as the runs that are left can then still finish.
func (b *bisection) next(runs int) int {
	count := (b.passes + b.fails + 1) / 2
	if b.passes < b.guess && b.guess < b.fails {
		count = b.guess
	} else if below, above := confirmable(runs-1, b.lacking-1), confirmable(runs-1, b.lacking); b.fails-b.passes <= below+above {
		count = min(max(count, b.fails-above), b.passes+below)
	}
	// After this run, the others can tell this many answers apart.
	reach := 1 << min(runs-1, 30)
	if b.fails-b.passes > 2*reach {
		return count // they cannot finish in any case, unless the guess is right
	}
	return min(max(count, b.fails-reach), b.passes+reach)
}

// confirmable returns how many answers that many runs can tell apart, so that each
// answer has either met the failures that it lacks, or left a run over to confirm it.
func confirmable(runs, lacking int) int {
	switch {
	case lacking <= 0:
		return 1 << min(runs, 30)
	case runs == 0:
		return 0
	}
	return max(1, confirmable(runs-1, lacking-1)+confirmable(runs-1, lacking))
}

// bisect narrows b until it is done, or has taken that many runs.
func (s *searcher) bisect(b *bisection, runs int) error {
	limit := s.runs + runs
	for !b.isDone() && s.runs < limit {
		count := b.next(limit - s.runs)
		outcome, err := s.outcome(b.set(count))
		if err != nil {
			return err
		}
		if outcome.Passed {
			b.passes = count
		} else {
			b.fails = count
			b.lacking--
		}
	}
	return nil
}
