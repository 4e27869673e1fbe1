package worktree

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

const (
	// maxIgnoreFileSize is the most that is read of a lane's .gitignore.
	maxIgnoreFileSize = 1 << 20
	// maxMatchTime limits the time to match one path. Some patterns take git years
	// to match.
	maxMatchTime = time.Minute
)

var errSlowRules = fmt.Errorf("%w: git takes too long to match the patterns of its .gitignore", ErrTooLarge)

// laneIgnoreRules matches paths against the .gitignore files that are in the
// worktree now. Git gets copies of those files, and never reads the worktree.
type laneIgnoreRules struct {
	root    *os.Root
	base    *baseline
	matcher *ignore.Matcher
	ctx     context.Context
	cancel  context.CancelCauseFunc
	// changed has an entry for each directory whose .gitignore is loaded. It is true
	// if that file differs from the base's.
	changed map[string]bool
}

func (w *Worktree) laneIgnoreRules(ctx context.Context, root *os.Root, base *baseline) *laneIgnoreRules {
	l := &laneIgnoreRules{root: root, base: base, changed: map[string]bool{}}
	l.matcher = ignore.New(w.hostGit(), w.hostPath(""), map[string][]byte{}, base.Excludes)
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	return l
}

func (l *laneIgnoreRules) close() {
	l.matcher.Close()
	l.cancel(nil)
}

// ignores reports whether the lane's rules ignore name or a directory above it.
func (l *laneIgnoreRules) ignores(name string, isDir bool) (bool, error) {
	if _, err := l.loadRulesAbove(name); err != nil {
		return false, err
	}
	timer := time.AfterFunc(maxMatchTime, func() { l.cancel(errSlowRules) })
	defer timer.Stop()
	return l.matcher.Ignores(l.ctx, name, isDir)
}

// loadRulesAbove loads the .gitignore of each directory above name, and reports
// whether any of them differs from the base's.
func (l *laneIgnoreRules) loadRulesAbove(name string) (bool, error) {
	changed := false
	for _, dir := range slices.AppendSeq([]string{"."}, fileio.Parents(name)) {
		if _, loaded := l.changed[dir]; !loaded {
			file := path.Join(dir, ".gitignore")
			rules := l.read(file)
			l.changed[dir] = !bytes.Equal(rules, l.base.Ignores[file])
			if err := l.matcher.Add(file, rules); err != nil {
				return false, err
			}
		}
		changed = changed || l.changed[dir]
	}
	return changed, nil
}

// read returns the content of a .gitignore. It returns nothing for a symlink,
// which git does not follow either. If it cannot read the whole file, it returns a
// rule that un-ignores everything, so that nothing is hidden.
func (l *laneIgnoreRules) read(file string) []byte {
	if info, err := l.root.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	unignoreAll := []byte("!*\n")
	f, err := fileio.OpenRegular(l.root, file)
	if err != nil {
		return unignoreAll
	}
	defer f.Close()
	limit := max(maxIgnoreFileSize, len(l.base.Ignores[file]))
	rules, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err != nil || len(rules) > limit {
		return unignoreAll
	}
	return rules
}

// baseIgnoreRules returns a matcher for the base's .gitignore files and the
// person's own rules.
func (w *Worktree) baseIgnoreRules(base *baseline) *ignore.Matcher {
	m := ignore.New(w.hostGit(), w.hostPath(""), base.Ignores, base.Excludes)
	m.SetSubmodules(base.Submodules.Paths())
	return m
}
