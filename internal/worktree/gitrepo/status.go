package gitrepo

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// Status describes the uncommitted state of the checkout.
type Status struct {
	// Dirty says that tracked files have uncommitted changes.
	Dirty bool
	// Untracked lists the files whose names matched among those that are untracked, ignored,
	// or staged and in no commit yet. Each is a regular file or a symlink to one.
	Untracked []string
}

// Status reports whether the checkout is dirty, and finds the untracked files
// whose base name matches. It enters neither ignored directories nor nested
// repositories.
func (r *Repo) Status(ctx context.Context, match func(base string) bool) (s Status, err error) {
	records, err := r.StatusRecords(ctx)
	for _, record := range records {
		state, name := record[:2], record[3:]
		isTracked := state != "??" && state != "!!"
		isNew := !isTracked || strings.Contains(state, "A")
		s.Dirty = s.Dirty || isTracked
		if !isNew || !match(path.Base(name)) {
			continue
		}
		if info, err := os.Stat(filepath.Join(r.Root, name)); err == nil && info.Mode().IsRegular() {
			s.Untracked = append(s.Untracked, name)
		}
	}
	slices.Sort(s.Untracked)
	return s, err
}

// StatusRecords returns the records of `git status --porcelain`, with untracked and ignored files.
func (r *Repo) StatusRecords(ctx context.Context) ([]string, error) {
	config, err := r.CheckoutGit().Config(ctx)
	if err != nil {
		return nil, err
	}
	return r.WithoutFilters(config).List(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty", "--untracked-files=all", "--ignored=matching")
}

// WithoutFilters is CheckoutGit with every filter of config switched off except LFS,
// because after an Apply a filter's script may be one that a lane wrote.
func (r *Repo) WithoutFilters(config map[string]string) git.Client {
	g := r.CheckoutGit()
	for key := range config {
		if strings.HasPrefix(key, "filter.") && (!strings.HasPrefix(key, "filter.lfs.") || !git.UsesLFS(config)) {
			g = g.WithConfig(key, "")
		}
	}
	return g
}

// IsTracked reports whether the checkout's index holds a file.
func (r *Repo) IsTracked(ctx context.Context, name string) (bool, error) {
	found, err := r.CheckoutGit().List(ctx, "ls-files", "-z", "--", ":(literal)"+name)
	return len(found) > 0, err
}

// Unignored lists the files beneath a directory of the checkout, tracked or not,
// that git does not ignore. The paths are relative to that directory.
func (r *Repo) Unignored(ctx context.Context, dir string) ([]string, error) {
	g := r.CheckoutGit()
	g.Dir = dir
	names, err := g.List(ctx, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	slices.Sort(names)
	return slices.Compact(names), err
}

// UncommittedPaths lists the paths at which the checkout differs from its HEAD, sorted. It includes untracked files that git does not ignore.
func (r *Repo) UncommittedPaths(ctx context.Context) (paths []string, err error) {
	records, err := r.StatusRecords(ctx)
	for _, record := range records {
		if state, name := record[:2], record[3:]; state != "!!" {
			paths = append(paths, strings.TrimSuffix(name, "/"))
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}
