package worktree

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

// commitRisks lists the files that the person's `git add -A` in the worktree would
// stage, but should not.
type commitRisks struct {
	// unwanted lists the untracked masked files, and the new files that setup made
	// and no verdict covers.
	unwanted []string
	// overwriting lists the new files that a merge would write over an ignored file
	// in the person's checkout. Git does that without a warning.
	overwriting []string
	// rewritten lists the base's files that setup changed and no verdict covers.
	rewritten []string
}

// A riskFinder finds the commitRisks of a worktree. Nothing else may be writing to
// the worktree.
type riskFinder struct {
	commitRisks
	repo   *gitrepo.Repo
	root   *os.Root
	cursor *fileio.Cursor
	base   *baseline
	setup  setupFiles
	// plainDirs need no walk.
	plainDirs map[string]bool
	// The ignore rules that are in the worktree now, and those of the base.
	laneRules *laneIgnoreRules
	baseRules *ignore.Matcher
	// obstacles maps a new file to the path in the checkout that it collides with:
	// its own path, or a file where it needs a directory.
	obstacles map[string]string
}

func (w *Worktree) newRiskFinder(ctx context.Context, root *os.Root, base *baseline) *riskFinder {
	return &riskFinder{
		repo: w.Repo, root: root, cursor: &fileio.Cursor{Root: root}, base: base, setup: w.loadSetupFiles(),
		laneRules: w.laneIgnoreRules(ctx, root, base), baseRules: w.baseIgnoreRules(base), obstacles: map[string]string{},
	}
}

func (r *riskFinder) close() {
	r.cursor.Close()
	r.laneRules.close()
	r.baseRules.Close()
}

// findCommitRisks finds the worktree's commitRisks. If git cannot tell whether a
// file is a risk, it counts as one.
func (w *Worktree) findCommitRisks(ctx context.Context, root *os.Root, base *baseline, plainDirs map[string]bool) (commitRisks, error) {
	r := w.newRiskFinder(ctx, root, base)
	defer r.close()
	r.plainDirs = plainDirs
	r.findPlaceholders(ctx)
	r.findRewritten(ctx)
	if err := r.walk(ctx, ".", ""); err != nil {
		return commitRisks{}, err
	}
	r.findOverwriting(ctx)
	if len(r.unwanted)+len(r.overwriting) > 0 {
		// Leave the files that the person has staged or committed, since that was
		// their choice. Leave every .gitignore too, or the files that it ignores would
		// be judged and committed.
		indexed := w.indexedPaths(ctx)
		stays := func(name string) bool { return indexed[name] || path.Base(name) == ".gitignore" }
		r.unwanted = slices.DeleteFunc(r.unwanted, stays)
		r.overwriting = slices.DeleteFunc(r.overwriting, stays)
	}
	return r.commitRisks, context.Cause(ctx)
}

// findPlaceholders finds the untracked masked files that are not safely ignored.
// The tracked ones need nothing, since Create marked them skip-worktree.
func (r *riskFinder) findPlaceholders(ctx context.Context) {
	for name := range r.base.Masked {
		info, err := fileio.LstatNoSymlinks(r.root, name)
		if r.base.Files[name].tracked() || err != nil || git.ModeOf(info) == "" {
			continue
		}
		if !r.safelyIgnored(ctx, name) {
			r.unwanted = append(r.unwanted, name)
		}
	}
}

// safelyIgnored reports whether git ignores a file, and still will after a
// `git stash` or `git reset --hard` has brought back the base's rules.
func (r *riskFinder) safelyIgnored(ctx context.Context, name string) bool {
	inLane, _ := r.laneRules.ignores(name, false)
	if !inLane {
		return false
	}
	inBase, _ := r.baseRules.Ignores(ctx, name, false)
	return inBase
}

