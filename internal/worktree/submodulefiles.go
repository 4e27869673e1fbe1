package worktree

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/quote"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// checkOutSubmodules fills the submodules of dir, a fresh checkout of the base, and
// writes their indexes in gitDir.
func (w *Worktree) checkOutSubmodules(ctx context.Context, base *baseline, dir *os.Root, gitDir string) error {
	for _, pin := range base.Submodules {
		// A malformed tree can have a symlink and a submodule under one name.
		if !fileio.IsDir(dir, pin.Path) {
			return fmt.Errorf("the submodule %s is not a directory", quote.Name(pin.Path))
		}
		subGitDir := filepath.Join(gitDir, base.Submodules.GitDir(pin.Path))
		g := w.hostGit().WithWorkTree(filepath.Join(dir.Name(), pin.Path)).WithIndex(filepath.Join(subGitDir, "index"))
		if err := g.Run(ctx, "read-tree", "--reset", "-u", "--no-sparse-checkout", pin.Commit); err != nil {
			return err
		}
	}
	return nil
}

// writeSubmoduleExcludes does for each submodule what writeExclude does for the repository.
func (w *Worktree) writeSubmoduleExcludes(base *baseline) error {
	for _, pin := range base.Submodules {
		patterns := slices.Clone(base.Excludes)
		for _, name := range base.untrackedMaskedIn(pin) {
			patterns = append(patterns, "/"+ignorePatternEscaper.Replace(name)+"\n"...)
		}
		if err := os.WriteFile(filepath.Join(w.GitDir(), base.Submodules.GitDir(pin.Path), "info", "exclude"), patterns, 0o644); err != nil {
			return err
		}
	}
	return nil
}

// untrackedMaskedIn lists the untracked masked files of one submodule, with paths that start there.
func (b *baseline) untrackedMaskedIn(pin submodule.Pin) (names []string) {
	for name := range b.Masked {
		if holder, _ := b.Submodules.Holding(name); holder == pin && !b.Files[name].tracked() {
			names = append(names, strings.TrimPrefix(name, pin.Path+"/"))
		}
	}
	return names
}

// addSubmodules records the submodules that the lane has. Their files are in the
// baseline like any others.
func (b *baseline) addSubmodules(pins submodule.Pins) {
	b.Submodules = pins
	for _, pin := range pins {
		for dir := range fileio.Parents(pin.Path + "/") { // even if it holds no file
			b.Dirs[dir] = true
		}
	}
}

// inSubmodule reports whether name lies in a submodule that the lane has.
func (b *baseline) inSubmodule(name string) bool {
	_, inside := b.Submodules.Holding(name)
	return inside
}

// isSubmoduleGitFile reports whether name is where writeSubmoduleGitFiles puts a file.
func (b *baseline) isSubmoduleGitFile(name string) bool {
	dir, ok := strings.CutSuffix(name, "/.git")
	return ok && slices.Contains(b.Submodules.Paths(), dir)
}

// submoduleGitFile returns the content of a submodule's .git file. It leads to the
// submodule's git directory only in a container, where that is mounted.
func submoduleGitFile(pins submodule.Pins, pin submodule.Pin) string {
	toTop := strings.Repeat("../", strings.Count(pin.Path, "/")+1)
	return "gitdir: " + toTop + ".git/" + pins.GitDir(pin.Path) + "\n"
}

// writeSubmoduleGitFiles makes each submodule of root a repository, for a container. It
// skips one that the lane has deleted or replaced.
func writeSubmoduleGitFiles(root *os.Root, pins submodule.Pins) error {
	for _, pin := range pins {
		name := pin.Path + "/.git"
		if !fileio.IsDir(root, pin.Path) || !isFreePath(root, name) {
			continue
		}
		if err := root.WriteFile(name, []byte(submoduleGitFile(pins, pin)), 0o644); err != nil {
			return fileio.ReadError(name, err)
		}
	}
	return nil
}

// removeSubmoduleGitFiles undoes writeSubmoduleGitFiles, so that the person's git takes
// the submodules for ones that are not initialised, and never enters them. It leaves
// anything else of that name for the quarantine.
func removeSubmoduleGitFiles(root *os.Root, pins submodule.Pins) error {
	for _, pin := range pins {
		name, written := pin.Path+"/.git", submoduleGitFile(pins, pin)
		if info, err := fileio.LstatNoSymlinks(root, name); err != nil || !info.Mode().IsRegular() {
			continue
		}
		f, err := fileio.OpenRegular(root, name)
		if err != nil {
			return fileio.ReadError(name, err)
		}
		content, err := io.ReadAll(io.LimitReader(f, int64(len(written))+1))
		f.Close()
		// A kill or a power cut can leave the file blank.
		if err == nil && (string(content) == written || strings.Trim(string(content), "\x00") == "") {
			err = root.Remove(name)
		}
		if err != nil {
			return fileio.ReadError(name, err)
		}
	}
	return nil
}
