package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A workReader returns how a lane's work differs from the base. It notes in kept
// which ignored files it included, and which files it left out.
type workReader func(ctx context.Context, w *Worktree, kept *Kept) ([]git.Delta, error)

// treeReader reads the work from a judged tree. If that tree does not exist, there
// is no work.
func treeReader(tree string) workReader {
	return func(ctx context.Context, w *Worktree, _ *Kept) ([]git.Delta, error) {
		deltas, _ := w.deltasTo(ctx, tree)
		return deltas, context.Cause(ctx)
	}
}

// filesReader reads the work from the worktree: the change, plus the small ignored
// files as additions. In a salvage it leaves out the files above maxSize bytes,
// and whatever else would make the change too large.
func filesReader(o KeepOptions, maxSize int64) workReader {
	return func(ctx context.Context, w *Worktree, kept *Kept) ([]git.Delta, error) {
		root, base, err := w.openWithBaseline()
		if err != nil {
			return nil, err
		}
		defer root.Close()
		if preSetup := w.loadPreSetupState(); preSetup != nil {
			return w.deltasTo(ctx, preSetup.Evidence.Tree) // everything newer was made by setup
		}
		scan := w.scan
		if o.Salvage {
			scan = w.scanUnlimited
		} else {
			maxSize = maxBytes
		}
		s, err := scan(ctx, root, base)
		if err != nil {
			return nil, err
		}
		changed, left := pickWithinLimits(base, s.changed, maxSize)
		kept.Omitted = collapseToDirs(left, maxLeftListed)
		ignored := s.pickIgnoredToKeep(ctx, root, base, o, kept)
		for _, f := range ignored {
			kept.Ignored = append(kept.Ignored, f.path)
		}
		slices.Sort(kept.Ignored)

		tree, err := w.treeOfFiles(ctx, root, slices.Concat(changed, ignored), s.deleted)
		if err != nil {
			return nil, err
		}
		return w.deltasTo(ctx, tree)
	}
}

// TreeOfWhatFits returns a tree with as much of a change that is too large as its limits allow.
func (w *Worktree) TreeOfWhatFits(ctx context.Context) (string, error) {
	root, base, err := w.openWithBaseline()
	if err != nil {
		return "", err
	}
	defer root.Close()
	s, err := w.scanUnlimited(ctx, root, base)
	if err != nil {
		return "", err
	}
	changed, _ := pickWithinLimits(base, s.changed, hugeFileSize)
	return w.treeOfFiles(ctx, root, changed, s.deleted)
}

// pickWithinLimits picks as many of the changed files as fit within the limits of
// a change, and lists the others in left. It prefers files that the base tracks,
// and then the smallest.
func pickWithinLimits(base *baseline, changed []scannedFile, maxSize int64) (fit []diskFile, left []string) {
	rank := func(f scannedFile) int {
		if base.Files[f.path].tracked() {
			return 0
		}
		return 1
	}
	byPriority := func(a, b scannedFile) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.size, b.size)) }
	var total int64
	for _, f := range slices.SortedStableFunc(slices.Values(changed), byPriority) {
		tooDeepToAdd := fileio.TooDeep(f.path) && !base.Files[f.path].tracked()
		if f.size > maxSize || total+f.size > maxBytes || len(fit) == maxPaths || tooDeepToAdd {
			left = append(left, f.path)
			continue
		}
		fit = append(fit, f.diskFile)
		total += f.size
	}
	return fit, left
}

// KeepAsPatch writes the work that Keep would salvage to a new patch file, for
// `git apply`. It makes no file if there is nothing to keep, and deletes nothing.
func (w *Worktree) KeepAsPatch(ctx context.Context, o KeepOptions, file string) (*Kept, error) {
	if !fileio.Exists(w.Repo.CommonDir) {
		return nil, w.repositoryGoneError()
	}
	o.Salvage = true
	return w.retryOnRepoDisk(ctx, func(from *Worktree) (*Kept, error) {
		kept := new(Kept)
		tree, lfsObjects, err := from.treeToKeep(ctx, filesReader(o, hugeFileSize), o, kept)
		if err != nil || tree == "" {
			return kept, err
		}
		// The patch holds only LFS pointers, so their content must go to the
		// repository.
		if err := from.copyLFSObjectsToRepo(lfsObjects); err != nil {
			return nil, err
		}
		kept.Patch = file
		return kept, from.writePatch(ctx, tree, file)
	})
}

func (w *Worktree) writePatch(ctx context.Context, tree, file string) error {
	f, err := os.OpenFile(file, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and was left as it is", file)
	}
	if err != nil {
		return err
	}
	err = w.Diff(ctx, tree, f, false)
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err != nil {
		_ = os.Remove(file) // a partial patch could be mistaken for a complete one
	}
	return err
}
