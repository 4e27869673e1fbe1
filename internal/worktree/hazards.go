package worktree

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

// Hazard is something that Reclaim took out of the worktree, put back, or must warn of.
type Hazard struct {
	Path    string
	Why     string // completes a sentence that starts with the path
	MovedTo string // empty if nothing was moved
	Fails   bool   // whether the lane fails for it
}

// sweeper clears a worktree that nothing else is writing to.
type quarantiner struct {
	w            *Worktree
	root         *os.Root
	base         *baseline
	baseRules    *ignore.Matcher
	hazards      []Hazard
	suspectNames []git.Entry // new names that git might refuse
	lastSlot     int         // the last numbered directory tried in aside
}

func (w *Worktree) quarantineHazards(ctx context.Context, root *os.Root, base *baseline) (_ []Hazard, err error) {
	s := &quarantiner{w: w, root: root, base: base, baseRules: w.baseIgnoreRules(base)}
	defer s.baseRules.Close()

	// The hooks go first: what is put back there could complete a git directory.
	walk := func(ctx context.Context) error { return s.walk(ctx, ".") }
	for _, step := range []func(context.Context) error{s.checkMountPoint, s.revertHooks, walk, s.quarantineRefusedNames} {
		if err = step(ctx); err != nil {
			break
		}
	}
	return s.hazards, err
}

// mountPoint checks that .git is as Lend left it. From a nested user
// namespace, a lane can move a mount aside and put its own there.
func (s *quarantiner) checkMountPoint(ctx context.Context) error {
	if !fileio.Exists(s.w.hostPath(mountRecord)) || s.isEmptyDir(".git") {
		return nil
	}
	if err := s.moveAndRestore(ctx, ".git", "was replaced or removed", true); err != nil {
		return err
	}
	return s.root.Mkdir(".git", 0o755)
}

func (s *quarantiner) isEmptyDir(name string) bool {
	if info, err := s.root.Lstat(name); err != nil || !info.IsDir() {
		return false
	}
	entries, err := fileio.ListDir(s.root, name)
	return err == nil && len(entries) == 0
}

// walk enters ignored directories too: the person's shell prompt runs git
// wherever they go.
func (s *quarantiner) walk(ctx context.Context, dir string) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	entries, err := fileio.ListDir(s.root, dir)
	if err != nil {
		return fileio.ReadError(dir, err)
	}
	if isGitDir(entries) {
		if !s.base.isDir(dir) {
			return s.quarantineFrom(ctx, dir, dir, "is a git directory")
		}
		// The base's own files stay; it may keep such a directory for its tests.
		for _, part := range []string{"HEAD", "commondir", "config", "config.worktree", "hooks", "objects", "refs"} {
			if err := s.revert(ctx, path.Join(dir, part), "is part of a git directory"); err != nil {
				return err
			}
		}
		if entries, err = fileio.ListDir(s.root, dir); err != nil {
			return fileio.ReadError(dir, err)
		}
	}
	for _, e := range entries {
		if err := s.visit(ctx, dir, e); err != nil {
			return err
		}
	}
	return nil
}

func (s *quarantiner) visit(ctx context.Context, dir string, e fs.DirEntry) error {
	name := path.Join(dir, e.Name())
	switch {
	case name == ".git":
		return nil
	case isDotGit(e.Name()):
		return s.quarantineFrom(ctx, dir, name, "is a nested repository")
	case e.IsDir() && tooDeep(name) && !s.base.isDir(name):
		return s.quarantineFrom(ctx, dir, name, fmt.Sprintf("lies deeper than %d levels or %d bytes", maxDepth, maxPathLen))
	case e.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		if ignored, err := s.baseRules.Ignores(ctx, dir, true); err != nil || ignored && !s.base.Files[name].tracked() {
			return err
		}
		return s.moveOut(name, "is a FIFO, socket or device", false)
	}
	if err := s.noteSuspectName(ctx, name); err != nil || !e.IsDir() {
		return err
	}
	return s.walk(ctx, name)
}

// isGitDir goes by names alone, since git follows symlinks for all of them.
func isGitDir(entries []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	return has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}

// evictFrom evicts name, and fails the lane unless the base ignores dir:
// package managers leave repositories in such places.
func (s *quarantiner) quarantineFrom(ctx context.Context, dir, name, why string) error {
	ignored, err := s.baseRules.Ignores(ctx, dir, true)
	if err != nil {
		return err
	}
	return s.moveAndRestore(ctx, name, why, !ignored)
}

// suspect notes a new name that some file system could read as .git or
// .gitmodules, such as "GIT~1" or ".git ".
func (s *quarantiner) noteSuspectName(ctx context.Context, name string) error {
	if lower := strings.ToLower(path.Base(name)); !strings.Contains(lower, ".git") && !strings.Contains(lower, "~") {
		return nil
	}
	info, err := s.root.Lstat(name)
	if err != nil {
		return fileio.ReadError(name, err)
	}
	o, mode := s.base.Files[name], cmp.Or(git.ModeOf(info), git.ModeFile)
	if o.Mode == mode {
		return nil
	}
	ignored, err := s.baseRules.Ignores(ctx, name, info.IsDir())
	if !ignored || o.tracked() {
		s.suspectNames = append(s.suspectNames, git.Entry{Path: name, Mode: mode, OID: s.w.Base})
	}
	return err
}

// refusedNames evicts the suspects that git will not put in an index.
func (s *quarantiner) quarantineRefusedNames(ctx context.Context) error {
	if len(s.suspectNames) == 0 || !fileio.Exists(s.w.Repo.CommonDir) {
		return nil
	}
	tmp, remove, err := s.w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	// Each is tried under a number of its own, by its last component alone.
	trials := slices.Clone(s.suspectNames)
	for i := range trials {
		trials[i].Path = fmt.Sprintf("%d/%s", i, path.Base(trials[i].Path))
	}
	g := s.w.hostGit().WithIndex(filepath.Join(tmp, "index"))
	if err := g.SetEntries(ctx, trials); err != nil {
		return err
	}
	accepted, err := g.List(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	for i, e := range s.suspectNames {
		if _, ok := slices.BinarySearch(accepted, trials[i].Path); ok {
			continue
		}
		if _, err := s.root.Lstat(e.Path); fileio.IsMissing(err) {
			continue // it went with its directory
		}
		if err := s.moveAndRestore(ctx, e.Path, "has a name that git refuses to record", true); err != nil {
			return err
		}
	}
	return nil
}
