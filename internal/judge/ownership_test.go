package judge_test

import (
	"fmt"
	"testing"

	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestOwnership(t *testing.T) {
	t.Parallel()
	withFix := func(r lane.Reason, word string) []lane.Reason {
		r.Fix = "laneward check a --own " + word
		return []lane.Reason{r}
	}
	for name, tc := range map[string]struct {
		spec lane.Spec
		file string
		want []lane.Reason
	}{
		"an owned path":             {lane.Spec{Owned: ownership.Owned{"src"}}, "src/a.go", nil},
		"a name that starts alike":  {lane.Spec{Owned: ownership.Owned{"src"}}, "src2/a.go", withFix(lane.UnownedPath("src2/a.go"), "src2/a.go")},
		"no owned paths":            {lane.Spec{}, "my file", withFix(lane.UnownedPath("my file"), "'my file'")},
		"a protected path":          {lane.Spec{Owned: ownership.Owned{"src"}}, "src/.envrc", withFix(lane.ProtectedPath("src/.envrc"), "src/.envrc")},
		"a protected path, by name": {lane.Spec{Owned: ownership.Owned{"src/.envrc"}}, "src/.envrc", nil},
		"read-only, with no fix":    {lane.Spec{Owned: ownership.Owned{"src"}, ReadOnly: true}, "src/a.go", []lane.Reason{lane.UnownedPath("src/a.go")}},
	} {
		t.Run(name, func(t *testing.T) {
			wantReasons(t, judge.RulesOf("a", tc.spec).Ownership([]string{tc.file}, ownership.DefaultProtected, nil), tc.want...)
		})
	}
}

func TestNoOwnedPathReachesIntoASubmodule(t *testing.T) {
	t.Parallel()
	rules := judge.RulesOf("a", lane.Spec{Owned: ownership.Owned{".", "lib/a.c"}})
	changed := []string{"lib", "lib/a.c", "lib/data/case", "lib2/a.c"}
	wantReasons(t, rules.Ownership(changed, nil, []string{"lib", "lib/data"}),
		lane.SubmodulePath("lib", "lib"), lane.SubmodulePath("lib/a.c", "lib"), lane.SubmodulePath("lib/data/case", "lib/data"))
}

func TestAFileInPlaceOfOneOutsideTheConeFailsTheLane(t *testing.T) {
	origin, clone := gittest.Init(t, gittest.Files{"src/in/a": "a", "src/out/b": "b"}), gittest.TempDir(t)
	gittest.Git(t, origin, "config", "uploadpack.allowFilter", "true")
	gittest.Git(t, clone, "clone", "--quiet", "--filter=blob:none", "--sparse", "file://"+origin, ".")
	gittest.Git(t, clone, "sparse-checkout", "set", "--cone", "src/in")
	b := newBenchOn(t, clone)
	reasonsAfter := func(written string) []lane.Reason {
		gittest.Write(t, b.Git.Path(), gittest.Files{written: "the agent's"})
		v, _, err := b.Worktree(t.Context())
		must(t, err)
		return v.Reasons
	}
	wantReasons(t, reasonsAfter("src/out/new"))
	wantReasons(t, reasonsAfter("src/out/b"), lane.OutsideConePath("src/out/b"))
}

func TestAtMost20PathsGetAReasonOfTheirOwn(t *testing.T) {
	t.Parallel()
	rules := judge.Rules{Owned: ownership.Owned{"src"}}
	for _, unowned := range []int{20, 21, 50} {
		var changed []string
		var want []lane.Reason
		for i := range unowned {
			file := fmt.Sprint("other/", i)
			changed = append(changed, file, fmt.Sprint("src/", i))
			want = append(want, lane.UnownedPath(file))
		}
		if unowned > 20 {
			want = append(want[:20], lane.MoreUnownedPaths(unowned-20))
		}
		wantReasons(t, rules.Ownership(changed, nil, nil), want...)
	}
}

func TestWhatAProtectedLinkLeadsToIsProtected(t *testing.T) {
	b := newBench(t, gittest.Files{"AGENTS.md": "-> src/guide.md", "src/guide.md": "old\n"})
	change := gittest.Files{"src/guide.md": "new\n"}
	wantReasons(t, b.judge(change).Reasons, lane.ProtectedPath("src/guide.md"))

	// A replay goes by the list that its bundle recorded.
	b.Rules.Protected = func(map[string]string) ownership.Protected { return ownership.Protected{"AGENTS.md"} }
	wantReasons(t, b.judge(change).Reasons)
}
