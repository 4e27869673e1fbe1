package runner

import (
	"path/filepath"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree/git"
)

// vetOwned refuses or warns of an --own that is not what the person meant, before an attempt is spent on it.
func (h *hold) vetOwned(l *lane.Lane, req Request, base []git.Entry) error {
	files := make([]string, len(base))
	for i, entry := range base {
		files[i] = entry.Path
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