// findRewritten finds the base's files that setup changed after an agent had run.
// The agent may be their real author, through a script that setup calls.
func (r *riskFinder) findRewritten(ctx context.Context) {
	for name, entry := range r.setup {
		_, masked := r.base.Masked[name]
		if masked || !entry.AfterAgent || !r.base.Files[name].tracked() {
			continue
		}
		info, err := fileio.LstatNoSymlinks(r.root, name)
		same := r.setup.deleted(name)
		if err == nil && git.ModeOf(info) != "" {
			same, _ = entry.Stamp.matches(ctx, r.cursor, newScannedFile(name, info))
		}
		if same {
			r.rewritten = append(r.rewritten, name)
		}
	}
	slices.Sort(r.rewritten)
}

// walk visits the untracked files beneath dir that git does not ignore. obstacle
// is the path of a file that the checkout has in place of dir or of a directory
// above it, or "".
func (r *riskFinder) walk(ctx context.Context, dir, obstacle string) error {
	if err := context.Cause(ctx); err != nil || r.plainDirs[dir] {
		return err
	}
	entries, err := r.cursor.ListDir(dir)
	if err != nil {
		return fileio.ReadError(dir, err)
	}
	for _, entry := range entries {
		if err := r.visit(ctx, fileio.Join(dir, entry.Name), entry, obstacle); err != nil {
			return err
		}
	}
	return nil
}

func (r *riskFinder) visit(ctx context.Context, name string, entry fileio.Entry, obstacle string) error {
	_, known := r.base.Files[name]
	switch {
	case isDotGit(entry.Name), known && !entry.IsDir(), entry.IsSpecial():
		return nil
	case entry.IsDir() && r.base.isDir(name):
		return r.walk(ctx, name, obstacle)
	}
	if !entry.IsDir() && r.isPlaceholderCopy(ctx, name) {
		if !r.safelyIgnored(ctx, name) {
			r.unwanted = append(r.unwanted, name)
		}
		return nil
	}
	if ignored, _ := r.laneRules.ignores(name, entry.IsDir()); ignored {
		return nil
	}
	if obstacle == "" {
		inCheckout, err := os.Lstat(filepath.Join(r.repo.Root, name))
		if err == nil && (!inCheckout.IsDir() || !entry.IsDir()) {
			obstacle = name
		}
	}
	if entry.IsDir() {
		return r.walk(ctx, name, obstacle)
	}

	switch {
	case r.isUnwantedSetupFile(ctx, name):
		r.unwanted = append(r.unwanted, name)
	case obstacle != "":
		r.obstacles[name] = obstacle
	}
	return nil
}

// isPlaceholderCopy reports whether a new file is a duplicate of a given file.
func (r *riskFinder) isPlaceholderCopy(ctx context.Context, name string) bool {
	for _, masked := range r.base.possibleOriginals(name) {
		info, err := r.root.Lstat(name)
		if err != nil || !info.Mode().IsRegular() || info.Size() != masked.Size {
			continue
		}
		if sum, err := r.cursor.BlobID(ctx, name, masked.Size, len(masked.Sum)); sum == masked.Sum || err != nil {
			return !r.base.isCommitted(masked.Sum)
		}
	}
	return false
}

// isUnwantedSetupFile reports whether a new file is still as setup made it, and
// either was ignored at the time or was made after an agent had run.
func (r *riskFinder) isUnwantedSetupFile(ctx context.Context, name string) bool {
	entry, ok := r.setup[name]
	if !ok || !entry.AfterAgent && entry.Stamp.Sum != "" {
		return false
	}
	info, err := r.root.Lstat(name)
	if err != nil {
		return false
	}
	same, err := entry.Stamp.matches(ctx, r.cursor, newScannedFile(name, info))
	return same || err != nil
}

// findOverwriting finds the new files whose obstacle the checkout's git ignores,
// or holds ignored files.
func (r *riskFinder) findOverwriting(ctx context.Context) {
	if len(r.obstacles) == 0 {
		return
	}
	records, err := r.repo.StatusRecords(ctx)
	gitFailed := err != nil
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
	for name, obstacle := range r.obstacles {
		overwrites := gitFailed || ignored[obstacle] || holdsIgnored[obstacle]
		for dir := range fileio.Parents(obstacle) {
			overwrites = overwrites || ignored[dir]
		}
		if overwrites {
			r.overwriting = append(r.overwriting, name)
		}
	}
}
