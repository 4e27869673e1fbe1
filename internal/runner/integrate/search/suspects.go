package search

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// Traces are what a lane's change could leave in the output of a check that it breaks.
type Traces struct {
	// files has the base names of the changed files.
	files []string
	// words has how much more often each word is in the added lines than in the removed ones.
	words map[string]int
}

var word = lazyregexp.New(`[\pL_][\pL\d_]{2,}`)

// TracesOf reads a change, given as its paths and its patch.
func TracesOf(paths []string, patch string) Traces {
	t := Traces{words: map[string]int{}}
	for _, name := range paths {
		t.files = append(t.files, path.Base(name))
	}
	for line := range strings.Lines(patch) {
		var sign int
		switch {
		case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "--- "):
			continue
		case line[0] == '+':
			sign = 1
		case line[0] == '-':
			sign = -1
		default:
			continue
		}
		for _, w := range word.FindAllString(line, -1) {
			t.words[w] += sign
		}
	}
	return t
}

// How much each kind of trace in the output counts against a lane.
const (
	// A word that one lane takes away and another brings in, such as the old name of a function.
	weightContested = 4
	weightFile      = 3
	weightRemoved   = 1
)

// Suspects returns the lanes of set that the output of a failure points to, the likeliest first.
// traces has an entry for every lane.
func Suspects(output string, set []int, traces []Traces) []int {
	scores := map[int]int{}
	for _, i := range set {
		if slices.ContainsFunc(traces[i].files, func(name string) bool { return strings.Contains(output, name) }) {
			scores[i] += weightFile
		}
	}
	words := word.FindAllString(output, -1)
	slices.Sort(words)
	for _, w := range slices.Compact(words) {
		removers := slices.DeleteFunc(slices.Clone(set), func(i int) bool { return traces[i].words[w] >= 0 })
		adders := slices.DeleteFunc(slices.Clone(set), func(i int) bool { return traces[i].words[w] <= 0 })
		for _, i := range removers {
			scores[i] += weightRemoved
		}
		// A word that many lanes touch is more likely one of the language.
		if len(removers) == 1 && len(adders) > 0 && len(adders) <= 2 {
			for _, i := range slices.Concat(removers, adders) {
				scores[i] += weightContested
			}
		}
	}
	suspects := slices.DeleteFunc(slices.Clone(set), func(i int) bool { return scores[i] == 0 })
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	return suspects
}
