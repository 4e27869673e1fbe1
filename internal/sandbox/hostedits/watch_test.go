package hostedits

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func run(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// watching returns a watch of dir that has not yet looked at it.
func watching(t *testing.T, dir string, since time.Time, budget int) *treeWatch {
	t.Helper()
	top, err := openTop(dir)
	must(t, err)
	t.Cleanup(func() { top.Close() })
	w, err := newTreeWatch(top, since, budget)
	must(t, err)
	t.Cleanup(w.close)
	return w
}

func changedNames(t *testing.T, w *treeWatch) []string {
	t.Helper()
	changed, err := w.takeChanged(t.Context())
	must(t, err)
	names := slices.Concat(changed.displaced, changed.others)
	slices.Sort(names)
	return slices.Compact(names)
}

func TestAWatchFollowsDirectoriesAndNoLinks(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, "mkdir -p tree/a/b outside; ln -s ../outside tree/link")
	w := watching(t, dir+"/tree", time.Now().Add(time.Hour), 10)
	must(t, w.addAll(t.Context()))
	for _, c := range []struct{ script, want string }{
		{"true", ""},
		{"echo > tree/a/b/f", "a/b/f"},
		{"echo more >> tree/a/b/f", ""},
		{"chmod +x tree/a/b/f", "a/b/f"},
		{"mv tree/a tree/c; rm tree/c/b/f", "a c c/b/f"},
		{"mkdir tree/d; rmdir tree/d; ln -s ../outside tree/d", "d"},
		{"echo > outside/f", ""},
	} {
		run(t, dir, c.script)
		if got := strings.Join(changedNames(t, w), " "); got != c.want {
			t.Errorf("after %q, the changed names are %q, and not %q", c.script, got, c.want)
		}
	}
}

func TestAWatchFindsWhatChangedBeforeItLooked(t *testing.T) {
	dir := t.TempDir()
	w := watching(t, dir, fileClock(), 10)
	run(t, dir, "echo > early")
	must(t, w.addAll(t.Context()))
	run(t, dir, "mkdir -p a/b; echo > a/b/f")
	if got := strings.Join(changedNames(t, w), " "); got != ". a a/b a/b/f early" {
		t.Errorf("the changed names are %q", got)
	}

	// So it does after the kernel has lost events.
	run(t, dir, "mkdir c; echo > c/f")
	_, err := w.readEvents()
	must(t, err)
	must(t, w.note(t.Context(), unix.InotifyEvent{Wd: -1, Mask: unix.IN_Q_OVERFLOW}, ""))
	if got := changedNames(t, w); !slices.Contains(got, "c/f") {
		t.Errorf("after an overflow, the changed names are %q", got)
	}
}

func TestAWatchKeepsToItsBudget(t *testing.T) {
	dir := t.TempDir()
	w := watching(t, dir, fileClock(), 3)
	must(t, w.addAll(t.Context()))
	for i := range 5 { // a directory that is gone no longer counts
		must(t, os.Mkdir(dir+"/"+strconv.Itoa(i), 0o755))
		changedNames(t, w)
		must(t, os.Remove(dir+"/"+strconv.Itoa(i)))
	}
	run(t, dir, "mkdir a b c")
	if _, err := w.takeChanged(t.Context()); !errors.Is(err, errOverBudget) {
		t.Errorf("four directories gave %v", err)
	}
}

func TestWaitingEndsWithItsContext(t *testing.T) {
	w := watching(t, t.TempDir(), fileClock(), 1)
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	var err error
	for err == nil { // a signal, such as the Go scheduler's, also ends a wait
		err = w.wait(ctx, time.Time{})
	}
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("it gave %v", err)
	}
}

func TestNamesThatLoseTheirFileAreKeptApart(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, "touch deleted moved replaced kept")
	w := watching(t, dir, time.Now().Add(time.Hour), 1)
	must(t, w.addAll(t.Context()))
	run(t, dir, "rm deleted; mv moved replaced; chmod +x kept; echo > new")
	changed, err := w.takeChanged(t.Context())
	must(t, err)
	if got := strings.Join(changed.displaced, " "); got != "deleted moved replaced" {
		t.Errorf("the displaced names are %q", got)
	}
}
