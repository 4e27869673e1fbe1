package worktree

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// While setup runs, the time of the loan's record is kept current. If Laneward
// is killed, that tells setup's files from those that the person edits later.
const (
	heartbeatInterval = 200 * time.Millisecond
	// lastWrites is how long a container may go on writing after Laneward's death.
	lateWriteGrace = 2 * time.Second
)

// setupLoan is what the worktree held when it was lent to setup. It is the
// content of lentRecord, so it cannot outlive the loan and cover an agent's.
type preSetupState struct {
	Evidence   Evidence
	Change     map[string]fileState // the files of the agent's change, deleted ones too
	Ignored    map[string]bool      // the agent's files that are not judged
	AfterAgent bool

	// A file that was written between these two times is not setup's.
	setupEnded, loadedAt int64
}

// LendForSetup is Lend for setup or a migration. Reclaim then records what
// they changed, also if they failed or were killed, and that stays out of the
// lane's change. Whatever they did to files of the agent's change is undone.
//
// Call done when the container is gone, and then Reclaim, also after an error.
func (w *Worktree) LendForSetup(ctx context.Context, uid, gid int) (done func(), err error) {
	loan, err := w.capturePreSetupState(ctx)
	if errors.Is(err, ErrTooLarge) {
		// With no list of the agent's files, none can be called setup's.
		return func() {}, w.Lend(uid, gid)
	}
	if err != nil {
		return func() {}, err
	}
	if err := w.lend(uid, gid, loan); err != nil {
		return func() {}, err
	}
	return startHeartbeat(w.hostPath(lentRecord)), nil
}

// keepCurrent sets a file's time to the present until stop is called.
func startHeartbeat(name string) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for last := false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(heartbeatInterval):
			}
			_ = os.Chtimes(name, time.Time{}, time.Now()) // at worst, more is judged
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func (w *Worktree) capturePreSetupState(ctx context.Context) (*preSetupState, error) {
	root, base, err := w.openWithBaseline()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	s, err := w.scan(ctx, root, base)
	if err != nil {
		return nil, err
	}
	ev, err := w.evidenceOf(ctx, root, base, s)
	if err != nil {
		return nil, err
	}

	loan := &preSetupState{Evidence: *ev, Change: map[string]fileState{}, Ignored: map[string]bool{}}
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for _, f := range s.changed {
		if loan.Change[f.path], err = stateByContent(ctx, c, f); err != nil {
			return nil, fileio.ReadError(f.path, err)
		}
	}
	for _, name := range s.deleted {
		loan.Change[name] = fileState{}
	}
	for f := range s.unjudgedFiles(ctx, root) {
		loan.Ignored[f.path] = true
	}
	loan.AfterAgent = len(loan.Change) > 0 || fileio.Exists(w.hostPath(usedRecord))
	return loan, context.Cause(ctx)
}

// setupLoan returns nil unless the worktree is lent to setup.
func (w *Worktree) loadPreSetupState() *preSetupState {
	var loan preSetupState
	info, err := os.Stat(w.hostPath(lentRecord))
	if err != nil || !w.loadRecord(lentRecord, &loan) {
		return nil
	}
	loan.setupEnded = info.ModTime().Add(lateWriteGrace).UnixNano()
	loan.loadedAt = time.Now().UnixNano()
	return &loan
}

// editedSince reports whether f was written after setup had ended.
func (l *preSetupState) editedAfterSetup(f scannedFile) bool {
	return l.setupEnded < f.modTime && f.modTime <= l.loadedAt
}

// recordSetup calls setup's every difference from the baseline that was not the agent's.
func (w *Worktree) recordSetup(ctx context.Context, root *os.Root, base *baseline, loan *preSetupState) error {
	s, err := w.scanIncludingSetup(ctx, root, base)
	if err != nil {
		return err
	}
	earlier, record := w.loadSetupFiles(), setupFiles{}
	note := func(name string, now fileState) {
		if _, agents := loan.Change[name]; agents || loan.Ignored[name] {
			return
		}
		entry, ok := earlier[name]
		if !ok || entry.Stamp != now {
			entry = setupFile{Stamp: now, AfterAgent: loan.AfterAgent}
		}
		record[name] = entry
	}

	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for _, f := range s.changed {
		if loan.editedAfterSetup(f) || f.size > maxBytes {
			continue
		}
		now, err := stateByContent(ctx, c, f)
		if err != nil {
			return fileio.ReadError(f.path, err)
		}
		note(f.path, now)
	}
	for _, name := range s.deleted {
		note(name, fileState{})
	}
	for f := range s.unjudgedFiles(ctx, root) {
		if !loan.editedAfterSetup(f) {
			note(f.path, stateByTime(f))
		}
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if len(record)+len(earlier) == 0 {
		return nil
	}
	return w.storeRecord(setupRecord, record)
}
