package gitrepo

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

// IgnoredAt lists the checkout's ignored files at or beneath a path, which may have wildcards.
func (r *Repo) IgnoredAt(ctx context.Context, glob string) ([]string, error) {
	names, err := r.CheckoutGit().List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard",
		"--", ":(glob)"+glob, ":(glob)"+glob+"/**")
	return withoutUnasked(names, glob), err
}

// IgnoredMatching lists the checkout's ignored files that match patterns, which are
// written like the lines of a .gitignore.
func (r *Repo) IgnoredMatching(ctx context.Context, patterns []string) ([]string, error) {
	args := []string{"ls-files", "-z", "--others", "--ignored"}
	for _, pattern := range patterns {
		args = append(args, "--exclude="+pattern)
	}
	names, err := r.CheckoutGit().List(ctx, args...)
	if err != nil {
		return nil, err
	}
	names = withoutUnasked(names, strings.Join(patterns, "\n"))
	for i, name := range names {
		names[i] = "./" + name // otherwise a leading colon would be pathspec magic
	}
	ignored, err := r.CheckoutGit().WithStdinRecords(names).List(ctx, "check-ignore", "-z", "--stdin")
	if failure, ok := errors.AsType[*git.Error](err); ok && failure.ExitCode() == 1 {
		return nil, nil // none is ignored
	}
	for i, name := range ignored {
		ignored[i] = strings.TrimPrefix(name, "./")
	}
	return ignored, err
}

// withoutUnasked removes nested repositories from names, and the files in a directory
// such as node_modules, unless the patterns name that directory.
func withoutUnasked(names []string, patterns string) []string {
	isUnasked := func(dir string) bool {
		return slices.Contains(ignore.ToolDirNames, dir) && !strings.Contains(patterns, dir)
	}
	return slices.DeleteFunc(names, func(name string) bool {
		return strings.HasSuffix(name, "/") || slices.ContainsFunc(strings.Split(name, "/"), isUnasked)
	})
}

// FirstLink returns the symbolic link that the checkout has at name or above it, or "".
func (r *Repo) FirstLink(name string) string {
	for _, step := range append(slices.Collect(fileio.Parents(name)), name) {
		if _, err := os.Readlink(r.Root + "/" + step); err == nil {
			return step
		}
	}
	return ""
}
