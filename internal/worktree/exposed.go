package worktree

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// exposure is what the person's `git add -A` in the worktree would take, and should not.
type exposure struct {
	// unwanted are placeholders, and files of setup's that no verdict covers.
	unwanted []string
	// clashing are new files that a merge would put in place of an ignored
	// file of the person's. Git overwrites those without a word.
	clashing []string
}

// exposer finds the exposure of a worktree that nothing else is writing to.
type exposer struct {
	exposure
	repo   *Repo
	root   *os.Root
	cursor *fileio.Cursor
	base   *baseline
	setup  setupMade
	ignore *laneIgnorer
	// inTheWay maps a new file to what the checkout has at its path, or in place of a directory above.
	inTheWay map[string]string
}

// exposure returns what it has found even with an error, and always the placeholders.
func (w *Worktree) exposure(ctx context.Context, root *os.Root, base *baseline) (exposure, error) {
	e := &exposer{
		repo: w.Repo, root: root, cursor: &fileio.Cursor{Root: root}, base: base, setup: w.setupMade(),
		ignore: w.laneIgnorer(ctx, root, base), inTheWay: map[string]string{},
	}
	defer e.cursor.Close()
	defer e.ignore.close()
	e.unwanted = exposedPlaceholders(base, e.ignore)
	e.findTracked(ctx)
	if err := e.walk(ctx, ".", ""); err != nil {
		return e.exposure, err
	}
	err := e.findClashes(ctx)
	return e.exposure, err
}

// exposedPlaceholders lists the untracked masked files that git is not known
// to ignore. The index has marked the tracked ones since the checkout.
func exposedPlaceholders(base *baseline, ignore *laneIgnorer) (names []string) {
	for name := range base.Masked {
		info, err := fileio.LstatDirect(ignore.root, name)
		if base.Files[name].tracked() || err != nil || info.IsDir() {
			continue
		}
		if ignored, _ := ignore.ignores(name, false); !ignored {
			names = append(names, name)
		}
	}
	return names
}

// findTracked finds the base's files that setup changed after an agent had
// run. Through a script that setup calls, the agent may be their author.
func (e *exposer) findTracked(ctx context.Context) {
	for name, entry := range e.setup {
		if _, masked := e.base.Masked[name]; masked || !entry.AfterAgent || !e.base.Files[name].tracked() {
			continue
		}
		info, err := fileio.LstatDirect(e.root, name)
		same := e.setup.deleted(name)
		if err == nil && git.ModeOf(info) != "" {
			same, _ = entry.Stamp.matches(ctx, e.cursor, datedFileAt(name, info))
		}
		if same {
			e.unwanted = append(e.unwanted, name)
		}
	}
}

// walk visits the untracked files that git shows beneath dir. obstacle is what
// the checkout has in place of dir or a directory above it, or "".
func (e *exposer) walk(ctx context.Context, dir, obstacle string) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	entries, err := fileio.ListDir(e.root, dir)
	if err != nil {
		return fileio.Unreadable(dir, err)
	}
	for _, entry := range entries {
		if err := e.visit(ctx, path.Join(dir, entry.Name()), entry, obstacle); err != nil {
			return err
		}
	}
	return nil
}

func (e *exposer) visit(ctx context.Context, name string, entry fs.DirEntry, obstacle string) error {
	_, known := e.base.Files[name]
	switch {
	case isDotGit(entry.Name()), known && !entry.IsDir():
		return nil
	case entry.IsDir() && e.base.isDir(name):
		return e.walk(ctx, name, obstacle)
	}
	if ignored, err := e.ignore.ignores(name, entry.IsDir()); ignored || err != nil {
		return err
	}
	if obstacle == "" {
		theirs, err := os.Lstat(filepath.Join(e.repo.Root, name))
		if err == nil && (!theirs.IsDir() || !entry.IsDir()) {
			obstacle = name
		}
	}
	if entry.IsDir() {
		return e.walk(ctx, name, obstacle)
	}

	unwanted, err := e.isUnwanted(ctx, name)
	switch {
	case err != nil:
		return fileio.Unreadable(name, err)
	case unwanted:
		e.unwanted = append(e.unwanted, name)
	case obstacle != "":
		e.inTheWay[name] = obstacle
	}
	return nil
}

// isUnwanted reports whether a new file is a placeholder that was moved, or is
// setup's and either meant to be ignored or made after an agent had run.
func (e *exposer) isUnwanted(ctx context.Context, name string) (bool, error) {
	info, err := e.root.Lstat(name)
	if err != nil {
		return false, err
	}
	f := datedFileAt(name, info)
	if entry, ok := e.setup[name]; ok && (entry.AfterAgent || entry.Stamp.Sum == "") {
		if same, err := entry.Stamp.matches(ctx, e.cursor, f); same || err != nil {
			return same, err
		}
	}
	for _, o := range e.base.placeholdersNamedLike(name) {
		if git.IsRegular(f.mode) && f.size == o.Size {
			if sum, err := e.cursor.BlobID(ctx, name, f.size, len(o.Sum)); sum == o.Sum || err != nil {
				return err == nil, err
			}
		}
	}
	return false, nil
}

// findClashes asks the checkout's git which of the obstacles it ignores, in whole or in part.
func (e *exposer) findClashes(ctx context.Context) error {
	if len(e.inTheWay) == 0 {
		return nil
	}
	records, err := e.repo.status(ctx, "--untracked-files=all", "--ignored=matching")
	if err != nil {
		return err
	}
	ignored, holdsIgnored := map[string]bool{}, map[string]bool{}
	for _, record := range records {
		if name, ok := strings.CutPrefix(record, "!! "); ok {
			name = strings.TrimSuffix(name, "/")
			ignored[name] = true
			for dir := range fileio.Parents(name) {
				holdsIgnored[dir] = true
			}
		}
	}
	for name, obstacle := range e.inTheWay {
		clashes := ignored[obstacle] || holdsIgnored[obstacle]
		for dir := range fileio.Parents(obstacle) {
			clashes = clashes || ignored[dir]
		}
		if clashes {
			e.clashing = append(e.clashing, name)
		}
	}
	return nil
}
