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
type commitRisks struct {
	// unwanted are untracked placeholders, and new files of setup's that no verdict covers.
	unwanted []string
	// clashing are new files that a merge would put in place of an ignored
	// file of the person's. Git overwrites those without a word.
	overwriting []string
	// rewritten are files of the base that setup changed, and no verdict covers.
	rewritten []string
}

// exposer finds the exposure of a worktree that nothing else is writing to.
type riskFinder struct {
	commitRisks
	repo   *Repo
	root   *os.Root
	cursor *fileio.Cursor
	base   *baseline
	setup  setupFiles
	// The ignore rules that are in the worktree now, and those of the base.
	laneRules *laneIgnoreRules
	baseRules *ignore.Matcher
	// inTheWay maps a new file to what the checkout has at its path, or in place of a directory above.
	obstacles map[string]string
}

func (w *Worktree) newRiskFinder(ctx context.Context, root *os.Root, base *baseline) *riskFinder {
	return &riskFinder{
		repo: w.Repo, root: root, cursor: &fileio.Cursor{Root: root}, base: base, setup: w.loadSetupFiles(),
		laneRules: w.laneIgnoreRules(ctx, root, base), baseRules: w.baseIgnoreRules(base), obstacles: map[string]string{},
	}
}

func (e *riskFinder) close() {
	e.cursor.Close()
	e.laneRules.close()
	e.baseRules.Close()
}

// exposure takes a file to be exposed whenever git cannot say that it is not.
func (w *Worktree) findCommitRisks(ctx context.Context, root *os.Root, base *baseline) (commitRisks, error) {
	e := w.newRiskFinder(ctx, root, base)
	defer e.close()
	e.findPlaceholders(ctx)
	e.findRewritten(ctx)
	if err := e.walk(ctx, ".", ""); err != nil {
		return commitRisks{}, err
	}
	e.findOverwriting(ctx)
	if len(e.unwanted)+len(e.overwriting) > 0 {
		// What the person has staged or committed there is their choice. And
		// without a .gitignore, other files would be judged and committed.
		indexed := w.indexedPaths(ctx)
		stays := func(name string) bool { return indexed[name] || path.Base(name) == ".gitignore" }
		e.unwanted = slices.DeleteFunc(e.unwanted, stays)
		e.overwriting = slices.DeleteFunc(e.overwriting, stays)
	}
	return e.commitRisks, context.Cause(ctx)
}

// findPlaceholders finds the untracked masked files that are not safely
// ignored. The index has marked the tracked ones since the checkout.
func (e *riskFinder) findPlaceholders(ctx context.Context) {
	for name := range e.base.Masked {
		info, err := fileio.LstatNoSymlinks(e.root, name)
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
func (e *riskFinder) safelyIgnored(ctx context.Context, name string) bool {
	now, _ := e.laneRules.ignores(name, false)
	if !now {
		return false
	}
	inBase, _ := e.baseRules.Ignores(ctx, name, false)
	return inBase
}

// findRewritten finds the base's files that setup changed after an agent had
// run. Through a script that setup calls, the agent may be their author.
func (e *riskFinder) findRewritten(ctx context.Context) {
	for name, entry := range e.setup {
		if _, masked := e.base.Masked[name]; masked || !entry.AfterAgent || !e.base.Files[name].tracked() {
			continue
		}
		info, err := fileio.LstatNoSymlinks(e.root, name)
		same := e.setup.deleted(name)
		if err == nil && git.ModeOf(info) != "" {
			same, _ = entry.Stamp.matches(ctx, e.cursor, newScannedFile(name, info))
		}
		if same {
			e.rewritten = append(e.rewritten, name)
		}
	}
	slices.Sort(e.rewritten)
}

// walk visits the untracked files that git shows beneath dir. obstacle is what
// the checkout has in place of dir or a directory above it, or "".
func (e *riskFinder) walk(ctx context.Context, dir, obstacle string) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	entries, err := fileio.ListDir(e.root, dir)
	if err != nil {
		return fileio.ReadError(dir, err)
	}
	for _, entry := range entries {
		if err := e.visit(ctx, path.Join(dir, entry.Name()), entry, obstacle); err != nil {
			return err
		}
	}
	return nil
}

func (e *riskFinder) visit(ctx context.Context, name string, entry fs.DirEntry, obstacle string) error {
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
	case e.isUnwantedSetupFile(ctx, name):
		e.unwanted = append(e.unwanted, name)
	case obstacle != "":
		e.obstacles[name] = obstacle
	}
	return nil
}

// isPlaceholderCopy reports whether a new file is a masked file in another directory.
func (e *riskFinder) isPlaceholderCopy(ctx context.Context, name string) bool {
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
func (e *riskFinder) isUnwantedSetupFile(ctx context.Context, name string) bool {
	entry, ok := e.setup[name]
	if !ok || !entry.AfterAgent && entry.Stamp.Sum != "" {
		return false
	}
	info, err := e.root.Lstat(name)
	if err != nil {
		return false
	}
	same, err := entry.Stamp.matches(ctx, e.cursor, newScannedFile(name, info))
	return same || err != nil
}

// findClashes asks the checkout's git which of the obstacles it ignores, in whole or in part.
func (e *riskFinder) findOverwriting(ctx context.Context) {
	if len(e.obstacles) == 0 {
		return
	}
	records, err := e.repo.statusRecords(ctx, "--untracked-files=all", "--ignored=matching")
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
	for name, obstacle := range e.obstacles {
		clashes := unknown || ignored[obstacle] || holdsIgnored[obstacle]
		for dir := range fileio.Parents(obstacle) {
			clashes = clashes || ignored[dir]
		}
		if clashes {
			e.overwriting = append(e.overwriting, name)
		}
	}
}
