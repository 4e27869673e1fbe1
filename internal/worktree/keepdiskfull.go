package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// retryOnRepoDisk calls keep with w. If that fails, as it does when the lane's
// disk is full, it calls keep again with a mirror of w that writes only to the
// repository's disk.
func (w *Worktree) retryOnRepoDisk(ctx context.Context, keep func(from *Worktree) (*Kept, error)) (*Kept, error) {
	kept, firstErr := keep(w)
	if firstErr == nil || ctx.Err() != nil {
		return kept, firstErr
	}
	// If this process is killed, git gc removes the directory, because its name
	// starts with tmp_.
	dir, err := os.MkdirTemp(filepath.Join(w.Repo.CommonDir, "objects"), "tmp_laneward_")
	if err != nil {
		return nil, firstErr
	}
	defer os.RemoveAll(dir)
	mirror, err := w.mirrorAt(dir)
	if err != nil {
		return nil, firstErr
	}
	kept, err = keep(mirror)
	if err != nil {
		return nil, firstErr // the first error names the lane's real paths
	}
	return kept, nil
}

// mirrorAt makes dir a lane directory that reads w's worktree and objects, and
// stores new objects in itself.
func (w *Worktree) mirrorAt(dir string) (*Worktree, error) {
	mirror := *w
	mirror.Dir = dir
	alternates, err := os.ReadFile(w.alternatesFile())
	if err != nil {
		return nil, err
	}
	alternates = append(alternates, w.objectsDir()+"\n"...)
	if err := fileio.WriteFiles(mirror.objectsDir(), map[string][]byte{"info/alternates": alternates}); err != nil {
		return nil, err
	}
	if err := dirtree.Copy(w.hostPath(""), mirror.hostPath("")); err != nil {
		return nil, err
	}
	if err := os.Symlink(w.GitDir(), mirror.GitDir()); err != nil { // for Submodules
		return nil, err
	}
	return &mirror, os.Symlink(w.Path(), mirror.Path())
}

// EmptyGitDir frees the disk space of the generated git directory, in a lane that
// is about to be removed. It leaves the files that FromDir reads, and the submodules,
// whose objects Keep needs.
func (w *Worktree) EmptyGitDir() {
	entries, _ := os.ReadDir(w.GitDir()) // it may be gone
	for _, entry := range entries {
		if name := entry.Name(); name != "HEAD" && name != "packed-refs" && name != submodulesDir {
			_ = dirtree.RemoveAll(filepath.Join(w.GitDir(), name)) // Remove tries again
		}
	}
}

// DropWorktree deletes the worktree and nothing else, so that Keep takes the judged tree.
func (w *Worktree) DropWorktree() error {
	_ = os.Rename(w.Path(), w.trashDir()) // as in removeFiles
	if err := dirtree.RemoveAll(w.Path()); err != nil {
		return err
	}
	return dirtree.RemoveAll(w.trashDir())
}

// DeleteBulkyFiles frees disk space in a lane that is about to be removed. It deletes what
// a salvage would not keep: dependencies, caches, large ignored files and huge new
// files. It returns their names, except for the files that setup made.
func (w *Worktree) DeleteBulkyFiles(ctx context.Context) []string {
	return w.dropBulk(ctx, hugeFileSize)
}

// dropBulk is DeleteBulkyFiles, where a new file above maxSize bytes counts as huge. It
// skips what it cannot read or delete.
func (w *Worktree) dropBulk(ctx context.Context, maxSize int64) []string {
	root, base, err := w.openWithBaseline()
	if err != nil {
		return nil
	}
	defer root.Close()

	// First delete what can be recognized without git, because git needs some disk
	// space to match ignore rules.
	var large []string
	setup := w.loadSetupFiles()
	for stack := listChildren(root, "."); len(stack) > 0 && ctx.Err() == nil; {
		f := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		switch {
		case f.isDir():
			stack = append(stack, listChildren(root, f.path)...)
		case base.Files[f.path].tracked():
			// Keep it, or the change would show it as deleted.
		case setup.hasIgnored(f):
			_ = root.Remove(f.path)
		case f.size > maxSize:
			_ = root.Remove(f.path)
			large = append(large, f.path)
		}
	}
	return append(collapseToDirs(large, maxLeftListed), w.dropIgnoredBulk(ctx, root, base)...)
}

// dropIgnoredBulk deletes the ignored files that a tool made or that exceed the
// limits of Keep, and returns their names.
func (w *Worktree) dropIgnoredBulk(ctx context.Context, root *os.Root, base *baseline) []string {
	var s *scanResult
	_, err := w.retryOnRepoDisk(ctx, func(from *Worktree) (_ *Kept, err error) {
		s, err = from.scanUnlimited(ctx, root, base)
		return nil, err
	})
	if err != nil {
		return nil
	}
	ignored := s.unjudgedNames(ctx, root)
	others, toolDirs := withoutToolDirs(ignored)
	small, large := pickSmall(root, base, others)
	stays := make(map[string]bool, len(small))
	for _, f := range small {
		stays[f.path] = true
	}
	// Delete file by file, since a tool's directory may also hold files of the
	// change.
	for _, name := range ignored {
		// Keep each .gitignore, or the rest of its directory would count as part of
		// the change.
		if !stays[name] && path.Base(name) != ".gitignore" {
			_ = root.Remove(name)
		}
	}
	return append(toolDirs, collapseToDirs(large, maxLeftListed)...)
}
