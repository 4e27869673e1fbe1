package worktree

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// IgnoredAt lists the checkout's ignored files at or beneath a path, which may have wildcards.
func (r *Repo) IgnoredAt(ctx context.Context, glob string) ([]string, error) {
	names, err := r.checkoutGit().List(ctx, "ls-files", "-z", "--others", "--ignored", "--exclude-standard",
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
	names, err := r.checkoutGit().List(ctx, args...)
	if err != nil {
		return nil, err
	}
	names = withoutUnasked(names, strings.Join(patterns, "\n"))
	for i, name := range names {
		names[i] = "./" + name // otherwise a leading colon would be pathspec magic
	}
	ignored, err := r.checkoutGit().WithStdinRecords(names).List(ctx, "check-ignore", "-z", "--stdin")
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
	isUnasked := func(dir string) bool { return slices.Contains(toolDirNames, dir) && !strings.Contains(patterns, dir) }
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

// ReadCopy reads a regular file of the checkout for a lane, and at most limit bytes of
// it. No link can lead it out of the checkout.
func (r *Repo) ReadCopy(name string, limit int) (GivenFile, error) {
	checkout, err := os.OpenRoot(r.Root)
	if err != nil {
		return GivenFile{}, err
	}
	defer checkout.Close()
	file, err := fileio.OpenRegular(checkout, name)
	if err != nil {
		return GivenFile{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return GivenFile{}, err
	}
	data, err := io.ReadAll(io.LimitReader(file, int64(limit)))
	return GivenFile{Data: data, Copied: true, Executable: git.ModeOf(info) == git.ModeExec}, err
}
