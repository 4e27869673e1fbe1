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

const hookReason = "is on the path of your git hooks (core.hooksPath)"

// hooks reverts every difference from the base in what the person's git would
// run as a hook in this worktree. It does not cover the files that a hook of
// the base's goes on to run.
func (s *quarantiner) revertHooks(ctx context.Context) error {
	dir, err := s.w.hooksPath(ctx)
	if err != nil || dir == "" {
		return err
	}
	guarded := make(map[string]bool)
	for queue := []string{dir}; len(queue) > 0; queue = queue[1:] {
		name, err := s.resolveHookPath(ctx, queue[0])
		if err != nil {
			return err
		}
		if name == "" || guarded[name] {
			continue
		}
		guarded[name] = true
		if err := s.revert(ctx, name, hookReason); err != nil {
			return err
		}
		// A hook of the base's may be a symlink to a script elsewhere.
		for link, o := range s.base.Files {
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

// maxLinks is how many symlinks the kernel follows in one path.
const maxSymlinks = 40

// resolve follows a path from the worktree as the kernel would, but first
// reverts each symlink on the way that is not the base's. It returns where in
// the worktree the path ends, or "" if it ends elsewhere or nowhere.
func (s *quarantiner) resolveHookPath(ctx context.Context, target string) (string, error) {
	work := fileio.RealPath(s.w.Path())
	inside := func(at string) string {
		if name, err := filepath.Rel(work, at); err == nil && filepath.IsLocal(name) && !fileio.Within(name, ".git") {
			return name
		}
		return ""
	}
	at, rest := work, []string(nil)
	for range maxSymlinks + 1 {
		if filepath.IsAbs(target) {
			at = "/"
		}
		rest, target = append(strings.Split(target, "/"), rest...), ""
		for target == "" && len(rest) > 0 {
			at, rest = filepath.Join(at, rest[0]), rest[1:]
			if name := inside(at); name != "" {
				if err := s.revertIfRedirected(ctx, name); err != nil {
					return "", err
				}
			}
			target, _ = os.Readlink(at)
		}
		if target == "" {
			return inside(at), nil
		}
		at = filepath.Dir(at)
	}
	return "", nil
}

// revertDetour reverts name if a path through it leads elsewhere than in the base.
func (s *quarantiner) revertIfRedirected(ctx context.Context, name string) error {
	info, err := s.root.Lstat(name)
	if err != nil && !fileio.IsMissing(err) {
		return fileio.ReadError(name, err)
	}
	isLink := err == nil && git.ModeOf(info) == git.ModeLink
	blocks := err == nil && !info.IsDir() && s.base.Dirs[name]
	if isLink || blocks || s.base.Files[name].Target != "" {
		return s.revert(ctx, name, hookReason)
	}
	return nil
}
