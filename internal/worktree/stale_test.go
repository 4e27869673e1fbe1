package worktree

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

// settle waits until the file system's clock has moved on, so that every file gets a stamp.
func settle() { time.Sleep(25 * time.Millisecond) }

func judge(t *testing.T, w *Worktree) Judged {
	t.Helper()
	settle()
	ev := evidence(t, w)
	return Judged{Tree: ev.Tree, Fingerprint: ev.Fingerprint, Paths: len(ev.Changes)}
}

// filesOpenedIn returns the files in dir that anything opens during action.
func filesOpenedIn(t *testing.T, dir string, action func()) (names []string) {
	t.Helper()
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	check(t, err)
	defer unix.Close(fd)
	_, err = unix.InotifyAddWatch(fd, dir, unix.IN_OPEN)
	check(t, err)
	action()
	events := make([]byte, 1<<20)
	n, _ := unix.Read(fd, events) // it fails if there are none
	for events = events[:max(n, 0)]; len(events) > 0; {
		mask, end := binary.NativeEndian.Uint32(events[4:]), unix.SizeofInotifyEvent+binary.NativeEndian.Uint32(events[12:])
		if mask&unix.IN_ISDIR == 0 {
			names = append(names, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")))
		}
		events = events[end:]
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// wantGlance calls SeemsToMatch, and returns the files at the top of the worktree that it has read.
func wantGlance(t *testing.T, w *Worktree, judged Judged, want bool) []string {
	t.Helper()
	settle()
	return filesOpenedIn(t, w.Path(), func() { equal(t, "seems to match", w.SeemsToMatch(t.Context(), judged), want) })
}

// wantFreeGlance is wantGlance where no file may be read. Git reads the host's config whenever it starts.
func wantFreeGlance(t *testing.T, w *Worktree, judged Judged, want bool) {
	t.Helper()
	records := filesOpenedIn(t, w.hostPath(""), func() { equal(t, "files read", wantGlance(t, w, judged, want), nil) })
	equal(t, "git was started", slices.Contains(records, "config"), false)
	equal(t, "the baseline was read", slices.Contains(records, baselineRecord), false)
}

func judgedLane(t *testing.T) (*Worktree, Judged) {
	t.Helper()
	w := newLane(t, newRepo(t, gittest.Files{"a": "a\n", "b": "b\n", "deep/er/c": "c\n", ".gitignore": "*.log\n"}), gittest.Files{".env": "A=x\n"})
	runLane(t, w, gittest.Files{"a": "edited\n", "new/file": "1\n", "run.log": "", "cache/.gitignore": "*\n", "cache/x": ""})
	return w, judge(t, w)
}

func TestGlanceSeesEachKindOfEdit(t *testing.T) {
	t.Parallel()
	w, judged := judgedLane(t)
	at := func(name string) string { return filepath.Join(w.Path(), name) }
	write := func(file, text string) func() error {
		return func() error { return os.WriteFile(file, []byte(text), 0o644) }
	}
	rename := func(from, to string) func() error { return func() error { return os.Rename(at(from), at(to)) } }
	chmod := func(mode os.FileMode) func() error { return func() error { return os.Chmod(at("b"), mode) } }
	withheld := filepath.Join(w.withheldDir(), ".env")
	for name, step := range map[string]struct{ edit, undo func() error }{
		"a base file, at the same size": {write(at("deep/er/c"), "C\n"), write(at("deep/er/c"), "c\n")},
		"a new file":                    {write(at("new/file"), "2\n"), write(at("new/file"), "1\n")},
		"a withheld file":               {write(withheld, "A=y\n"), write(withheld, "A=x\n")},
		"a directory's own rules":       {write(at("cache/.gitignore"), "y\n"), write(at("cache/.gitignore"), "*\n")},
		"an ignored file's name":        {rename("run.log", "run.txt"), rename("run.txt", "run.log")},
		"a directory's name":            {rename("deep/er", "deep/est"), rename("deep/est", "deep/er")},
		"a mode":                        {chmod(0o755), chmod(0o644)},
	} {
		t.Log(name)
		check(t, step.edit())
		wantGlance(t, w, judged, false)
		wantFreeGlance(t, w, judged, false)
		check(t, step.undo())
		wantGlance(t, w, judged, true)
	}
}

func TestGlanceReadsOnlyWhatWasTouched(t *testing.T) {
	t.Parallel()
	w, judged := judgedLane(t)
	wantFreeGlance(t, w, judged, true)
	gittest.Write(t, w.Path(), gittest.Files{"cache/more": ""})
	check(t, os.WriteFile(filepath.Join(w.Path(), "run.log"), []byte("more"), 0o644))
	wantFreeGlance(t, w, judged, true)

	check(t, os.Chtimes(filepath.Join(w.Path(), "deep/er/c"), time.Now(), time.Now()))
	equal(t, "an untouched file was read", slices.Contains(wantGlance(t, w, judged, true), "b"), false)
	runLane(t, w, nil)
	equal(t, "an untouched file was read", slices.Contains(wantGlance(t, w, judged, true), "b"), false)
	wantFreeGlance(t, w, judged, true)

	read := filesOpenedIn(t, w.Path(), func() { equal(t, "matches", w.Matches(t.Context(), judged), true) })
	equal(t, "Matches reads every file", slices.Contains(read, "b"), true)
}

func TestGlanceWithoutARecord(t *testing.T) {
	t.Parallel()
	w, judged := judgedLane(t)
	check(t, os.Remove(w.hostPath(sightingRecord)))
	wantGlance(t, w, judged, true)
	wantFreeGlance(t, w, judged, true)
	check(t, os.WriteFile(w.hostPath(sightingRecord), make([]byte, 100), 0o600))
	gittest.Write(t, w.Path(), gittest.Files{"b": "B\n"})
	wantGlance(t, w, judged, false)
}

func TestGlanceGivesUpOnAFarLargerChange(t *testing.T) {
	t.Parallel()
	w, judged := judgedLane(t)
	many := gittest.Files{}
	for i := range newFileSlack + 10 {
		many[fmt.Sprint("many/", i)] = ""
	}
	gittest.Write(t, w.Path(), many)
	equal(t, "a base file was read", slices.Contains(wantGlance(t, w, judged, false), "b"), false)
	wantFreeGlance(t, w, judged, false)
	check(t, os.RemoveAll(filepath.Join(w.Path(), "many")))
	wantGlance(t, w, judged, true)
}

func TestGlanceAtAChangeThatIsTooLarge(t *testing.T) {
	t.Parallel()
	w, _ := judgedLane(t)
	huge := filepath.Join(w.Path(), "new/file")
	check(t, os.Truncate(huge, maxBytes+1))
	settle()
	if _, err := w.Evidence(t.Context()); err == nil {
		t.Fatal("the change was judged")
	}
	wantFreeGlance(t, w, Judged{}, true)
	equal(t, "matches", w.Matches(t.Context(), Judged{}), true)
	check(t, os.Truncate(huge, 1))
	wantGlance(t, w, Judged{}, false)
}
