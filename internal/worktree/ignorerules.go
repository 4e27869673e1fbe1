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
	// maxIgnoreFile is the most that is read of a lane's .gitignore.
	maxIgnoreFileSize = 1 << 20
	// maxMatchTime bounds one answer. Some patterns take git years to match.
	maxMatchTime = time.Minute
)

var errSlowRules = fmt.Errorf("%w: git takes too long to match the patterns of its .gitignore", ErrTooLarge)

// laneIgnorer answers as git would in the worktree, by the .gitignore files
// that are there now. Git is given copies of them.
type laneIgnoreRules struct {
	root    *os.Root
	base    *baseline
	matcher *ignore.Matcher
	ctx     context.Context
	cancel  context.CancelCauseFunc
	changed map[string]bool // for each directory that was read: whether its .gitignore is not the base's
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

// changedAbove reads the .gitignore files that bear on name, and reports
// whether any differs from the base's.
func (l *laneIgnoreRules) loadRulesAbove(name string) (bool, error) {
	changed := false
	for _, dir := range slices.AppendSeq([]string{"."}, fileio.Parents(name)) {
		if _, read := l.changed[dir]; !read {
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

// read returns nothing for a symlink, which git does not follow either. A file
// that it cannot read in full is taken to un-ignore everything.
func (l *laneIgnoreRules) read(file string) []byte {
	if info, err := l.root.Lstat(file); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	everything := []byte("!*\n")
	f, err := fileio.OpenRegular(l.root, file)
	if err != nil {
		return everything
	}
	defer f.Close()
	limit := max(maxIgnoreFileSize, len(l.base.Ignores[file]))
	rules, err := io.ReadAll(io.LimitReader(f, int64(limit)+1))
	if err != nil || len(rules) > limit {
		return everything
	}
	return rules
}

// ignorer answers by the base's .gitignore files and the person's own rules.
func (w *Worktree) baseIgnoreRules(base *baseline) *ignore.Matcher {
	return ignore.New(w.hostGit(), w.hostPath(""), base.Ignores, base.Excludes)
}
