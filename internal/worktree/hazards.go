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

// A Hazard is something that Reclaim moved out of the worktree, restored, or has
// to warn about.
type Hazard struct {
	Path    string
	Why     string // completes a sentence that starts with the path
	MovedTo string // empty if nothing was moved
	Fails   bool   // whether the lane fails for it
}

// A quarantiner finds the hazards in a worktree, and moves them to the quarantine
// directory. Nothing else may be writing to the worktree.
type quarantiner struct {
	w            *Worktree
	root         *os.Root
	base         *baseline
	baseRules    *ignore.Matcher
	plainDirs    map[string]bool
	hazards      []Hazard
	suspectNames []git.Entry // new names that git might refuse
	lastSlot     int         // the number of the last directory tried in the quarantine
}

// quarantineHazards moves every hazard out of the worktree. After an error it
// still returns those that it has moved. It also returns what findPlainDirs found.
func (w *Worktree) quarantineHazards(ctx context.Context, root *os.Root, base *baseline) (hazards []Hazard, plainDirs map[string]bool, err error) {
	q := &quarantiner{w: w, root: root, base: base, baseRules: w.baseIgnoreRules(base)}
	defer q.baseRules.Close()
	err = q.run(ctx)
	return q.hazards, q.plainDirs, err
}

func (q *quarantiner) run(ctx context.Context) (err error) {
	if err := q.checkMountPoint(ctx); err != nil {
		return err
	}
	if err := q.removeHuskyFiles(); err != nil {
		return err
	}
	// The hooks come before the walk, because a file that is restored there could
	// complete a git directory.
	if err := q.revertHooks(ctx); err != nil {
		return err
	}
	if q.plainDirs, err = findPlainDirs(ctx, q.root, q.base); err != nil {
		return err
	}
	if err := q.walk(ctx, "."); err != nil {
		return err
	}
	return q.quarantineRefusedNames(ctx)
}

// checkMountPoint checks that .git is still the empty directory that Lend made.
// From a nested user namespace, a lane can move the mount away and put its own
// .git there.
func (q *quarantiner) checkMountPoint(ctx context.Context) error {
	if !fileio.Exists(q.w.hostPath(mountRecord)) || q.isEmptyDir(".git") {
		return nil
	}
	if err := q.moveAndRestore(ctx, ".git", "was replaced or removed", true); err != nil {
		return err
	}
	return q.root.Mkdir(".git", 0o755)
}

func (q *quarantiner) isEmptyDir(name string) bool {
	if info, err := q.root.Lstat(name); err != nil || !info.IsDir() {
		return false
	}
	entries, err := fileio.ListDir(q.root, name)
	return err == nil && len(entries) == 0
}

// walk quarantines the hazards beneath dir. It enters ignored directories too,
// because the person's shell prompt runs git in whatever directory they enter.
func (q *quarantiner) walk(ctx context.Context, dir string) error {
	if err := context.Cause(ctx); err != nil || q.plainDirs[dir] {
		return err
	}
	entries, err := fileio.ListDir(q.root, dir)
	if err != nil {
		return fileio.ReadError(dir, err)
	}
	if isGitDir(entries) {
		if !q.base.isDir(dir) {
			return q.quarantineFrom(ctx, dir, dir, "is a git directory")
		}
		// The base has this directory, perhaps as a test fixture. So keep it, and
		// revert only the parts that git reads.
		for _, part := range []string{"HEAD", "commondir", "config", "config.worktree", "hooks", "objects", "refs"} {
			if err := q.revert(ctx, path.Join(dir, part), "is part of a git directory"); err != nil {
				return err
			}
		}
		if entries, err = fileio.ListDir(q.root, dir); err != nil {
			return fileio.ReadError(dir, err)
		}
	}
	for _, e := range entries {
		if err := q.visit(ctx, dir, e); err != nil {
			return err
		}
	}
	return nil
}

