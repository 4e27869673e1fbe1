package disk

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const mib = 1 << 20

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fill writes a file that no file system can compress or leave sparse.
func fill(t *testing.T, path string, mibs int) {
	t.Helper()
	data := make([]byte, mibs*mib)
	_, _ = rand.Read(data) // it never fails
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, data, 0o600))
}

func TestUsageCountsWhatIsOnTheDisk(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	fill(t, dir+"/file", 2)
	fill(t, outside+"/file", 4)
	must(t, os.Link(dir+"/file", dir+"/same"))
	must(t, os.Symlink(outside, dir+"/link"))
	must(t, os.WriteFile(dir+"/sparse", nil, 0o600))
	must(t, os.Truncate(dir+"/sparse", 1<<30))

	askedDu := false
	du := func(ctx context.Context, args ...string) (*exec.Cmd, error) {
		askedDu = true
		return exec.CommandContext(ctx, "du", args...), nil
	}
	used, err := Usage(t.Context(), []string{dir, dir + "/absent"}, du)
	if err != nil || used/mib != 2 || askedDu {
		t.Errorf("got %d, %v; du was asked: %t", used, err, askedDu)
	}

	fill(t, dir+strings.Repeat("/d", 2*maxDepth)+"/deep", 3)
	used, err = Usage(t.Context(), []string{dir, dir + "/absent"}, du)
	if err != nil || used < 5*mib || used > 8*mib {
		t.Errorf("with a deep directory, got %d, %v", used, err)
	}
}

func TestExcept(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"git", "work/git", "copy/git", "copy/work"} {
		must(t, os.MkdirAll(filepath.Join(dir, name), 0o700))
	}
	if got := PathsExcept(dir, "git", "copy/git", "box/mounts"); !slices.Equal(got, []string{dir + "/copy/work", dir + "/work"}) {
		t.Error(got)
	}
}

func TestAWatchWalksOnlyWhenTheLimitCouldHaveBeenReached(t *testing.T) {
	const limit = 1 << 50 // more than other processes can take from the disk meanwhile
	walks, used := 0, int64(0)
	w := &Watch{Dir: t.TempDir(), Limit: limit, Measure: func(context.Context) (int64, error) {
		walks++
		return used, nil
	}}
	for range 3 {
		must(t, w.Check(t.Context()))
	}
	if walks != 1 {
		t.Errorf("it walked %d times", walks)
	}

	w.consumed, used = w.consumed+limit+1, limit+1
	if _, over := errors.AsType[*LimitError](w.Check(t.Context())); !over {
		t.Error("the limit was passed unnoticed")
	}
}

func TestTidyingAdmitsALaneThatIsOverUntilItGrows(t *testing.T) {
	used := int64(100 * mib)
	w := &Watch{Dir: t.TempDir(), Limit: mib, AllowCleanup: true, Measure: func(context.Context) (int64, error) { return used, nil }}
	must(t, w.Check(t.Context()))
	w.consumed, used = w.consumed+2*tidyingRoom, used+2*tidyingRoom
	if _, over := errors.AsType[*LimitError](w.Check(t.Context())); !over {
		t.Error("it was let grow")
	}
}
