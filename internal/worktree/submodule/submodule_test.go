package submodule_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

func TestMain(m *testing.M) { gittest.Main(m) }

// nested returns a checkout with the submodule "my lib", which has the submodule "data".
func nested(t *testing.T) string {
	lib := gittest.Init(t, gittest.Files{"lib.c": "1"})
	gittest.AddSubmodule(t, lib, gittest.Init(t, gittest.Files{"case": "1"}), "data")
	dir := gittest.Init(t, gittest.Files{"a": "1"})
	gittest.AddSubmodule(t, dir, lib, "my lib")
	return dir
}

func locate(t *testing.T, dir, commit string) submodule.Located {
	t.Helper()
	checkout, _ := submodule.At(t.Context(), dir)
	entries, err := checkout.Git().Files(t.Context(), commit)
	if err != nil {
		t.Fatal(err)
	}
	located, err := submodule.Locate(t.Context(), checkout, entries)
	if err != nil {
		t.Fatal(err)
	}
	return located
}

func wantFound(t *testing.T, located submodule.Located, want ...string) {
	t.Helper()
	var got []string
	for _, found := range located.Found {
		got = append(got, found.Path)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("found %q, want %q; missing: %v", got, want, located.Missing)
	}
}

func wantMissing(t *testing.T, dir, sentence string) submodule.Missing {
	t.Helper()
	missing := locate(t, dir, "HEAD").Missing
	if len(missing) != 1 || !strings.Contains(missing[0].String(), sentence) {
		t.Fatalf("missing: %v, want %q", missing, sentence)
	}
	return missing[0]
}

func pin(t *testing.T, dir, path, commit string) {
	gittest.Git(t, dir, "update-index", "--add", "--replace", "--cacheinfo", "160000,"+commit+","+path)
	gittest.Git(t, dir, "commit", "-m", "Pin")
}

// newUpstreamCommit commits in the origin of "my lib", and pins that commit without fetching it.
func newUpstreamCommit(t *testing.T, dir string) (origin string) {
	origin = gittest.Git(t, dir, "config", "submodule.my lib.url")
	gittest.Commit(t, origin, gittest.Files{"lib.c": "2"})
	pin(t, dir, "my lib", gittest.Git(t, origin, "rev-parse", "HEAD"))
	return origin
}

func TestTheOfferedCommandBringsAMissingSubmodule(t *testing.T) {
	for name, c := range map[string]struct {
		spoil func(t *testing.T, dir string)
		want  string
	}{
		"not initialised": {func(t *testing.T, dir string) {
			gittest.Git(t, dir, "submodule", "deinit", "--all")
		}, "my lib is not initialised"},
		"nested": {func(t *testing.T, dir string) {
			gittest.Git(t, dir+"/my lib", "submodule", "deinit", "--all")
		}, "my lib/data is not initialised"},
		"left out of updates": {func(t *testing.T, dir string) {
			gittest.Git(t, dir, "submodule", "deinit", "--all")
			gittest.Git(t, dir, "config", "--file=.gitmodules", "submodule.my lib.update", "none")
			gittest.Git(t, dir, "commit", "-am", "Skip")
		}, "my lib is not initialised"},
		"not fetched": {func(t *testing.T, dir string) { newUpstreamCommit(t, dir) }, "which your clone of it lacks"},
		"partial clone": {func(t *testing.T, dir string) {
			gittest.Git(t, newUpstreamCommit(t, dir), "config", "uploadpack.allowFilter", "true")
			gittest.Git(t, dir+"/my lib", "fetch", "--filter=blob:none", "--no-recurse-submodules", "origin")
		}, "whose files your partial clone of it lacks"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := nested(t)
			c.spoil(t, dir)
			fix := exec.Command("sh", "-c", wantMissing(t, dir, c.want).Fix)
			fix.Dir, fix.Env = dir, append(os.Environ(), "GIT_ALLOW_PROTOCOL=file")
			if out, err := fix.CombinedOutput(); err != nil {
				t.Fatalf("%v: %v\n%s", fix, err, out)
			}
			wantFound(t, locate(t, dir, "HEAD"), "my lib", "my lib/data")
		})
	}
}

func TestAClonesNameFindsItWhereItIsNotCheckedOut(t *testing.T) {
	t.Parallel()
	dir := nested(t)
	linked := filepath.Join(gittest.TempDir(t), "linked")
	gittest.Git(t, dir, "worktree", "add", "--detach", linked)
	wantFound(t, locate(t, linked, "HEAD"), "my lib", "my lib/data")

	gittest.Git(t, dir, "rm", "my lib")
	gittest.Git(t, dir, "commit", "-m", "Drop the library")
	wantFound(t, locate(t, dir, "HEAD^"), "my lib", "my lib/data")
}

func TestACommitCannotReachAnotherRepository(t *testing.T) {
	t.Parallel()
	private := gittest.Init(t, gittest.Files{"secret": "1"})
	dir := gittest.Init(t, gittest.Files{"a": "1"})
	outside, err := filepath.Rel(dir+"/.git/modules", private+"/.git")
	if err != nil {
		t.Fatal(err)
	}
	gittest.Write(t, dir, gittest.Files{".git/modules/other/file": ""})
	gittest.Commit(t, dir, gittest.Files{".gitmodules": "[submodule \"" + outside + "\"]\npath = sub\nurl = " + private + "\n"})
	gittest.Git(t, dir, "config", "submodule."+outside+".url", private)
	pin(t, dir, "sub", gittest.Git(t, private, "rev-parse", "HEAD"))
	wantMissing(t, dir, "no usable entry in .gitmodules")

	gittest.Write(t, dir, gittest.Files{"sub": "-> " + private})
	wantMissing(t, dir, "no clone in your checkout")

	// A clone that the person has put there counts, even with no entry.
	gittest.Write(t, dir, gittest.Files{"sub": gittest.Gone})
	gittest.Git(t, dir, "clone", private, "sub")
	wantFound(t, locate(t, dir, "HEAD"), "sub")
}

func TestAnEmptyDirectoryDoesNotLeadToTheOuterRepository(t *testing.T) {
	t.Parallel()
	dir := gittest.Init(t, nil)
	pin(t, dir, "sub", gittest.Git(t, dir, "rev-parse", "HEAD"))
	gittest.Git(t, dir, "checkout", ".")
	gittest.Write(t, dir, gittest.Files{".gitmodules": "[not a config"})
	gittest.Git(t, dir, "update-index", "--add", ".gitmodules")
	gittest.Git(t, dir, "commit", "--quiet", "-m", "Break it")
	wantMissing(t, dir, "no clone in your checkout")
}

func TestAnOddPathIsPrintedSafely(t *testing.T) {
	t.Parallel()
	dir := gittest.Init(t, nil)
	pin(t, dir, "a\n\x1b[2Jb", gittest.Git(t, dir, "rev-parse", "HEAD"))
	if text := wantMissing(t, dir, "does not accept").String(); strings.ContainsAny(text, "\n\x1b") {
		t.Errorf("%q is not one plain line", text)
	}
}
