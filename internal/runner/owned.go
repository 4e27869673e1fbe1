package runner

import (
	"context"
	"path/filepath"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree/git"
)

// vetOwned refuses or warns of an --own that is not what the person meant, before an attempt is spent on it.
func (h *hold) vetOwned(l *lane.Lane, req Request, base []git.Entry) error {
	var files []string
	for _, entry := range base {
		files = append(files, entry.Path)
	}
	if l.Verdict != nil {
		files = append(files, l.Verdict.Changed...) // a file that the lane has added is no slip
	}
	for _, typed := range req.Spec.Owned {
		entry, err := lane.ParseTyped(l.Checkout, typed)
		if err != nil {
			return err
		}
		typedIn := "."
		if !filepath.IsAbs(typed) {
			typedIn = subdirectory(l.Checkout, req.Dir)
		}
		doubt, err := lane.Doubt(entry, typedIn, files)
		if err != nil {
			return err
		}
		if doubt != "" {
			h.warn("%s", doubt)
		}
	}
	return nil
}

// vetMoreOwned is vetOwned for a lane that exists.
func (h *hold) vetMoreOwned(ctx context.Context, req Request) error {
	if len(req.Spec.Owned) == 0 {
		return nil
	}
	base, err := h.tree.Repo.Files(ctx, h.lane.Base)
	if err != nil {
		return err
	}
	return h.vetOwned(h.lane, req, base)
}

// subdirectory returns where dir is in the checkout, or "." if it is not in it.
func subdirectory(checkout, dir string) string {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		dir, err = filepath.Rel(checkout, dir)
	}
	if err != nil || !filepath.IsLocal(dir) {
		return "."
	}
	return dir
}
