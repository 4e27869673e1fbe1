package lane

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/fault"
)

func TestParseInput(t *testing.T) {
	for entry, want := range map[string]string{
		"package.json": "package.json", "./web//go.mod": "web/go.mod", "patches/": "patches", ".": ".",
		"packages/*/package.json": "packages/*/package.json", "pkg-*/": "pkg-*/**", "app/[id]": "app/[id]",
	} {
		got, err := ParseInput(entry)
		again, _ := ParseInput(got)
		if err != nil || got != want || again != want {
			t.Errorf("%q: got %q and then %q, %v", entry, got, again, err)
		}
	}
	for _, entry := range []string{"", "/", "/package.json", "..", "a/../../b", ".git", ".GIT/config", "*.{js,ts}", "{a,b}/go.mod", "~/x", "$HOME/x", `web\go.mod`, "!tests", "./!tests"} {
		if got, err := ParseInput(entry); !fault.IsInput(err) || strings.Contains(err.Error(), "owned") {
			t.Errorf("%q: got %q, %v", entry, got, err)
		}
	}
}

// MatchInputs takes a short cut, which must never change the answer.
func TestInputsMatchAsOwnedPathsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(15, 1))
	randomPath := func(pieces ...string) string {
		names := make([]string, 1+random.IntN(3))
		for i := range names {
			for range 1 + random.IntN(2) {
				names[i] += pieces[random.IntN(len(pieces))]
			}
		}
		return strings.Join(names, "/")
	}
	matched, missed := 0, 0
	for range 2000 {
		steps := make([]InstallStep, 1+random.IntN(2))
		var all ownership.Owned
		for i := range steps {
			for range random.IntN(3) {
				input, err := ParseInput(randomPath("a", "b", "é", ".", "[a]", `\`, "{a}", "*", "*", "**", "?"))
				if err == nil {
					steps[i].Inputs = append(steps[i].Inputs, input)
					all = append(all, input)
				}
			}
		}
		isInput := MatchInputs(steps)
		for range 40 {
			file := randomPath("a", "b", "é", ".a", "[a]", `\`, "{a}", "*")
			want := all.Owns(file)
			if isInput(file) != want {
				t.Fatalf("%q against %q: want %v", file, all, want)
			}
			if want {
				matched++
			} else {
				missed++
			}
		}
	}
	if min(matched, missed) < 2000 {
		t.Errorf("%d files matched and %d did not, which shows too little", matched, missed)
	}
}
