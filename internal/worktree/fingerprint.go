package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Unchanged reports whether the worktree is as it was for the Evidence that has
// this fingerprint, without the cost of making a tree. If it says no, the tree
// may be the same after all.
func (w *Worktree) Unchanged(ctx context.Context, fingerprint string) bool {
	base, err := w.baseline()
	if err != nil || fingerprint == "" {
		return false
	}
	root, err := w.open()
	if err != nil {
		return false
	}
	defer root.Close()
	s, err := w.scan(ctx, root, base)
	return err == nil && s.fingerprint(ctx, root) == fingerprint
}

// fingerprint sums up all that a tree is made from. It is "" if a file cannot be read.
func (s *survey) fingerprint(ctx context.Context, root *os.Root) string {
	entries := slices.Clone(s.deleted)
	for _, f := range s.touched {
		content := sha256.New()
		if err := f.writeTo(ctx, root, content); err != nil {
			return ""
		}
		entries = append(entries, fmt.Sprintf("%s\x00%s %x", f.path, f.mode, content.Sum(nil)))
	}
	slices.Sort(entries)
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", entries)))
}

// writeTo writes a link's target, or no more of a file than was counted against the limit.
func (f found) writeTo(ctx context.Context, root *os.Root, out io.Writer) error {
	if f.mode == git.ModeLink {
		target, err := root.Readlink(f.path)
		if err == nil {
			_, err = io.WriteString(out, target)
		}
		return err
	}
	file, err := fileio.OpenRegular(root, f.path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(out, io.LimitReader(fileio.Interruptible(ctx, file), f.size))
	return err
}
