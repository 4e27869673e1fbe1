package replay

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/released"
	"github.com/laneward/laneward/internal/replay/bundle"
)

func TestAnotherWayToFailIsAnotherVerdict(t *testing.T) {
	rec := &bundle.Record{RunConfig: lane.RunConfig{
		Setup: [][]string{{"make"}, {"make", "tools"}}, Database: &lane.DatabaseConfig{Migrate: []string{"./migrate"}},
	}}
	failed := func(code *int, kind lane.Kind, detail string) Outcome {
		reasons := []lane.Reason{{Kind: kind, Detail: detail}}
		released.FillReasons(reasons)
		return Outcome{Status: lane.Failed, ExitCode: code, Reasons: reasons}
	}
	ways := map[string]Outcome{
		"failed (step 1, exit 2)":    failed(nil, lane.KindSetup, "make exited with code 2"),
		"failed (step 2, exit 2)":    failed(nil, lane.KindSetup, "make tools exited with code 2"),
		"failed (step 2, exit 127)":  failed(nil, lane.KindSetup, "make tools exited with code 127 before the checks"),
		"failed (step 3, timed out)": failed(nil, lane.KindSetup, "./migrate timed out after 1s"),
		"failed (exit 3)":            failed(new(3), lane.KindAgent, "the agent exited with code 3"),
		"failed (exit 127)":          failed(new(127), lane.KindAgent, "the agent exited with code 127"),
		"failed (timeout)":           failed(nil, lane.KindTimeout, "the agent was stopped after 1s"),
		"failed (git)":               failed(new(0), lane.KindGit, "the agent tried git push"),
	}
	for recorded, was := range ways {
		for reproduced, is := range ways {
			results := compareOutcomes(was, is, rec, true)
			same := !slices.ContainsFunc(results, func(c Comparison) bool { return !c.Same })
			if same != (recorded == reproduced) || !slices.ContainsFunc(results, func(c Comparison) bool { return c.Recorded == recorded }) {
				t.Errorf("%s against %s: %+v", recorded, reproduced, results)
			}
		}
	}
}

func TestEveryRecordedReasonToFailIsOwnedUpTo(t *testing.T) {
	c := lane.AgentResult{ExitCode: new(0), Reasons: slices.Repeat([]lane.Reason{{Kind: lane.KindAgent, Detail: "it is said"}}, 12)}
	if got := strings.Join(trustedOfAgent(c), "; "); !strings.HasSuffix(got, "it is said, and 2 more") {
		t.Error(got)
	}
}

func TestInstallIsComparedApartFromSetup(t *testing.T) {
	record := &bundle.Record{RunConfig: lane.RunConfig{
		Install: []lane.InstallStep{{Command: []string{"tools"}}, {Command: []string{"fetch"}}}, Setup: [][]string{{"make"}},
	}}
	failedIn := func(step string) Outcome {
		return Outcome{Status: lane.Failed, Reasons: []lane.Reason{{Kind: lane.KindSetup, Step: step, ExitCode: 2, Detail: step + " broke"}}}
	}
	got := comparePreparation(failedIn("make"), failedIn("fetch"), &record.RunConfig, false)
	want := []Comparison{
		{Name: "install", Recorded: "passed", Reproduced: "failed (step 2, exit 2)", Command: "tools, fetch", Detail: "fetch broke"},
		{Name: "setup", Recorded: "failed (step 1, exit 2)", Reproduced: "skipped", Command: "make"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
	if got := comparePreparation(Outcome{}, Outcome{}, &record.RunConfig, false); len(got) > 0 {
		t.Errorf("nothing ran, but got %+v", got)
	}
}
