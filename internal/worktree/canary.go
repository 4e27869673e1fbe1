package worktree

import (
	"bytes"
	"os"
	"time"

	"github.com/laneward/laneward/internal/util/poll"
)

// The canary is a file that tells a power cut from an ordinary reboot, without the
// cost of flushing anything. It is written after the lane's own files, and is
// never synced. The kernel writes the oldest files to disk first, and at a
// shutdown it writes them all. So only a power cut leaves the canary blank, and
// one that empties the lane's files empties the canary too.
//
// The kernel does not guarantee that order: a power cut in the middle of writing
// can damage other files and leave the canary intact. Repair therefore looks for
// other signs as well.
const (
	canaryRecord = "witness"
	// A container's first seconds have the most writing, and the flush that also puts the
	// canary on the disk. So it is renewed more often then than later.
	canaryBusyTime     = 5 * time.Second
	canaryBusyInterval = 500 * time.Millisecond
)

// RenewCanary rewrites the canary, so that it is newer than everything in the
// worktree. It ignores errors, such as a full disk, because the lane works without
// a canary.
func (w *Worktree) RenewCanary() {
	// Write a whole page, since a file system may keep a small file in its journal.
	content := bytes.Repeat([]byte{'\n'}, pageSize)
	// Write it under another name, so that a kill cannot leave the canary blank.
	// fileio.ReplaceFile would sync it, which must not happen.
	staged := w.hostPath(canaryRecord + ".new")
	if err := os.WriteFile(staged, content, 0o600); err != nil {
		return
	}
	// Remove the old canary first: ext4 writes a file to disk at once when it is
	// renamed over another.
	_ = os.Remove(w.hostPath(canaryRecord))
	_ = os.Rename(staged, w.hostPath(canaryRecord))
}

// KeepRenewingCanary renews the canary periodically until stop is called. Use it while a
// container runs, since that may write at any time.
func (w *Worktree) KeepRenewingCanary() (stop func()) {
	w.RenewCanary()
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for began := time.Now(); ; {
			interval := poll.IdleInterval
			if time.Since(began) < canaryBusyTime {
				interval = canaryBusyInterval
			}
			select {
			case <-stopping:
				return
			case <-time.After(time.Until(poll.NextBeat(interval))):
				w.RenewCanary()
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// canaryState is the state of the canary after a reboot. It is zero if there is no
// canary.
type canaryState struct {
	intact, blank bool
	// containerEnded is when the last container ended. It is zero if one still had
	// the worktree.
	containerEnded time.Time
}

func (w *Worktree) readCanary() canaryState {
	file := w.hostPath(canaryRecord)
	info, err := os.Lstat(file)
	if err != nil {
		return canaryState{}
	}
	state := canaryState{blank: isBlank(file)}
	state.intact = !state.blank
	if !w.IsLent() {
		state.containerEnded = info.ModTime()
	}
	return state
}
