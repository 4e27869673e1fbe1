package search

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

// A world says which sets fail: those that hold all the lanes of one of its faults.
type world struct {
	lanes    []Lane
	faults   [][]int
	suspects func(set []int) []int
	// flakes, if set, says whether the next run fails by chance.
	flakes func() bool
	// tried has the set of each run, and passed those that passed.
	tried, passed [][]int
}

func holdsAll(set, lanes []int) bool { return len(without(lanes, set)) == 0 }

func (w *world) passes(set []int) bool {
	return !slices.ContainsFunc(w.faults, func(fault []int) bool { return holdsAll(set, fault) })
}

// try serves as Try. A fault and a flake fail the same check, but print different things.
func (w *world) try(set []int) Outcome {
	w.tried = append(w.tried, set)
	outcome := Outcome{Steps: []string{"test"}}
	if w.suspects != nil {
		outcome.Suspects = w.suspects(set)
	}
	if !w.passes(set) {
		outcome.Symptom = "a fault"
	}
	if w.flakes != nil && w.flakes() {
		outcome.Symptom += "a flake"
	}
	if outcome.Symptom != "" {
		return outcome
	}
	w.passed = append(w.passed, set)
	return Outcome{Passed: true}
}

func hasSet(sets [][]int, set []int) bool {
	return slices.ContainsFunc(sets, func(other []int) bool { return slices.Equal(other, set) })
}

// search runs a search, and checks all that must hold of any result.
func (w *world) search(t *testing.T) Result {
	t.Helper()
	result, err := Run(w.lanes, func(set []int) (Outcome, error) {
		if hasSet(w.passed, set) || slices.ContainsFunc(set, func(i int) bool { return !holdsAll(set, w.lanes[i].Needs) }) {
			t.Fatalf("%+v: %v has passed already, or lacks a lane that it needs", w, set)
		}
		return w.try(set), nil
	})
	want := func(holds bool, what string) {
		t.Helper()
		if !holds {
			t.Fatalf("want that %s\n%+v\n%+v", what, w, result)
		}
	}
	want(err == nil, "there is no error")
	want(len(w.tried) <= 1+result.Bisections*RunsPerBisection(len(w.lanes)), "the runs stay within the bound")
	want(len(result.Passing) == 0 || hasSet(w.passed, result.Passing), "the passing set was tried and passed")
	var culprits []int
	for _, clash := range result.Clashes {
		culprits = append(culprits, clash.Lane)
		want(hasSet(w.tried, clash.Failed) && !hasSet(w.passed, clash.Failed), "a clash's set was tried and never passed")
		want(len(clash.FailedRuns) > 1 || clash.Doubt != NoDoubt, "one failure confirms nothing")
		want(len(clash.FailedRuns) > 0, "a clash names its runs")
		for _, run := range clash.FailedRuns {
			want(slices.Contains(w.tried[run-1], clash.Lane) && !hasSet(w.passed, w.tried[run-1]), "those runs had the lane, and failed")
		}
	}
	for _, held := range result.Held {
		want(!holdsAll(without(w.lanes[held].Needs, culprits), w.lanes[held].Needs), "a held lane needs a culprit")
	}
	all := slices.Concat(result.Passing, culprits, result.Held)
	want(result.BaseFails || len(all) == len(w.lanes) && len(union(all, nil)) == len(all), "every lane has one place")
	if w.flakes != nil {
		return result
	}

	want(len(w.tried) <= 1+max(len(result.Clashes), 1)*RunsPerBisection(len(w.lanes)), "only a clash adds to the bound")
	want(result.BaseFails == !w.passes(nil), "a failing base is found")
	for _, clash := range result.Clashes {
		want(!w.passes(union(result.Passing, []int{clash.Lane})), "no lane is left out for nothing")
		alone := union(w.lanes[clash.Lane].Needs, []int{clash.Lane})
		if w.passes(alone) {
			isNamed := func(fault []int) bool {
				return slices.Contains(fault, clash.Lane) && !slices.Equal(without(fault, clash.With), fault)
			}
			want(slices.ContainsFunc(w.faults, isNamed), "a partner is among those named")
			want(!clash.Exact || len(clash.With) == 1, "an exact clash has one partner")
		} else {
			want(!clash.Exact || len(clash.With) == 0, "a lane that fails alone gets no exact partner")
			want(clash.Exact || clash.MayFailAlone, "that doubt is reported")
		}
	}
	return result
}

func TestTenPassingLanesTakeOneRun(t *testing.T) {
	w := &world{lanes: make([]Lane, 10)}
	if result := w.search(t); len(w.tried) != 1 || len(result.Passing) != 10 {
		t.Errorf("%d runs found %+v", len(w.tried), result)
	}
}

