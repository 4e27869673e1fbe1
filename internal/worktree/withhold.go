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

// withheldRecord is a directory. While no container has the worktree, it holds the
// untracked files that the person must not commit there, under their own paths.
//
// Moving the files away is the only reliable way to keep them out of a commit: the
// lane's .gitignore overrides every other ignore rule, and `git reset` clears a
// mark in the index. Each file moves with one rename, so a kill leaves it complete
// in one place or the other.
const withheldRecord = "withheld"

func (w *Worktree) withheldDir() string { return w.hostPath(withheldRecord) }

// isWithheld reports whether a file is missing from the worktree on purpose.
func (w *Worktree) isWithheld(name string) bool {
	return fileio.Exists(filepath.Join(w.withheldDir(), name))
}

// guardCommits keeps the commitRisks out of any commit that the person makes in
// the worktree, and returns the warnings for them. If it fails, the caller must
// not restore the .git file.
func (w *Worktree) guardCommits(ctx context.Context, root *os.Root, base *baseline, plainDirs map[string]bool) (notes []Hazard, err error) {
	found, err := w.findCommitRisks(ctx, root, base, plainDirs)
	if err != nil {
		return nil, err
	}
	if err := w.withhold(slices.Concat(found.unwanted, found.overwriting)); err != nil {
		return nil, err
	}
	if len(found.overwriting) > 0 {
		slices.Sort(found.overwriting)
		why := "would overwrite what your checkout has there and ignores, so a commit in the worktree leaves it out"
		notes = append(notes, Hazard{Path: quote.List(found.overwriting), Why: why, MovedTo: w.withheldDir()})
	}
	// Failing to mark the index is only a warning. A locked index must not leave the
	// lane stuck, and no masked file depends on these marks.
	if err := w.markSkipWorktree(ctx, found.rewritten); err != nil && len(found.rewritten) > 0 {
		why := fmt.Sprintf("was changed by setup and not judged, and a commit in the worktree would take it (%v); use laneward apply", err)
		notes = append(notes, Hazard{Path: quote.List(found.rewritten), Why: why})
	}
	return notes, nil
}

// withholdPlaceholders is guardCommits for a fresh checkout, where the masked
// files are the only risk.
func (w *Worktree) withholdPlaceholders(ctx context.Context, base *baseline) error {
	root, err := w.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	finder := w.newRiskFinder(ctx, root, base)
	defer finder.close()
	finder.findPlaceholders(ctx)
	return w.withhold(finder.unwanted)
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
	// Flush them, because Repair does not repair withheld files after a power cut.
	withheld, err := os.OpenRoot(w.withheldDir())
	if err != nil {
		return err
	}
	defer withheld.Close()
	return fileio.Flush(withheld, names)
}

// restoreWithheld moves the withheld files back into the worktree, which must be
// lent. If the person has put something at a file's path, that stays.
func (w *Worktree) restoreWithheld(ctx context.Context, root *os.Root) error {
	withheld, err := os.OpenRoot(w.withheldDir())
	if fileio.IsMissing(err) {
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
	var displaced []scannedFile
	for _, f := range files {
		if !isFreePath(root, f.path) {
			displaced = append(displaced, f)
			continue
		}
		if err := root.MkdirAll(path.Dir(f.path), 0o777); err != nil {
			return fileio.ReadError(f.path, err)
		}
		if err := os.Rename(filepath.Join(w.withheldDir(), f.path), filepath.Join(w.Path(), f.path)); err != nil {
			return err
		}
	}
	if err := w.quarantineDisplaced(ctx, withheld, displaced); err != nil {
		return err
	}
	return dirtree.RemoveAll(w.withheldDir())
}

// quarantineDisplaced handles the withheld files whose path is now taken. It moves
// those that the agent changed to the quarantine, so that no work is lost.
func (w *Worktree) quarantineDisplaced(ctx context.Context, withheld *os.Root, files []scannedFile) error {
	if len(files) == 0 {
		return nil
	}
	base, err := w.loadBaseline()
	if err != nil {
		return err
	}
	s := &scanner{base: base}
	s.setup = w.loadSetupFiles()
	c := &fileio.Cursor{Root: withheld}
	defer c.Close()
	q := &quarantiner{w: w}
	for _, f := range files {
		if same, _ := s.isUnchanged(ctx, c, f); same {
			continue
		}
		if _, err := q.moveToSlot(w.withheldDir(), f.path); err != nil {
			return err
		}
	}
	return nil
}

// addWithheld scans the withheld files as if they were in the worktree.
func (s *scanner) addWithheld(ctx context.Context) error {
	if s.withheldDir == "" {
		return nil
	}
	withheld, err := os.OpenRoot(s.withheldDir)
	if fileio.IsMissing(err) {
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
	// A concurrent Reclaim may have withheld a file that the walk has already seen.
	seen := make(map[string]bool, len(s.changed))
	for _, f := range s.changed {
		seen[f.path] = true
	}
	c := &fileio.Cursor{Root: withheld}
	defer c.Close()
	for _, f := range files {
		if seen[f.path] || s.setup.hasIgnored(f) || !isFreePath(s.root, f.path) {
			continue
		}
		f.withheldIn = s.withheldDir
		if err := s.visitWithheld(ctx, c, f); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) visitWithheld(ctx context.Context, c *fileio.Cursor, f scannedFile) error {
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
	switch same, err := s.isUnchanged(ctx, c, f); {
	case same, fileio.IsReplaced(err):
		return nil
	case err != nil:
		return fileio.ReadError(f.path, err)
	}
	return s.addChanged(f)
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

// filesBeneath lists everything beneath dir except directories. An entry that
// vanishes during the walk counts as absent.
func filesBeneath(root *os.Root, dir string) (files []scannedFile, err error) {
	entries, err := fileio.ReadDir(root, dir)
	if err != nil && !fileio.IsReplaced(err) {
		return nil, fileio.ReadError(dir, err)
	}
	for _, info := range entries {
		name := path.Join(dir, info.Name())
		if !info.IsDir() {
			files = append(files, newScannedFile(name, info))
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

// isFreePath reports whether nothing exists at name, and everything that exists
// above it is a directory.
func isFreePath(root *os.Root, name string) bool {
	_, err := root.Lstat(name)
	return fileio.IsMissing(err) && onlyDirectoriesAbove(root, name)
}
