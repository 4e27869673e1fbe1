package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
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
	w := newLane(t, newRepo(t, files{"short": long, "zeros": long, "absent": "1\n", "edited": long, "trimmed": long}), nil)
	write(t, w.Path(), files{"edited": "other\n", "trimmed": long[:16], "absent": gone})
	check(t, os.Truncate(filepath.Join(w.Path(), "short"), pageSize))
	check(t, os.WriteFile(filepath.Join(w.Path(), "zeros"), make([]byte, len(long)), 0o644))

	equal(t, "restored", mend(t, w, Cut{}).Files, []string{"absent", "short", "zeros"})
	wantChanges(t, w, "modified edited", "modified trimmed")
}

func TestMendLeavesWhatWasFlushedOrDeletedAfterTheVerdict(t *testing.T) {
	w := newLane(t, newRepo(t, files{"emptied": "1\n", "deleted": "2\n"}), nil)
	write(t, w.Path(), files{"emptied": "", "deleted": gone, "src/__init__.py": "", "src/new": "3\n"})
	check(t, w.Flushed())
	equal(t, "damage", mend(t, w, Cut{Since: time.Now().Add(time.Minute)}).Found(), false)

	ev := wantChanges(t, w, "deleted deleted", "modified emptied", "added src/__init__.py", "added src/new")
	write(t, w.Path(), files{"src/new": gone})
	past := time.Now().Add(-time.Hour)
	cut := Cut{Since: past, Concluded: past, Tree: ev.Tree, Fingerprint: ev.Fingerprint, Changed: []string{"deleted", "emptied", "src/__init__.py", "src/new"}}
	equal(t, "damage after the verdict", mend(t, w, cut).Found(), false)
}

func TestARebuildKeepsThePersonsCommits(t *testing.T) {
	w := newLane(t, newRepo(t, files{"a": "1\n"}), nil)
	commit(t, w.Path(), files{"a": "2\n"})
	tip := run(t, w.Repo.Root, "rev-parse", w.Branch)
	check(t, os.Truncate(w.host(baselineRecord), 0))

	equal(t, "it was rebuilt", mend(t, w, Cut{}).Records, true)
	equal(t, "tip", run(t, w.Repo.Root, "rev-parse", w.Branch), tip)
	equal(t, "status", run(t, w.Path(), "status", "--short"), "")
	wantChanges(t, w, "modified a")
}