func (q *quarantiner) visit(ctx context.Context, dir string, e fileio.Entry) error {
	name := fileio.Join(dir, e.Name)
	switch {
	case name == ".git":
		return nil
	case isDotGit(e.Name):
		return q.quarantineFrom(ctx, dir, name, "is a nested repository")
	case e.IsDir() && fileio.TooDeep(name) && !q.base.isDir(name):
		return q.quarantineFrom(ctx, dir, name, fmt.Sprintf("lies deeper than %d levels or %d bytes", fileio.MaxDepth, fileio.MaxPathLen))
	case e.Type == fs.ModeCharDevice && fileio.IsWhiteout(q.root, name):
		// It records that the lane has deleted something that was installed. Git passes
		// over one, unless it stands in place of something tracked.
		if q.base.Files[name].tracked() || q.base.Dirs[name] {
			return q.root.Remove(name)
		}
		return nil
	case e.IsSpecial():
		ignored, err := q.baseRules.Ignores(ctx, dir, true)
		if err != nil || ignored && !q.base.Files[name].tracked() {
			return err
		}
		return q.moveOut(name, "is a FIFO, socket or device", false)
	}
	if err := q.noteSuspectName(ctx, name); err != nil || !e.IsDir() {
		return err
	}
	return q.walk(ctx, name)
}

// isGitDir reports whether git could take a directory with these entries for a git
// directory. It checks names and not types, since git follows symlinks for all of
// them.
func isGitDir(entries []fileio.Entry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fileio.Entry) bool { return e.Name == name })
	}
	return has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}

// quarantineFrom quarantines name, which was found in dir. The lane fails for it
// unless the base ignores dir, because package managers leave repositories in
// ignored directories.
func (q *quarantiner) quarantineFrom(ctx context.Context, dir, name, why string) error {
	ignored, err := q.baseRules.Ignores(ctx, dir, true)
	if err != nil {
		return err
	}
	return q.moveAndRestore(ctx, name, why, !ignored)
}

// isSuspectName reports whether some file system could read a name as .git or
// .gitmodules, such as "GIT~1" or ".git ".
func isSuspectName(name string) bool {
	return strings.Contains(strings.ToLower(name), ".git") || strings.Contains(name, "~")
}

// noteSuspectName notes a suspect name that is new.
func (q *quarantiner) noteSuspectName(ctx context.Context, name string) error {
	if !isSuspectName(path.Base(name)) {
		return nil
	}
	info, err := q.root.Lstat(name)
	if err != nil {
		return fileio.ReadError(name, err)
	}
	original := q.base.Files[name]
	mode := cmp.Or(git.ModeOf(info), git.ModeFile)
	if original.Mode == mode {
		return nil
	}
	ignored, err := q.baseRules.Ignores(ctx, name, info.IsDir())
	if !ignored || original.tracked() {
		q.suspectNames = append(q.suspectNames, git.Entry{Path: name, Mode: mode, OID: q.w.Base})
	}
	return err
}

// quarantineRefusedNames quarantines the suspect names that git refuses to put in
// an index.
func (q *quarantiner) quarantineRefusedNames(ctx context.Context) error {
	if len(q.suspectNames) == 0 || !fileio.Exists(q.w.Repo.CommonDir) {
		return nil
	}
	tmp, remove, err := q.w.tempDir()
	if err != nil {
		return err
	}
	defer remove()
	// Test only the last component of each name, in a numbered directory of its own,
	// so that the names do not affect each other.
	trials := slices.Clone(q.suspectNames)
	for i := range trials {
		trials[i].Path = fmt.Sprintf("%d/%s", i, path.Base(trials[i].Path))
	}
	g := q.w.hostGit().WithIndex(filepath.Join(tmp, "index"))
	if err := g.SetEntries(ctx, trials); err != nil {
		return err
	}
	accepted, err := g.List(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	for i, e := range q.suspectNames {
		if _, ok := slices.BinarySearch(accepted, trials[i].Path); ok {
			continue
		}
		if _, err := q.root.Lstat(e.Path); fileio.IsMissing(err) {
			continue // it was moved with its directory
		}
		if err := q.moveAndRestore(ctx, e.Path, "has a name that git refuses to record", true); err != nil {
			return err
		}
	}
	return nil
}
