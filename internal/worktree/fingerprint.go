package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"slices"
)

// Unchanged reports whether the worktree still matches the Evidence that has this
// fingerprint. It is cheaper than Evidence, because it makes no tree. It may
// return false although the tree would be the same.
func (w *Worktree) Unchanged(ctx context.Context, fingerprint string) bool {
	base, err := w.loadBaseline()
	if err != nil || fingerprint == "" {
		return false
	}
	root, err := w.openRoot()
	if err != nil {
		return false
	}
	defer root.Close()
	s, err := w.scan(ctx, root, base)
	return err == nil && s.fingerprint(ctx, root) == fingerprint
}

// fingerprint hashes everything that the tree is made from: the changed files and
// the deleted paths. It returns "" if a file cannot be read.
func (s *scanResult) fingerprint(ctx context.Context, root *os.Root) string {
	entries := slices.Clone(s.deleted)
	for _, f := range s.changed {
		sum, err := f.contentSum(ctx, root)
		if err != nil {
			return ""
		}
		entries = append(entries, fmt.Sprintf("%s\x00%s %x", f.path, f.mode, sum))
	}
	slices.Sort(entries)
	return fmt.Sprintf("%.16x", sha256.Sum256(fmt.Appendf(nil, "%q", entries)))
}

// contentSum hashes a link's target, or a file's content.
func (f diskFile) contentSum(ctx context.Context, root *os.Root) ([]byte, error) {
	content, done, err := f.open(ctx, root)
	if err != nil {
		return nil, err
	}
	defer done()
	sum := sha256.New()
	_, err = io.Copy(sum, content)
	return sum.Sum(nil), err
}
