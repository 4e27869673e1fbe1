package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func mend(t *testing.T, w *Worktree, cut Cut) Damage {
	t.Helper()
	cut.Masked = func() (map[string][]byte, error) { return nil, nil }
	damage, err := w.Mend(t.Context(), cut)
	check(t, err)
	_, err = w.Reclaim(t.Context())
	check(t, err)
	return damage
}

func TestMendTellsWhatACutLeavesFromAnEdit(t *testing.T) {
	long := strings.Repeat("0123456\n", pageSize)
	w := newLane(t, newRepo(t, gittest.Files{"short": long, "zeros": long, "absent": "1\n", "edited": long, "trimmed": long}), nil)
	gittest.Write(t, w.Path(), gittest.Files{"edited": "other\n", "trimmed": long[:16], "absent": gittest.Gone})
	check(t, os.Truncate(filepath.Join(w.Path(), "short"), pageSize))
	check(t, os.WriteFile(filepath.Join(w.Path(), "zeros"), make([]byte, len(long)), 0o644))

	equal(t, "restored", mend(t, w, Cut{}).Files, []string{"absent", "short", "zeros"})
	wantChanges(t, w, "modified edited", "modified trimmed")
}

func TestMendLeavesWhatWasFlushedOrDeletedAfterTheVerdict(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"emptied": "1\n", "deleted": "2\n"}), nil)
	gittest.Write(t, w.Path(), gittest.Files{"emptied": "", "deleted": gittest.Gone, "src/__init__.py": "", "src/new": "3\n"})
	check(t, w.Flushed())
	equal(t, "damage", mend(t, w, Cut{Since: time.Now().Add(time.Minute)}).Found(), false)

	ev := wantChanges(t, w, "deleted deleted", "modified emptied", "added src/__init__.py", "added src/new")
	gittest.Write(t, w.Path(), gittest.Files{"src/new": gittest.Gone})
	past := time.Now().Add(-time.Hour)
	cut := Cut{Since: past, Concluded: past, Tree: ev.Tree, Fingerprint: ev.Fingerprint, Changed: []string{"deleted", "emptied", "src/__init__.py", "src/new"}}
	equal(t, "damage after the verdict", mend(t, w, cut).Found(), false)
}

func TestARebuildKeepsThePersonsCommits(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1\n"}), nil)
	gittest.Commit(t, w.Path(), gittest.Files{"a": "2\n"})
	tip := gittest.Git(t, w.Repo.Root, "rev-parse", w.Branch)
	check(t, os.Truncate(w.host(baselineRecord), 0))

	equal(t, "it was rebuilt", mend(t, w, Cut{}).Records, true)
	equal(t, "tip", gittest.Git(t, w.Repo.Root, "rev-parse", w.Branch), tip)
	equal(t, "status", gittest.Git(t, w.Path(), "status", "--short"), "")
	wantChanges(t, w, "modified a")
}
