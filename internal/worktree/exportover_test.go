package worktree

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func newBaseCopy(t *testing.T, w *Worktree) string {
	t.Helper()
	dir := gittest.TempDir(t)
	check(t, w.WriteBaseCopy(t.Context(), dir))
	return dir
}

func laneAtHead(t *testing.T, r *gitrepo.Repo, id string, given GivenFiles) *Worktree {
	t.Helper()
	w := describeLane(t, r, id)
	check(t, w.Create(t.Context(), given))
	return w
}

// overlaid returns the files that an overlay of two directories shows.
func overlaid(t *testing.T, upper, lower string) gittest.Files {
	above, shown := gittest.Read(t, upper), gittest.Read(t, lower)
	for covering := range above {
		maps.DeleteFunc(shown, func(name, _ string) bool { return fileio.Within(name, covering) || fileio.Within(covering, name) })
	}
	maps.Copy(shown, above)
	maps.DeleteFunc(shown, func(_, content string) bool { return content == gittest.FIFO }) // which is how Read shows a whiteout
	return shown
}

// randomEdits uses so few names that files, links and directories often replace each other.
func randomEdits(random *rand.Rand) gittest.Files {
	edits := gittest.Files{}
	for range 6 {
		var steps []string
		for range 1 + random.IntN(3) {
			steps = append(steps, []string{"a", "b", "c"}[random.IntN(3)])
		}
		text := fmt.Sprintln(random.IntN(3))
		edits[strings.Join(steps, "/")] = []string{text, text, "#!" + text, "-> elsewhere", gittest.Gone}[random.IntN(5)]
	}
	return edits
}

func TestAThinCopyShowsWhatAWholeOneHolds(t *testing.T) {
	t.Parallel()
	for seed := range uint64(12) {
		random := rand.New(rand.NewPCG(seed, 1))
		r := newRepo(t, gittest.Files{"stays": "text\n", ".env": "KEY=real\n", ".gitattributes": "b text eol=crlf\n"})
		gittest.Commit(t, r.Root, randomEdits(random))
		baseCopy := newBaseCopy(t, laneAtHead(t, r, "maker", GivenFiles{".env": {Data: []byte("KEY=maker\n")}, "own/.env": {Data: []byte("maker")}}))
		gittest.Write(t, r.Root, randomEdits(random))
		gittest.Commit(t, r.Root, gittest.Files{"later": "text\n"})
		w := laneAtHead(t, r, "user", GivenFiles{".env": {Data: []byte("KEY=user\n")}})
		runLane(t, w, randomEdits(random))
		tree := evidence(t, w).Tree

		thin := gittest.TempDir(t)
		check(t, w.ExportOver(t.Context(), tree, thin, baseCopy, nil))
		got := overlaid(t, filepath.Join(thin, "work"), BaseCopyWork(baseCopy))
		equal(t, fmt.Sprint("the files of seed ", seed), got, gittest.Read(t, filepath.Join(export(t, w, tree), "work")))
		equal(t, "an unchanged file is written", fileio.Exists(filepath.Join(thin, "work", "stays")), false)
		equal(t, "the shared copy has a .env", fileio.Exists(filepath.Join(BaseCopyWork(baseCopy), ".env")), false)
	}
}

func TestAThinCopyNeverHidesAnInstalledFile(t *testing.T) {
	t.Parallel()
	w := newLane(t, newRepo(t, gittest.Files{"vendor/old": "text\n", "stays": "text\n"}), nil)
	baseCopy, installed := newBaseCopy(t, w), gittest.TempDir(t)
	runLane(t, w, gittest.Files{"vendor": gittest.Gone})
	tree := evidence(t, w).Tree
	check(t, w.ExportOver(t.Context(), tree, gittest.TempDir(t), baseCopy, []string{installed}))

	check(t, os.Mkdir(filepath.Join(installed, "vendor"), 0o755))
	err := w.ExportOver(t.Context(), tree, gittest.TempDir(t), baseCopy, []string{installed})
	equal(t, "it is refused", errors.Is(err, ErrHidesLayer), true)
}

func TestABaseCopyServesOnlyABaseThatIsClose(t *testing.T) {
	t.Parallel()
	files := gittest.Files{}
	for i := range 30 {
		files[fmt.Sprint("file", i)] = "text\n"
	}
	r := newRepo(t, files)
	baseCopy := newBaseCopy(t, laneAtHead(t, r, "first", nil))
	gittest.Commit(t, r.Root, gittest.Files{"file0": "edit\n"})
	equal(t, "close after one edit", laneAtHead(t, r, "second", nil).IsCloseTo(baseCopy), true)
	gittest.Commit(t, r.Root, gittest.Files{"file1": "edit\n", "file2": "edit\n", "file3": "edit\n"})
	equal(t, "close after four", laneAtHead(t, r, "third", nil).IsCloseTo(baseCopy), false)
}

func TestAThinCopyHidesTheFilesThatASubmoduleHasReplaced(t *testing.T) {
	t.Parallel()
	r := newRepo(t, gittest.Files{"vendor/old": "text\n", "stays": "text\n"})
	first := laneAtHead(t, r, "first", nil)
	baseCopy := newBaseCopy(t, first)
	gittest.Git(t, r.Root, "rm", "-qr", "vendor")
	gittest.Git(t, r.Root, "update-index", "--add", "--cacheinfo", "160000,"+first.Base+",vendor")
	gittest.Git(t, r.Root, "commit", "-qm", "Use a submodule")
	w, thin := laneAtHead(t, r, "second", nil), gittest.TempDir(t)
	check(t, w.ExportOver(t.Context(), w.Base, thin, baseCopy, nil))
	equal(t, "the files", overlaid(t, filepath.Join(thin, "work"), BaseCopyWork(baseCopy)), gittest.Files{"stays": "text\n"})
}
