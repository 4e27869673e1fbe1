package worktree

import (
	"context"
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

// exposure is what the person's `git add -A` in the worktree would take, and should not.
type exposure struct {
	// unwanted are untracked placeholders, and new files of setup's that no verdict covers.
	unwanted []string
	// clashing are new files that a merge would put in place of an ignored
	// file of the person's. Git overwrites those without a word.
	clashing []string
	// rewritten are files of the base that setup changed, and no verdict covers.
	rewritten []string
}

// exposer finds the exposure of a worktree that nothing else is writing to.
type exposer struct {
	exposure
	repo   *Repo
	root   *os.Root
	cursor *fileio.Cursor
	base   *baseline
	setup  setupMade
	// The ignore rules that are in the worktree now, and those of the base.
	laneRules *laneIgnorer
	baseRules *ignore.Matcher
	// inTheWay maps a new file to what the checkout has at its path, or in place of a directory above.
	inTheWay map[string]string
}

func (w *Worktree) newExposer(ctx context.Context, root *os.Root, base *baseline) *exposer {
	return &exposer{
		repo: w.Repo, root: root, cursor: &fileio.Cursor{Root: root}, base: base, setup: w.setupMade(),
		laneRules: w.laneIgnorer(ctx, root, base), baseRules: w.ignorer(base), inTheWay: map[string]string{},
	}
}

func (e *exposer) close() {
	e.cursor.Close()
	e.laneRules.close()
	e.baseRules.Close()
}

// exposure takes a file to be exposed whenever git cannot say that it is not.
func (w *Worktree) exposure(ctx context.Context, root *os.Root, base *baseline) (exposure, error) {
	e := w.newExposer(ctx, root, base)
	defer e.close()
	e.findPlaceholders(ctx)
	e.findRewritten(ctx)
	if err := e.walk(ctx, ".", ""); err != nil {
		return exposure{}, err
	}
	e.findClashes(ctx)
	if len(e.unwanted)+len(e.clashing) > 0 {
		// What the person has staged or committed there is their choice. And
		// without a .gitignore, other files would be judged and committed.
		indexed := w.indexed(ctx)
		stays := func(name string) bool { return indexed[name] || path.Base(name) == ".gitignore" }
		e.unwanted = slices.DeleteFunc(e.unwanted, stays)
		e.clashing = slices.DeleteFunc(e.clashing, stays)
	}
	return e.exposure, context.Cause(ctx)
}

// findPlaceholders finds the untracked masked files that are not safely
// ignored. The index has marked the tracked ones since the checkout.
func (e *exposer) findPlaceholders(ctx context.Context) {
	for name := range e.base.Masked {
		info, err := fileio.LstatDirect(e.root, name)
		if e.base.Files[name].tracked() || err != nil || git.ModeOf(info) == "" {
			continue
		}
		if !e.safelyIgnored(ctx, name) {
			e.unwanted = append(e.unwanted, name)
		}
	}
}

// safelyIgnored reports whether git ignores a file, and still will after a
// `git stash` or `git reset --hard` has brought back the base's rules.
func (e *exposer) safelyIgnored(ctx context.Context, name string) bool {
	now, _ := e.laneRules.ignores(name, false)
	if !now {
		return false
	}
	inBase, _ := e.baseRules.Ignores(ctx, name, false)
	return inBase
}

// findRewritten finds the base's files that setup changed after an agent had
// run. Through a script that setup calls, the agent may be their author.
func (e *exposer) findRewritten(ctx context.Context) {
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
			e.rewritten = append(e.rewritten, name)
		}
	}
	slices.Sort(e.rewritten)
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
	case isDotGit(entry.Name()), known && !entry.IsDir(), entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0:
		return nil
	case entry.IsDir() && e.base.isDir(name):
		return e.walk(ctx, name, obstacle)
	}
	if !entry.IsDir() && e.isPlaceholderCopy(ctx, name) {
		if !e.safelyIgnored(ctx, name) {
			e.unwanted = append(e.unwanted, name)
		}
		return nil
	}
	if ignored, _ := e.laneRules.ignores(name, entry.IsDir()); ignored {
		return nil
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

	switch {
	case e.isSetups(ctx, name):
		e.unwanted = append(e.unwanted, name)
	case obstacle != "":
		e.inTheWay[name] = obstacle
	}
	return nil
}

// isPlaceholderCopy reports whether a new file is a masked file in another directory.
func (e *exposer) isPlaceholderCopy(ctx context.Context, name string) bool {
	for _, o := range e.base.placeholdersNamedLike(name) {
		info, err := e.root.Lstat(name)
		if err != nil || !info.Mode().IsRegular() || info.Size() != o.Size {
			continue
		}
		if sum, err := e.cursor.BlobID(ctx, name, o.Size, len(o.Sum)); sum == o.Sum || err != nil {
			return true
		}
	}
	return false
}

// isSetups reports whether a new file is setup's, and either meant to be
// ignored or made after an agent had run.
func (e *exposer) isSetups(ctx context.Context, name string) bool {
	entry, ok := e.setup[name]
	if !ok || !entry.AfterAgent && entry.Stamp.Sum != "" {
		return false
	}
	info, err := e.root.Lstat(name)
	if err != nil {
		return false
	}
	same, err := entry.Stamp.matches(ctx, e.cursor, datedFileAt(name, info))
	return same || err != nil
}

// findClashes asks the checkout's git which of the obstacles it ignores, in whole or in part.
func (e *exposer) findClashes(ctx context.Context) {
	if len(e.inTheWay) == 0 {
		return
	}
	records, err := e.repo.status(ctx, "--untracked-files=all", "--ignored=matching")
	unknown := err != nil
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
		clashes := unknown || ignored[obstacle] || holdsIgnored[obstacle]
		for dir := range fileio.Parents(obstacle) {
			clashes = clashes || ignored[dir]
		}
		if clashes {
			e.clashing = append(e.clashing, name)
		}
	}
}
