package bell

import (
	"os"
	"testing"
	"time"
)

func listen(t *testing.T, dir string) *Listener {
	t.Helper()
	l, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l
}

// returnsEarly reports whether Wait returns before a deadline that far away.
func returnsEarly(l *Listener, wait time.Duration) bool {
	deadline := time.Now().Add(wait)
	l.Wait(deadline)
	return time.Now().Before(deadline)
}

func TestARingWakesEveryListenerOnce(t *testing.T) {
	dir := t.TempDir()
	listeners := []*Listener{listen(t, dir), listen(t, dir)}
	Ring(dir)
	Ring(dir)
	for i, l := range listeners {
		if !returnsEarly(l, time.Minute) {
			t.Errorf("listener %d did not wake", i)
		}
		if returnsEarly(l, 20*time.Millisecond) {
			t.Errorf("listener %d woke again", i)
		}
	}
}

func TestCloseEndsAWait(t *testing.T) {
	l := listen(t, t.TempDir())
	time.AfterFunc(10*time.Millisecond, l.Close)
	if !returnsEarly(l, time.Minute) {
		t.Error("it waited on")
	}
}

func TestRingRemovesOnlyTheFilesOfKilledListeners(t *testing.T) {
	dir := t.TempDir()
	alive, killed := listen(t, dir), listen(t, dir)
	killed.fifo.Close()
	Ring(dir)
	if left, _ := os.ReadDir(dir); len(left) != 1 || dir+"/"+left[0].Name() != alive.path {
		t.Errorf("left %v", left)
	}
}
