package worktree

import (
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// withheldRecord is a directory. While no container has the worktree, it holds
// the untracked files that the person must not commit there, under their own paths.
//
// Nothing less would keep them out of a commit: the lane's .gitignore outranks
// every other ignore rule, and `git reset` drops a mark in the index. A file
// moves with one rename, so a kill leaves it whole in one place or the other.
const withheldRecord = "withheld"

func (w *Worktree) withheldDir() string { return w.host(withheldRecord) }

// isWithheld reports whether a file is missing from the worktree on purpose.
func (w *Worktree) isWithheld(name string) bool {
	return fileio.Exists(filepath.Join(w.withheldDir(), name))
}

// guardCommits keeps the exposure out of the commits that the person makes in
// the worktree, and returns what they should be told. After an error the
// worktree must stay closed to their git.
func (w *Worktree) guardCommits(ctx context.Context, root *os.Root, base *baseline) (notes []Hazard, err error) {
	found, err := w.exposure(ctx, root, base)
	if err != nil {
		return nil, err
	}
	if err := w.withhold(slices.Concat(found.unwanted, found.clashing)); err != nil {
		return nil, err
	}
	if len(found.clashing) > 0 {
		slices.Sort(found.clashing)
		why := "would overwrite what your checkout has there and ignores, so a commit in the worktree leaves it out"
		notes = append(notes, Hazard{Path: quote.List(found.clashing), Why: why, MovedTo: w.withheldDir()})
	}
	// A locked index must not strand the lane, and no placeholder depends on this.
	if err := w.markSkipped(ctx, found.rewritten); err != nil && len(found.rewritten) > 0 {
		why := fmt.Sprintf("was changed by setup and not judged, and a commit in the worktree would take it (%v); use laneward apply", err)
		notes = append(notes, Hazard{Path: quote.List(found.rewritten), Why: why})
	}
	return notes, nil
}

// withholdPlaceholders is guardCommits for a fresh checkout, which has nothing else to guard.
func (w *Worktree) withholdPlaceholders(ctx context.Context, base *baseline) error {
	root, err := w.open()
	if err != nil {
		return err
	}
	defer root.Close()
	e := w.newExposer(ctx, root, base)
	defer e.close()
	e.findPlaceholders(ctx)
	return w.withhold(e.unwanted)
}

// withhold moves files out of the worktree. No directory above them may be a symlink.
func (w *Worktree) withhold(names []string) error {
	if len(names) == 0 {
		return nil
	}
	for _, name := range names {
		to := filepath.Join(w.withheldDir(), name)
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		if err := os.Rename(filepath.Join(w.Path(), name), to); err != nil {
			return err
		}
	}
	// What repairs the worktree after a power cut does not look here.
	withheld, err := os.OpenRoot(w.withheldDir())
	if err != nil {
		return err
	}
	defer withheld.Close()
	return fileio.Flush(withheld, names)
}

// putBackWithheld returns the withheld files to a worktree that is closed to
// the person's git. Where the person has put something in a file's place, theirs stays.
func (w *Worktree) putBackWithheld(ctx context.Context, root *os.Root) error {
	withheld, err := os.OpenRoot(w.withheldDir())
	if fileio.Missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer withheld.Close()
	files, err := filesBeneath(withheld, ".")
	if err != nil {
		return err
	}
	var displaced []datedFile
	for _, f := range files {
		if !isVacant(root, f.path) {
			displaced = append(displaced, f)
			continue
		}
		if err := root.MkdirAll(path.Dir(f.path), 0o777); err != nil {
			return fileio.Unreadable(f.path, err)
		}
		if err := os.Rename(filepath.Join(w.withheldDir(), f.path), filepath.Join(w.Path(), f.path)); err != nil {
			return err
		}
	}
	if err := w.setDisplacedAside(ctx, withheld, displaced); err != nil {
		return err
	}
	return dirtree.RemoveAll(w.withheldDir())
}

// setDisplacedAside saves the withheld files that have lost their place, if they hold the agent's work.
func (w *Worktree) setDisplacedAside(ctx context.Context, withheld *os.Root, files []datedFile) error {
	if len(files) == 0 {
		return nil
	}
	base, err := w.baseline()
	if err != nil {
		return err
	}
	s := &scanner{base: base}
	s.setup = w.setupMade()
	c := &fileio.Cursor{Root: withheld}
	defer c.Close()
	aside := &sweeper{w: w}
	for _, f := range files {
		if same, _ := s.untouched(ctx, c, f); same {
			continue
		}
		if _, err := aside.moveAside(w.withheldDir(), f.path); err != nil {
			return err
		}
	}
	return nil
}

// addWithheld judges the withheld files as if they were in the worktree.
func (s *scanner) addWithheld(ctx context.Context) error {
	if s.withheldDir == "" {
		return nil
	}
	withheld, err := os.OpenRoot(s.withheldDir)
	if fileio.Missing(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer withheld.Close()
	files, err := filesBeneath(withheld, ".")
	if err != nil {
		return err
	}
	// A Reclaim beside this scan may have moved a file that the walk has seen.
	seen := make(map[string]bool, len(s.touched))
	for _, f := range s.touched {
		seen[f.path] = true
	}
	c := &fileio.Cursor{Root: withheld}
	defer c.Close()
	for _, f := range files {
		if seen[f.path] || s.setup.hasIgnored(f) || !isVacant(s.root, f.path) {
			continue
		}
		f.withheldIn = s.withheldDir
		if err := s.visitWithheld(ctx, c, f); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) visitWithheld(ctx context.Context, c *fileio.Cursor, f datedFile) error {
	ignored, err := s.ignores(ctx, f)
	if err != nil {
		return err
	}
	if ignored {
		if _, masked := s.base.Masked[f.path]; !masked {
			s.ignored = append(s.ignored, f)
		}
		return nil
	}
	switch same, err := s.untouched(ctx, c, f); {
	case same, fileio.Replaced(err):
		return nil
	case err != nil:
		return fileio.Unreadable(f.path, err)
	}
	return s.touch(f)
}

// openWithheld is open for a file that is withheld.
func (f diskFile) openWithheld(ctx context.Context) (content io.Reader, done func(), err error) {
	withheld, err := os.OpenRoot(f.withheldIn)
	if err != nil {
		return nil, nil, err
	}
	defer withheld.Close()
	f.withheldIn = ""
	return f.open(ctx, withheld)
}

// filesBeneath lists all but the directories. What vanishes meanwhile counts as absent.
func filesBeneath(root *os.Root, dir string) (files []datedFile, err error) {
	entries, err := fileio.ReadDir(root, dir)
	if err != nil && !fileio.Replaced(err) {
		return nil, fileio.Unreadable(dir, err)
	}
	for _, info := range entries {
		name := path.Join(dir, info.Name())
		if !info.IsDir() {
			files = append(files, datedFileAt(name, info))
			continue
		}
		inside, err := filesBeneath(root, name)
		if err != nil {
			return nil, err
		}
		files = append(files, inside...)
	}
	return files, nil
}

// isVacant reports whether nothing is at name, and nothing but directories above it.
func isVacant(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return fileio.Missing(err) && onlyDirectoriesAbove(root, name)
}
