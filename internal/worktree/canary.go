package worktree

import (
	"bytes"
	"os"
	"time"
)

// The witness tells a power cut from an ordinary reboot, at no cost in flushing.
// It is a file that is written after the lane's own, and is never synced. The
// kernel writes the oldest files out first, and at a shutdown it writes them
// all. So only a cut leaves the witness blank, and a cut that empties the
// lane's files takes the witness too.
//
// That order is the kernel's habit and not its promise: a cut in the middle of
// writing out can spare the witness alone. Mend therefore has other signs too.
const (
	canaryRecord   = "witness"
	canaryInterval = 500 * time.Millisecond
)

// RenewWitness makes the witness younger than all that has been written to the
// worktree. If that fails, as on a full disk, the lane can do without.
func (w *Worktree) RenewWitness() {
	// A whole page, since a file system may keep a small file in its journal.
	content := bytes.Repeat([]byte{'\n'}, pageSize)
	// Written under another name, so that being killed cannot leave it blank.
	staged := w.hostPath(canaryRecord + ".new")
	if err := os.WriteFile(staged, content, 0o600); err != nil {
		return
	}
	// A file that is renamed over another is written out at once by ext4.
	_ = os.Remove(w.hostPath(canaryRecord))
	_ = os.Rename(staged, w.hostPath(canaryRecord))
}

// KeepWitness renews the witness, for a container that may write at any time, until stop is called.
func (w *Worktree) KeepWitness() (stop func()) {
	w.RenewWitness()
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			select {
			case <-stopping:
				return
			case <-time.After(canaryInterval):
				w.RenewWitness()
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// testimony is what the witness says after a reboot. It is zero if there is no witness.
type canaryState struct {
	intact, blank bool
	// ended is when the last container was gone. It is zero if one still had the worktree.
	containerEnded time.Time
}

func (w *Worktree) readCanary() canaryState {
	file := w.hostPath(canaryRecord)
	info, err := os.Lstat(file)
	if err != nil {
		return canaryState{}
	}
	said := canaryState{blank: isBlank(file)}
	said.intact = !said.blank
	if !w.Lent() {
		said.containerEnded = info.ModTime()
	}
	return said
}
