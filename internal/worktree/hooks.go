package worktree

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// hookReason is the Hazard.Why of a reverted hook.
const hookReason = "is on the path of your git hooks (core.hooksPath)"

// revertHooks reverts every change to the files that the person's git would run as
// hooks in this worktree. It does not cover other files that one of the base's
// hooks goes on to run.
func (q *quarantiner) revertHooks(ctx context.Context) error {
	dir, err := q.w.hooksPath(ctx)
	if err != nil || dir == "" {
		return err
	}
	reverted := make(map[string]bool)
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		name, err := q.resolveHookPath(ctx, queue[0])
		if err != nil {
			return err
		}
		if name == "" || reverted[name] {
			continue
		}
		reverted[name] = true
		if err := q.revert(ctx, name, hookReason); err != nil {
			return err
		}
		// One of the base's hooks may be a symlink to a script elsewhere.
		for link, o := range q.base.Files {
			if o.Target != "" && fileio.Within(link, name) {
				queue = append(queue, link)
			}
		}
	}
	return nil
}

// hooksPath returns core.hooksPath as the person's git reads it in this worktree.
func (w *Worktree) hooksPath(ctx context.Context) (string, error) {
	if !fileio.Exists(w.Repo.CommonDir) {
		return "", nil
	}
	g := git.Client{GitDir: cmp.Or(w.adminDir(), w.Repo.CommonDir), Env: []string{"GIT_CONFIG_COUNT=0"}}
	return g.Text(ctx, "config", "--type=path", "--default=", "--get", "core.hooksPath")
}

// maxSymlinks is how many symlinks the kernel follows in one path.
const maxSymlinks = 40

// resolveHookPath follows target from the worktree's top, as the kernel would.
// Before it follows a symlink in the worktree, it reverts that link if it differs
// from the base. It returns the final path relative to the worktree, or "" if that
// is outside the worktree or there are too many links.
func (q *quarantiner) resolveHookPath(ctx context.Context, target string) (string, error) {
	work := fileio.RealPath(q.w.Path())
	current := work
	var remaining []string // the components that are still to be followed
	for range maxSymlinks + 1 {
		if filepath.IsAbs(target) {
			current = "/"
		}
		remaining = append(strings.Split(target, "/"), remaining...)
		target = ""
		for target == "" && len(remaining) > 0 {
			current = filepath.Join(current, remaining[0])
			remaining = remaining[1:]
			if name := pathInWorktree(work, current); name != "" {
				if err := q.revertIfRedirected(ctx, name); err != nil {
					return "", err
				}
			}
			target, _ = os.Readlink(current) // "" unless it is a symlink
		}
		if target == "" {
			return pathInWorktree(work, current), nil
		}
		current = filepath.Dir(current)
	}
	return "", nil
}

// pathInWorktree returns abs relative to work, or "" if it is outside work or in
// its .git.
func pathInWorktree(work, abs string) string {
	name, err := filepath.Rel(work, abs)
	if err != nil || !filepath.IsLocal(name) || fileio.Within(name, ".git") {
		return ""
	}
	return name
}

// revertIfRedirected reverts name if a path through it could lead somewhere else
// than it does in the base: name is or was a symlink, or a file has replaced a
// directory.
func (q *quarantiner) revertIfRedirected(ctx context.Context, name string) error {
	info, err := q.root.Lstat(name)
	if err != nil && !fileio.IsMissing(err) {
		return fileio.ReadError(name, err)
	}
	isLink := err == nil && git.ModeOf(info) == git.ModeLink
	replacesDir := err == nil && !info.IsDir() && q.base.Dirs[name]
	if isLink || replacesDir || q.base.Files[name].Target != "" {
		return q.revert(ctx, name, hookReason)
	}
	return nil
}
