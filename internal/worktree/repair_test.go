package worktree

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func mend(t *testing.T, w *Worktree, cut RepairOptions) Damage {
	t.Helper()
	cut.Remask = func() (GivenFiles, error) { return nil, nil }
	damage, err := w.Repair(t.Context(), cut)
	check(t, err)
	_, err = w.Reclaim(t.Context())
	check(t, err)
	return damage
}

// cutPower leaves the canary blank, as a power cut at this moment would.
func cutPower(t *testing.T, w *Worktree) {
	t.Helper()
	check(t, os.WriteFile(w.hostPath(canaryRecord), nil, 0o600))
}

// setTime sets the modification time of files in the worktree.
func setTime(t *testing.T, w *Worktree, at time.Time, names ...string) {
	t.Helper()
	for _, name := range names {
		check(t, os.Chtimes(filepath.Join(w.Path(), name), at, at))
	}
}

func TestMendTellsWhatACutLeavesFromAnEdit(t *testing.T) {
	long := strings.Repeat("0123456\n", pageSize)
	w := newLane(t, newRepo(t, gittest.Files{"short": long, "zeros": long, "absent": "1\n", "edited": long, "trimmed": long}), nil)
	gittest.Write(t, w.Path(), gittest.Files{"edited": "other\n", "trimmed": long[:16], "absent": gittest.Gone})
	check(t, os.Truncate(filepath.Join(w.Path(), "short"), pageSize))
	check(t, os.WriteFile(filepath.Join(w.Path(), "zeros"), make([]byte, len(long)), 0o644))
	cutPower(t, w)

	equal(t, "restored", mend(t, w, RepairOptions{}).Restored, []string{"absent", "short", "zeros"})
	wantChanges(t, w, "modified edited", "modified trimmed")
}

func TestMendLeavesWhatWasFlushedOrDeletedAfterTheVerdict(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"emptied": "1\n", "deleted": "2\n"}), nil)
	gittest.Write(t, w.Path(), gittest.Files{"emptied": "", "deleted": gittest.Gone, "src/__init__.py": "", "src/new": "3\n"})
	check(t, w.MarkFlushed())
	cutPower(t, w)
	equal(t, "damage", mend(t, w, RepairOptions{UnflushedSince: time.Now().Add(time.Minute)}).Found(), false)

	ev := wantChanges(t, w, "deleted deleted", "modified emptied", "added src/__init__.py", "added src/new")
	gittest.Write(t, w.Path(), gittest.Files{"src/new": gittest.Gone})
	past := time.Now().Add(-time.Hour)
	cut := RepairOptions{UnflushedSince: past, JudgedAt: past, Tree: ev.Tree, Fingerprint: ev.Fingerprint, Changed: []string{"deleted", "emptied", "src/__init__.py", "src/new"}}
	equal(t, "damage after the verdict", mend(t, w, cut).Found(), false)
}

func TestMendChangesNothingWithoutASignOfACut(t *testing.T) {
	for name, leaveCanary := range map[string]func(*Worktree){"intact canary": (*Worktree).RenewCanary, "no canary": func(*Worktree) {}} {
		t.Run(name, func(t *testing.T) {
			w := newLane(t, newRepo(t, gittest.Files{"emptied": "1\n", "deleted": "2\n"}), nil)
			gittest.Write(t, w.Path(), gittest.Files{"emptied": "", "deleted": gittest.Gone, "src/__init__.py": ""})
			leaveCanary(w)

			equal(t, "damage", mend(t, w, RepairOptions{UnflushedSince: time.Now().Add(-time.Hour)}), Damage{})
			wantChanges(t, w, "deleted deleted", "modified emptied", "added src/__init__.py")
		})
	}
}

func TestAnOldEmptyFileMovedOverAJudgedOneIsNoSignOfACut(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1\n"}), nil)
	gittest.Write(t, w.Path(), gittest.Files{"empty": ""})
	ev := wantChanges(t, w, "added empty")
	w.RenewCanary()
	judged := time.Now().Add(-time.Minute)
	setTime(t, w, judged.Add(-time.Second), "empty")
	check(t, os.Rename(filepath.Join(w.Path(), "empty"), filepath.Join(w.Path(), "a")))

	cut := RepairOptions{UnflushedSince: judged.Add(-time.Hour), JudgedAt: judged, Tree: ev.Tree, Fingerprint: ev.Fingerprint, Changed: []string{"empty"}}
	equal(t, "damage", mend(t, w, cut), Damage{})
	wantChanges(t, w, "modified a")
}

func TestACutSparesWhatSetupAndThePersonDidAndDeletesNothing(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"lost": "1\n", "setup/deleted": "2\n", "setup/emptied": "3\n", "persons": "4\n"}), nil)
	done, err := w.LendForSetup(t.Context(), -1, -1)
	check(t, err)
	gittest.Write(t, w.Path(), gittest.Files{"setup/deleted": gittest.Gone, "setup/emptied": ""})
	done()
	_, err = w.Reclaim(t.Context())
	check(t, err)
	gittest.Write(t, w.Path(), gittest.Files{"lost": "", "new": "", "persons": "", "persons-new": ""})
	cutPower(t, w)
	setTime(t, w, time.Now().Add(time.Minute), "persons", "persons-new")

	damage := mend(t, w, RepairOptions{})
	equal(t, "restored", damage.Restored, []string{"lost"})
	if len(damage.Emptied) != 1 || damage.Emptied[0].Path != "new" {
		t.Fatalf("moved aside: %v", damage.Emptied)
	}
	_, err = os.Stat(damage.Emptied[0].MovedTo)
	check(t, err)
	wantChanges(t, w, "modified persons", "added persons-new")
}

func TestMendGoesOnAfterAnInterruptedRebuild(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1\n"}), nil)
	gittest.Write(t, w.Path(), gittest.Files{"a": ""})
	check(t, os.Truncate(w.hostPath(baselineRecord), 0))
	check(t, w.rebuild(t.Context(), func() (GivenFiles, error) { return nil, nil }))

	equal(t, "restored", mend(t, w, RepairOptions{}).Restored, []string{"a"})
}

func TestARebuildKeepsThePersonsCommits(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{"a": "1\n"}), nil)
	gittest.Commit(t, w.Path(), gittest.Files{"a": "2\n"})
	tip := gittest.Git(t, w.Repo.Root, "rev-parse", w.Branch)
	check(t, os.Truncate(w.hostPath(baselineRecord), 0))

	equal(t, "it was rebuilt", mend(t, w, RepairOptions{}).RecordsRebuilt, true)
	equal(t, "tip", gittest.Git(t, w.Repo.Root, "rev-parse", w.Branch), tip)
	equal(t, "status", gittest.Git(t, w.Path(), "status", "--short"), "")
	wantChanges(t, w, "modified a")
}
