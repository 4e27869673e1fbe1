package search

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// flakesAt makes these runs fail by chance, counting from 1.
func (w *world) flakesAt(runs ...int) {
	w.flakes = func() bool { return slices.Contains(runs, len(w.tried)) }
}

func TestOneFlakeAmongSoundLanesBlamesNone(t *testing.T) {
	for n := 1; n <= 33; n++ {
		w := &world{lanes: make([]Lane, n)}
		w.flakesAt(1)
		if result := w.search(t); len(result.Passing) != n || len(w.tried) > 1+RunsPerBisection(n) {
			t.Errorf("of %d lanes, %d runs found %+v", n, len(w.tried), result)
		}
	}
}

func TestOneFlakeBesideABadLaneConfirmsNothingFalse(t *testing.T) {
	for bad := range 10 {
		for partner := range bad + 1 { // the lane itself stands for none
			for flake := 1; flake <= 6; flake++ {
				w := &world{lanes: make([]Lane, 10), faults: [][]int{{partner, bad}}}
				w.flakesAt(flake)
				for _, clash := range w.search(t).Clashes {
					if clash.Doubt == NoDoubt && !w.isTrue(clash) {
						t.Errorf("for %v and a flake in run %d, got %+v", w.faults, flake, clash)
					}
				}
			}
		}
	}
}

// isTrue reports whether the lane of a clash has a part in a fault, and one of those named with it too.
func (w *world) isTrue(clash Clash) bool {
	return slices.ContainsFunc(w.faults, func(fault []int) bool {
		others := without(fault, []int{clash.Lane})
		if len(others) == 0 {
			return len(clash.With) == 0 || clash.MayFailAlone
		}
		return slices.Contains(fault, clash.Lane) && holdsAll(clash.With, others)
	})
}

func TestOneFlakeOnTheBaseDoesNotBlameIt(t *testing.T) {
	w := &world{lanes: make([]Lane, 2), faults: [][]int{{0}}}
	w.flakesAt(3)
	result := w.search(t)
	if len(w.tried[2]) > 0 || result.BaseFails || !slices.Equal(result.Passing, []int{1}) {
		t.Errorf("%v found %+v", w.tried, result)
	}
}

func TestAClearedLaneBringsBackThoseThatNeedIt(t *testing.T) {
	w := &world{lanes: []Lane{{}, {Needs: []int{0}}}}
	w.flakesAt(1, 2)
	if result := w.search(t); len(result.Passing) != 2 {
		t.Errorf("%v found %+v", w.tried, result)
	}
}

func TestALanesOwnPassKeepsItsFailureInDoubt(t *testing.T) {
	w := &world{lanes: []Lane{{PassesAlone: true}}}
	w.flakesAt(1, 3, 4)
	if clash := w.search(t).Clashes[0]; clash.Doubt != PassedItself || !slices.Equal(clash.FailedRuns, []int{1, 3, 4}) {
		t.Errorf("%v found %+v", w.tried, clash)
	}
}

func TestChecksThatEachFailOnceConfirmNothing(t *testing.T) {
	failing := []string{"lint", "test", "build"}
	result, err := Run(make([]Lane, 1), func(set []int) (Outcome, error) {
		if len(set) == 0 {
			return Outcome{Passed: true}, nil
		}
		steps := failing[:1]
		failing = failing[1:]
		return Outcome{Steps: steps}, nil
	})
	if err != nil || result.Clashes[0].Doubt != FailedDifferently {
		t.Errorf("got %+v, %v", result, err)
	}
}

// With -v, this prints the figures of docs/integrate.md.
func TestHowOftenASoundLaneIsBlamed(t *testing.T) {
	const worlds = 4000
	for _, c := range []struct {
		// flaky is the percentage of runs that fail by chance, and most that of searches that may state a falsehood.
		flaky, most float64
		hasClash    bool
	}{{0, 0, true}, {5, 1, false}, {5, 1, true}, {10, 2, false}, {10, 2, true}, {20, 10, false}, {20, 10, true}} {
		var stated, leftOut, doubted, runs int
		for seed := range uint64(worlds) {
			random := rand.New(rand.NewPCG(16, seed))
			w := &world{lanes: make([]Lane, 10), flakes: func() bool { return 100*random.Float64() < c.flaky }}
			if c.hasClash {
				w.faults = [][]int{{random.IntN(10), random.IntN(10)}}
			}
			clashes := w.search(t).Clashes
			if slices.ContainsFunc(clashes, func(clash Clash) bool { return clash.Doubt == NoDoubt && !w.isTrue(clash) }) {
				stated++
			}
			if slices.ContainsFunc(clashes, func(clash Clash) bool { return !slices.Contains(slices.Concat(w.faults...), clash.Lane) }) {
				leftOut++
			}
			if slices.ContainsFunc(clashes, func(clash Clash) bool { return clash.Doubt != NoDoubt }) {
				doubted++
			}
			runs += len(w.tried)
		}
		percent := func(count int) float64 { return 100 * float64(count) / worlds }
		t.Logf("%2.0f%% flaky, clash %-5v: false blame %4.1f%%, sound lane left out %4.1f%%, unsure %4.1f%%, %.1f runs",
			c.flaky, c.hasClash, percent(stated), percent(leftOut), percent(doubted), float64(runs)/worlds)
		if c.flaky == 0 && doubted > 0 {
			t.Error("want every clash confirmed")
		}
		if percent(stated) > c.most {
			t.Errorf("want at most %v%% of false blame", c.most)
		}
	}
}
