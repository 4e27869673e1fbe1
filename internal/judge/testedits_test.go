package judge_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// newTestedBench has a check that passes if src/a.txt holds the word of each file in src/tests.
func newTestedBench(t *testing.T) *bench {
	b := newBench(t, gittest.Files{"src/a.txt": "one two\n", "src/tests/first": "one"}, check("test", "suite"))
	b.Rules.TestPaths = []string{"src/tests"}
	b.runtime.Programs["suite"] = func(call *containertest.Call, _ []string) int {
		code := 0
		for name, word := range gittest.Read(t, call.Worktree().Source) {
			if strings.HasPrefix(name, "src/tests/") {
				code = max(code, call.Run("grep", word, "src/a.txt"))
			}
		}
		return code
	}
	return b
}

func TestEditedTestsAreTriedAsTheBaseHasThem(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		change gittest.Files
		want   lane.CheckStatus
		copies int
	}{
		"a new test":               {gittest.Files{"src/tests/second": "two"}, "", 1},
		"an edit that is harmless": {gittest.Files{"src/tests/first": "two"}, lane.CheckPassed, 2},
		"an edit that is needed":   {gittest.Files{"src/tests/first": "two", "src/a.txt": "two\n"}, lane.CheckFailed, 2},
		"a deleted test":           {gittest.Files{"src/tests/first": gittest.Gone, "src/a.txt": "two\n"}, lane.CheckFailed, 2},
		"a needed edit, and a new test": {
			gittest.Files{"src/tests/first": "two", "src/tests/second": "two", "src/a.txt": "two\n"}, lane.CheckFailed, 3,
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestedBench(t)
			v := b.judge(tc.change)
			wantReasons(t, v.Reasons)
			if got := v.Tests.Result(); got != tc.want || len(b.trees) != tc.copies {
				t.Errorf("got %+v, from %d copies", v.Tests, len(b.trees))
			}
			if tc.want != "" && !slices.Equal(v.Tests.Paths, []string{"src/tests/first"}) {
				t.Errorf("the edited tests are %q", v.Tests.Paths)
			}
			if v.Tests.Needed && (len(v.Tests.Reasons) != 1 || v.Tests.Reasons[0].Step != "test") {
				t.Errorf("the edits are needed for %+v", v.Tests.Reasons)
			}
		})
	}
}

func TestANewTestThatUsesAnEditedHelperNeedsNoConsent(t *testing.T) {
	b := newTestedBench(t)
	b.runtime.Programs["suite"] = func(call *containertest.Call, _ []string) int {
		if hasNewTest := call.Run("grep", "two", "src/tests/second") == 0; hasNewTest {
			return call.Run("grep", "helper", "src/tests/first")
		}
		return 0
	}

	v := b.judge(gittest.Files{"src/tests/first": "one helper", "src/tests/second": "two"})
	if v.Tests.Result() != lane.CheckPassed || len(b.trees) != 3 {
		t.Errorf("got %+v, from %d copies", v.Tests, len(b.trees))
	}
}

func TestEditedTestsAreListedButNotTriedIfAcceptedOrIfTheTreeFails(t *testing.T) {
	b := newTestedBench(t)
	failed := b.judge(gittest.Files{"src/tests/first": "three"})
	b.Rules.MayEditTests = judge.RulesOf("a", lane.Spec{Accept: []string{lane.AcceptTests}}).MayEditTests
	accepted := b.judge(gittest.Files{"src/tests/first": "two", "src/a.txt": "two\n"})

	for _, v := range []*lane.Verdict{failed, accepted} {
		if v.Tests.Tried || !slices.Equal(v.Tests.Paths, []string{"src/tests/first"}) {
			t.Errorf("got %+v", v.Tests)
		}
	}
	if failed.Tests.Digest == accepted.Tests.Digest {
		t.Error("an answer about one edit would hold for another")
	}
}