func TestOneBadLaneAmongTenTakesAtMostFiveMore(t *testing.T) {
	random := rand.New(rand.NewPCG(16, 1))
	for bad := range 10 {
		for partner := range bad + 1 { // the lane itself stands for none
			for _, suspects := range []func([]int) []int{nil, func([]int) []int { return random.Perm(10) }} {
				w := &world{lanes: make([]Lane, 10), faults: [][]int{{partner, bad}}, suspects: suspects}
				if result := w.search(t); len(w.tried) > 6 || len(result.Passing) != 9 {
					t.Errorf("for %v, %d runs found %+v", w.faults, len(w.tried), result)
				}
			}
		}
	}
}

func TestRightSuspectsNameBothLanesOfAClash(t *testing.T) {
	for second := range 10 {
		for first := range second {
			w := &world{lanes: make([]Lane, 10), faults: [][]int{{first, second}}, suspects: func([]int) []int { return []int{second, first} }}
			clash := w.search(t).Clashes[0]
			if clash.Lane != second || clash.Doubt != NoDoubt || !clash.Exact || !slices.Equal(clash.With, []int{first}) {
				t.Errorf("for %v, got %+v", w.faults, clash)
			}
		}
	}
}

// Each world is searched twice: with checks that can be trusted, and with a flaky one.
func TestRandomWorlds(t *testing.T) {
	for seed := range uint64(4000) {
		random := rand.New(rand.NewPCG(16, seed))
		w := &world{lanes: make([]Lane, 1+random.IntN(33))}
		n := len(w.lanes)
		for range random.IntN(5) {
			w.faults = append(w.faults, random.Perm(n)[:min(n, 1+random.IntN(3))])
		}
		baseFails := random.IntN(20) == 0
		if baseFails {
			w.faults = append(w.faults, nil)
		}
		settled := random.IntN(3)
		for i := range w.lanes {
			l := &w.lanes[i]
			if i > 0 && random.IntN(4) == 0 {
				earlier := random.IntN(i)
				l.Needs = union(w.lanes[earlier].Needs, []int{earlier})
			}
			l.Settled = i < settled
			l.PassesAlone = random.IntN(2) == 0 && w.passes(union(l.Needs, []int{i}))
		}
		if random.IntN(2) == 0 {
			w.suspects = func([]int) []int { return random.Perm(n)[:random.IntN(n)] }
		}
		w.search(t)

		w.tried, w.passed = nil, nil
		oneIn := 2 + random.IntN(10)
		w.flakes = func() bool { return random.IntN(oneIn) == 0 }
		w.search(t)
	}
}

func TestALaneThatMendsTheBaseIsKept(t *testing.T) {
	const mend, bad = 3, 1
	lanes := make([]Lane, 5)
	lanes[mend].PassesAlone = true
	result, err := Run(lanes, func(set []int) (Outcome, error) {
		return Outcome{Passed: slices.Contains(set, mend) && !slices.Contains(set, bad)}, nil
	})
	if err != nil || !slices.Equal(result.Passing, []int{0, 2, 3, 4}) || result.Clashes[0].Lane != bad {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestAnErrorEndsTheSearch(t *testing.T) {
	stopped := errors.New("stopped")
	for failAt := 1; failAt <= 4; failAt++ {
		runs := 0
		_, err := Run(make([]Lane, 10), func(set []int) (Outcome, error) {
			if runs++; runs == failAt {
				return Outcome{}, stopped
			}
			return Outcome{Passed: !slices.Contains(set, 6)}, nil
		})
		if !errors.Is(err, stopped) || runs != failAt {
			t.Errorf("got %v after %d runs, want it after %d", err, runs, failAt)
		}
	}
}

func TestSuspectsOfARename(t *testing.T) {
	traces := []Traces{
		TracesOf([]string{"docs/use.md"}, "+++ b/docs/use.md\n+It is undefined.\n"),
		TracesOf([]string{"pkg/greet.go"}, "-func Greet() {\n+func Hello() {\n"),
		TracesOf([]string{"pkg/old.go"}, "-// FAIL here\n"),
		TracesOf([]string{"cmd/call.go"}, "+func call() { pkg.Greet() }\n"),
	}
	got := Suspects("cmd/call.go:3: undefined: pkg.Greet\nFAIL\n", []int{0, 1, 2, 3}, traces)
	if fmt.Sprint(got) != "[3 1 2]" {
		t.Errorf("got %v", got)
	}
}
