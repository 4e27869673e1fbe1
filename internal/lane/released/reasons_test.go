package released

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/laneward/laneward/internal/lane"
)

// text draws names that hold the words of the sentences themselves, to mislead the patterns.
var text = rapid.Custom(func(t *rapid.T) string {
	phrase := rapid.SampledFrom([]string{
		"test", " exited with code 1", " timed out after 1s", " ended its sandbox", " before the checks",
		": it ran out of memory (", ")", " is outside owned_paths", "3 more paths are", "the agent", "\n", " ", "\xff",
		" steers Laneward, CI, an editor, a shell or an agent, so it is owned only by an entry that names it",
	})
	return strings.Join(rapid.SliceOfN(rapid.OneOf(phrase, rapid.StringN(1, 5, -1)), 1, 4).Draw(t, "phrases"), "")
})

var failedExit = rapid.Custom(func(t *rapid.T) lane.Exit {
	exit := lane.Exit{
		OutOfMemoryAt: rapid.SampledFrom([]int64{0, 64 << 20, 3 << 29}).Draw(t, "memory"),
		Output:        rapid.String().Draw(t, "output"),
	}
	switch rapid.SampledFrom([]string{"code", "timeout", "sandbox"}).Draw(t, "end") {
	case "code":
		exit.Code = rapid.IntRange(1, 255).Filter(func(code int) bool { return code != lane.ExitApproval }).Draw(t, "code")
	case "timeout":
		exit.TimedOutAfter = time.Duration(rapid.Int64Range(1, int64(48*time.Hour)).Draw(t, "limit"))
	case "sandbox":
		exit.SandboxEnded = true
	}
	return exit
})

func TestASentenceGivesItsReasonBack(t *testing.T) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		exit, name := failedExit.Draw(t, "exit"), text.Draw(t, "name")
		check := lane.CheckFailure(name, exit)
		check.OnBase = lane.CheckPassed
		setup := lane.SetupFailure(rapid.SliceOfN(text, 1, 3).Draw(t, "argv"), exit)
		unowned := lane.UnownedPath(name)
		unowned.Fix = "laneward check a --own b"
		var l lane.Lane
		l.EndAgent(lane.AgentEnd{Exit: exit})
		reasons := []lane.Reason{
			check, setup, setup.BeforeChecks(), l.AgentResult.Reasons[0],
			unowned, lane.ProtectedPath(name), lane.MoreUnownedPaths(rapid.IntRange(1, 1e8).Draw(t, "more")),
		}
		for _, want := range reasons {
			got := []lane.Reason{{Kind: want.Kind, Detail: want.Detail, Output: want.Output, OnBase: want.OnBase, Fix: want.Fix}}
			FillReasons(got)
			if got[0] != want {
				t.Fatalf("got %+v, want %+v", got[0], want)
			}
		}
	})
}

func TestOtherReasonsAreLeftAlone(t *testing.T) {
	want := []lane.Reason{
		{Kind: lane.KindCheck, Detail: "test exited with code 1", Step: "has its fields", ExitCode: 2},
		{Kind: lane.KindCheck, Detail: "a sentence that no release wrote"},
		{Kind: lane.KindAgent, Detail: "the agent did not run to its end"},
		{Kind: lane.KindRejected, Detail: "rejected: README is outside owned_paths"},
		{Kind: lane.KindGit, Detail: "the agent tried git commit -m test exited with code 1"},
	}
	got := slices.Clone(want)
	FillReasons(got)
	if !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}
