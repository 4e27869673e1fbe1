package worktree

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/laneward/laneward/internal/worktree/fileio"
)

// While setup runs, a heartbeat keeps the modification time of lentRecord current.
// If Laneward is killed, that time tells setup's files from those that the person
// edits later.
const (
	heartbeatInterval = 200 * time.Millisecond
	// lateWriteGrace is how long a container may go on writing after Laneward has
	// died.
	lateWriteGrace = 2 * time.Second
)

// preSetupState is what the worktree held before it was lent to setup. It is
// stored as the content of lentRecord, so Reclaim deletes it and it can never be
// applied to a later run of the agent. It is stored with gob, so its exported
// field names must not change.
type preSetupState struct {
	Evidence   Evidence
	Change     map[string]fileState // the files of the agent's change, deleted ones too
	Ignored    map[string]bool      // the agent's files that are not part of the change
	AfterAgent bool                 // whether an agent has had the worktree

	// A file that was modified between these two times is the person's, not setup's.
	// loadPreSetupState sets them.
	setupEnded, loadedAt int64
}

// LendForSetup is Lend for a container that runs setup or a migration. Reclaim
// then records what the container changed, even if it failed or was killed, and
// keeps that out of the lane's change. Reclaim also undoes whatever the container
// did to the files of the agent's change.
//
// When the container is gone, call done and then Reclaim. Do so after an error
// too.
func (w *Worktree) LendForSetup(ctx context.Context, uid, gid int) (done func(), err error) {
	preSetup, err := w.capturePreSetupState(ctx)
	if errors.Is(err, ErrTooLarge) {
		// The agent's files cannot be listed, so no file can be attributed to setup.
		return func() {}, w.Lend(uid, gid)
	}
	if err != nil {
		return func() {}, err
	}
	if err := w.lend(uid, gid, preSetup); err != nil {
		return func() {}, err
	}
	return startHeartbeat(w.hostPath(lentRecord)), nil
}

// startHeartbeat keeps setting a file's modification time to the present, and does
// so once more when stop is called.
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
			_ = os.Chtimes(name, time.Time{}, time.Now()) // on failure, more files count as the change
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

	preSetup := &preSetupState{Evidence: *ev, Change: map[string]fileState{}, Ignored: map[string]bool{}}
	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for _, f := range s.changed {
		if preSetup.Change[f.path], err = stateByContent(ctx, c, f); err != nil {
			return nil, fileio.ReadError(f.path, err)
		}
	}
	for _, name := range s.deleted {
		preSetup.Change[name] = fileState{}
	}
	for f := range s.unjudgedFiles(ctx, root) {
		preSetup.Ignored[f.path] = true
	}
	preSetup.AfterAgent = len(preSetup.Change) > 0 || fileio.Exists(w.hostPath(usedRecord))
	return preSetup, context.Cause(ctx)
}

// loadPreSetupState returns nil unless the worktree is lent to setup.
func (w *Worktree) loadPreSetupState() *preSetupState {
	var preSetup preSetupState
	info, err := os.Stat(w.hostPath(lentRecord))
	if err != nil || !w.loadRecord(lentRecord, &preSetup) {
		return nil
	}
	preSetup.setupEnded = info.ModTime().Add(lateWriteGrace).UnixNano()
	preSetup.loadedAt = time.Now().UnixNano()
	return &preSetup
}

// editedAfterSetup reports whether f was modified after setup had ended.
func (p *preSetupState) editedAfterSetup(f scannedFile) bool {
	return p.setupEnded < f.modTime && f.modTime <= p.loadedAt
}

// recordSetup records as setup's work every difference from the baseline that was
// not already the agent's.
func (w *Worktree) recordSetup(ctx context.Context, root *os.Root, base *baseline, preSetup *preSetupState) error {
	s, err := w.scanIncludingSetup(ctx, root, base)
	if err != nil {
		return err
	}
	earlier := w.loadSetupFiles()
	record := setupFiles{}
	add := func(name string, state fileState) {
		if _, inChange := preSetup.Change[name]; inChange || preSetup.Ignored[name] {
			return
		}
		entry, ok := earlier[name]
		if !ok || entry.Stamp != state {
			entry = setupFile{Stamp: state, AfterAgent: preSetup.AfterAgent}
		}
		record[name] = entry
	}

	c := &fileio.Cursor{Root: root}
	defer c.Close()
	for _, f := range s.changed {
		if preSetup.editedAfterSetup(f) || f.size > maxBytes {
			continue
		}
		state, err := stateByContent(ctx, c, f)
		if err != nil {
			return fileio.ReadError(f.path, err)
		}
		add(f.path, state)
	}
	for _, name := range s.deleted {
		add(name, fileState{})
	}
	for f := range s.unjudgedFiles(ctx, root) {
		if !preSetup.editedAfterSetup(f) {
			add(f.path, stateByTime(f))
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
