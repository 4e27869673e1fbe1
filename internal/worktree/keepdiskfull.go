package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// withRoom calls keep for w. If that fails, as it does on a full disk, it calls
// keep again for a stand-in that writes only to the repository's disk.
func (w *Worktree) retryOnRepoDisk(ctx context.Context, keep func(from *Worktree) (*Kept, error)) (*Kept, error) {
	kept, firstErr := keep(w)
	if firstErr == nil || ctx.Err() != nil {
		return kept, firstErr
	}
	// After a kill, git gc removes what is left here under tmp_.
	dir, err := os.MkdirTemp(filepath.Join(w.Repo.CommonDir, "objects"), "tmp_laneward_")
	if err != nil {
		return nil, firstErr
	}
	defer os.RemoveAll(dir)
	standIn, err := w.mirrorAt(dir)
	if err != nil {
		return nil, firstErr
	}
	kept, err = keep(standIn)
	if err != nil {
		return nil, firstErr // which names the lane's own paths
	}
	return kept, nil
}

// standInAt makes dir a lane's directory that reads w's worktree and objects.
func (w *Worktree) mirrorAt(dir string) (*Worktree, error) {
	standIn := *w
	standIn.Dir = dir
	alternates, err := os.ReadFile(filepath.Join(w.objectsDir(), "info", "alternates"))
	if err != nil {
		return nil, err
	}
	alternates = append(alternates, w.objectsDir()+"\n"...)
	if err := fileio.WriteFiles(standIn.objectsDir(), map[string][]byte{"info/alternates": alternates}); err != nil {
		return nil, err
	}
	if err := dirtree.Copy(w.hostPath(""), standIn.hostPath("")); err != nil {
		return nil, err
	}
	return &standIn, os.Symlink(w.Path(), standIn.Path())
}

// EmptyGitDir frees the room that the generated git directory takes, in a lane
// that is about to be removed. It leaves what FromDir reads.
func (w *Worktree) EmptyGitDir() {
	entries, _ := os.ReadDir(w.GitDir()) // it may be gone
	for _, entry := range entries {
		if name := entry.Name(); name != "HEAD" && name != "packed-refs" {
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

// DropBulk deletes from a lane that is about to be removed what a salvage would
// not keep: dependencies, caches, large ignored files and huge new ones. It names
// them, but for those that setup made.
func (w *Worktree) DropBulk(ctx context.Context) []string { return w.dropBulk(ctx, hugeFileSize) }

// dropBulk takes a new file above largest bytes for a huge one. What it cannot read or delete stays.
func (w *Worktree) dropBulk(ctx context.Context, largest int64) []string {
	root, base, err := w.openWithBaseline()
	if err != nil {
		return nil
	}
	defer root.Close()

	// First what can be told without git, which needs some room to match ignore rules.
	var large []string
	setup := w.loadSetupFiles()
	for stack := listChildren(root, "."); len(stack) > 0 && ctx.Err() == nil; {
		f := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		switch {
		case f.isDir():
			stack = append(stack, listChildren(root, f.path)...)
		case base.Files[f.path].tracked():
			// Without it, the lane would seem to have deleted it.
		case setup.hasIgnored(f):
			_ = root.Remove(f.path)
		case f.size > largest:
			_ = root.Remove(f.path)
			large = append(large, f.path)
		}
	}
	return append(collapseToDirs(large, maxLeftListed), w.dropIgnoredBulk(ctx, root, base)...)
}

// dropIgnoredBulk deletes and names the ignored files that are too large or too many to keep, or that a tool made.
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
	// File by file, since a tool's directory may also hold files of the change.
	for _, name := range ignored {
		// Without its .gitignore, what is left of a directory would count as part of the change.
		if !stays[name] && path.Base(name) != ".gitignore" {
			_ = root.Remove(name)
		}
	}
	return append(toolDirs, collapseToDirs(large, maxLeftListed)...)
}
