package gitrepo

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestAListingIsTheSameWithAndWithoutCachedSizes(t *testing.T) {
	t.Parallel()
	files := gittest.Files{"empty": "", "link": "-> file1"}
	for i := range fewestSizesKept {
		files[fmt.Sprint("file", i)] = fmt.Sprintln(i % 12)
	}
	r, cache := newRepo(t, files), gittest.TempDir(t)
	record := filepath.Join(cache, sizesRecord)
	for _, step := range []func(){
		func() {},
		func() { check(t, os.Truncate(record, 20)) },
		func() { gittest.Commit(t, r.Root, gittest.Files{"file1": "a longer text\n", "file2": gittest.Gone}) },
		func() {},
	} {
		step()
		want, err := r.Files(t.Context(), "HEAD")
		check(t, err)
		got, err := r.FilesUsingCache(t.Context(), "HEAD", cache)
		check(t, err)
		equal(t, "the listing", got, want)
	}
}
