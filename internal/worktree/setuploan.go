package worktree

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"
)

// While setup runs, the time of the loan's record is kept current. If Laneward
// is killed, that tells setup's files from those that the person edits later.
const (
	heartbeat = 200 * time.Millisecond
	// lastWrites is how long a container may go on writing after Laneward's death.
	lastWrites = 2 * time.Second
)

// setupLoan is what the worktree held when it was lent to setup. It is the
// content of lentRecord, so it cannot outlive the loan and cover an agent's.
type setupLoan struct {
	Evidence   Evidence
	Change     map[string]stamp // the files of the agent's change, deleted ones too
	Ignored    map[string]bool  // the agent's files that are not judged
	AfterAgent bool

	// A file that was written between these two times is not setup's.
	ended, reclaimed int64
}

// LendForSetup is Lend for setup or a migration. Reclaim then records what
// they changed, also if they failed or were killed, and that stays out of the
// lane's change. Whatever they did to files of the agent's change is undone.
//
// Call done when the container is gone, and then Reclaim, also after an error.
func (w *Worktree) LendForSetup(ctx context.Context, uid, gid int) (done func(), err error) {
	loan, err := w.beforeSetup(ctx)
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
	return keepCurrent(w.host(lentRecord)), nil
}

// keepCurrent sets a file's time to the present until stop is called.
func keepCurrent(name string) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for last := false; !last; {
			select {
			case <-stopping:
				last = true
			case <-time.After(heartbeat):
			}
			_ = os.Chtimes(name, time.Time{}, time.Now()) // at worst, more is judged
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

func (w *Worktree) beforeSetup(ctx context.Context) (*setupLoan, error) {
	base, err := w.baseline()
	if err != nil {
		return nil, err
	}
	root, err := w.open()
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

	loan := &setupLoan{Evidence: *ev, Change: map[string]stamp{}, Ignored: map[string]bool{}}
	c := &cursor{root: root}
	defer c.close()
	for _, f := range s.touched {
		if loan.Change[f.path], err = fullStamp(ctx, c, f); err != nil {
			return nil, unreadable(f.path, err)
		}
	}
	for _, name := range s.deleted {
		loan.Change[name] = stamp{}
	}
	for f := range s.unjudgedFiles(ctx, root) {
		loan.Ignored[f.path] = true
	}
	loan.AfterAgent = len(loan.Change) > 0 || exists(w.host(usedRecord))
	return loan, context.Cause(ctx)
}

// setupLoan returns nil unless the worktree is lent to setup.
func (w *Worktree) setupLoan() *setupLoan {
	var loan setupLoan
	info, err := os.Stat(w.host(lentRecord))
	if err != nil || !w.load(lentRecord, &loan) {
		return nil
	}
	loan.ended = info.ModTime().Add(lastWrites).UnixNano()
	loan.reclaimed = time.Now().UnixNano()
	return &loan
}

// editedSince reports whether f was written after setup had ended.
func (l *setupLoan) editedSince(f dated) bool { return l.ended < f.modTime && f.modTime <= l.reclaimed }

// restoreChange undoes what setup did to the files of the agent's change.
func (w *Worktree) restoreChange(ctx context.Context, root *os.Root, base *baseline, loan *setupLoan) error {
	altered := loan.altered(ctx, root)
	if len(altered) == 0 {
		return nil
	}
	versions, err := w.versions(ctx, loan.Evidence.Tree)
	if err != nil {
		return err
	}
	var entries []Entry
	for _, name := range altered {
		v, differs := versions[name]
		if !differs { // only in its line endings
			v = version{base.Files[name].Mode, base.Files[name].OID}
		}
		switch {
		case v.present():
			entries = append(entries, v.at(name))
		case differs:
			if err := root.Remove(name); err != nil {
				return unreadable(name, err)
			}
		}
	}
	return w.overwrite(ctx, root, base, entries)
}

// altered lists the files of the agent's change that setup did not leave alone.
func (l *setupLoan) altered(ctx context.Context, root *os.Root) (names []string) {
	c := &cursor{root: root}
	defer c.close()
	for _, name := range slices.Sorted(maps.Keys(l.Change)) {
		was := l.Change[name]
		info, err := lstatDirect(root, name)
		if err != nil || modeOf(info) == "" {
			if was != (stamp{}) {
				names = append(names, name)
			}
			continue
		}
		f := foundAt(name, info)
		if same, _ := was.matches(ctx, c, f); !same && !l.editedSince(f) {
			names = append(names, name)
		}
	}
	return names
}

// overwrite puts entries in place of whatever is in their way, symlinks
// included. Nothing else may be writing to the worktree.
func (w *Worktree) overwrite(ctx context.Context, root *os.Root, base *baseline, entries []Entry) error {
	tmp, remove, err := w.scratch()
	if err != nil {
		return err
	}
	defer remove()
	fresh, err := os.OpenRoot(tmp)
	if err != nil {
		return err
	}
	defer fresh.Close()
	if err := w.write(ctx, base, entries, fresh); err != nil {
		return err
	}
	for _, e := range entries {
		if err := makeRoom(root, e.Path); err != nil {
			return unreadable(e.Path, err)
		}
		if err := os.Rename(filepath.Join(tmp, e.Path), filepath.Join(w.Path(), e.Path)); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom leaves only real directories above name, and nothing at it.
func makeRoom(root *os.Root, name string) error {
	for dir := range parents(name) {
		if info, err := root.Lstat(dir); err == nil && !info.IsDir() {
			if err := root.Remove(dir); err != nil {
				return err
			}
		}
	}
	if err := root.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	return root.RemoveAll(name)
}

// recordSetup calls setup's every difference from the baseline that was not the agent's.
func (w *Worktree) recordSetup(ctx context.Context, root *os.Root, base *baseline, loan *setupLoan) error {
	s, err := w.scanAll(ctx, root, base)
	if err != nil {
		return err
	}
	earlier, record := w.setupMade(), setupMade{}
	note := func(name string, now stamp) {
		if _, agents := loan.Change[name]; agents || loan.Ignored[name] {
			return
		}
		entry, ok := earlier[name]
		if !ok || entry.Stamp != now {
			entry = made{Stamp: now, AfterAgent: loan.AfterAgent}
		}
		record[name] = entry
	}

	c := &cursor{root: root}
	defer c.close()
	for _, f := range s.touched {
		if loan.editedSince(f) || f.size > maxBytes {
			continue
		}
		now, err := fullStamp(ctx, c, f)
		if err != nil {
			return unreadable(f.path, err)
		}
		note(f.path, now)
	}
	for _, name := range s.deleted {
		note(name, stamp{})
	}
	for f := range s.unjudgedFiles(ctx, root) {
		if !loan.editedSince(f) {
			note(f.path, quickStamp(f))
		}
	}
	if err := context.Cause(ctx); err != nil {
		return err
	}
	if len(record)+len(earlier) == 0 {
		return nil
	}
	return w.store(setupRecord, record)
}
