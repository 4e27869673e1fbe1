// Package worktree is a lane's files, and all that Laneward does with git on the host.
//
// Call Find for the person's Repo, fill in a Worktree, and call Create. Lend it to
// each container and Reclaim it after. Evidence then says what the lane changed,
// Apply brings that to a checkout, and Remove deletes the lane's files.
//
// A lane's directory holds:
//
//	work     the worktree; a lane writes here, so nothing in it is trusted
//	git      the generated git directory, which the lane sees read-only
//	objects  the objects of judged trees, with the repository as alternate
//	aside    hazards taken out of the worktree
//	host     the git directory that judges, the host's records, and the withheld files
//
// Git never reads work once a lane has had it. This package walks it, and
// hands git copies.
//
// The files of this package, by job:
//
//	the person's repository   repo
//	creating a lane           worktree, register, gitdir, checkout, baseline, masked, records
//	lending and reclaiming    lend; sweep, hooks and aside take hazards out
//	guarding commits in work  exposed, withhold, setupmarks
//	what setup made           setup, setuploan, setuprestore
//	finding the change        evidence, scan, laneignore, ignored, fingerprint
//	trees and differences     tree, delta, comparison
//	applying                  apply, merge, midoperation, applied
//	stacking lanes            stack
//	bundles                   ship, receive, adopt
//	removing                  unsaved, keep, keepfiles, keepignored, keeproom, keptref, remove, leftovers
//	after a move or a prune   move, reattach
//	after a power cut         witness, mend, mendfiles, rebuild
//
// The packages beneath it do not import it:
//
//	git        runs git
//	fileio     reads trees that a lane has written, and writes the host's files
//	ignore     matches paths against ignore rules
//	journal    replaces a checkout's files, all or none
//	objstream  writes and reads the objects of a bundle
//	packcache  shares packs between lanes
//	quote      puts a lane's file names into messages
//	gittest    makes repositories for tests
package worktree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/ignore"
)

// Worktree is one lane's files. It holds no state of its own, so any process
// can make one from the same fields.
type Worktree struct {
	Repo   *Repo
	Dir    string // the lane's directory, absolute
	Branch string
	Base   string // a commit id, as Resolve returns it
	Cache  string // one directory per repository, shared between processes
	// Stacked says that Base is a commit of StackOn, which holds nothing of this lane's.
	Stacked bool
}

// Path is the worktree.
func (w *Worktree) Path() string { return filepath.Join(w.Dir, "work") }

// GitDir is the generated git directory.
func (w *Worktree) GitDir() string { return filepath.Join(w.Dir, "git") }

func (w *Worktree) objectsDir() string          { return filepath.Join(w.Dir, "objects") }
func (w *Worktree) quarantineDir() string       { return filepath.Join(w.Dir, "aside") }
func (w *Worktree) hostPath(name string) string { return filepath.Join(w.Dir, "host", name) }
func (w *Worktree) branchRef() string           { return "refs/heads/" + w.Branch }

// owned lists the directories that Create makes. The host's records come last,
// so that a removal that was cut short can be repeated.
func (w *Worktree) ownedDirs() []string {
	return []string{w.Path(), w.GitDir(), w.objectsDir(), w.quarantineDir(), w.hostPath("")}
}

// Create makes the branch, the worktree and the generated git directory, with
// the masked files in place of the real ones. If it fails it leaves nothing.
func (w *Worktree) Create(ctx context.Context, masked map[string][]byte) error {
	entries, err := w.Repo.Files(ctx, w.Base)
	if err != nil {
		return err
	}
	return w.CreateFrom(ctx, entries, masked)
}

// CreateFrom is Create for a caller that has what Repo.Files gives for Base.
func (w *Worktree) CreateFrom(ctx context.Context, entries []git.Entry, masked map[string][]byte) error {
	return w.create(ctx, entries, masked, nil)
}

// create reads the person's ignore rules anew if excludes is nil.
func (w *Worktree) create(ctx context.Context, entries []git.Entry, masked map[string][]byte, excludes *savedExcludes) (err error) {
	if !git.IsOID(w.Base) || !filepath.IsAbs(w.Dir) {
		return fmt.Errorf("a worktree needs a commit id and an absolute directory, not %q and %q", w.Base, w.Dir)
	}
	for _, dir := range w.ownedDirs() {
		if fileio.Exists(dir) {
			return fault.Input("%s already exists", dir).Hint("remove the lane that it belongs to, or choose another id")
		}
	}
	if err := os.MkdirAll(w.Dir, 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(w.hostPath(""), 0o700); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, w.Remove(context.WithoutCancel(ctx)))
		}
	}()

	config, err := w.Repo.checkoutGit().Config(ctx)
	if err != nil {
		return err
	}
	if err := w.writeHostGitDir(config); err != nil {
		return err
	}
	if excludes == nil {
		rules, err := ignore.Personal(ctx, w.Repo.checkoutGit(), w.Repo.CommonDir, config)
		if err != nil {
			return err
		}
		excludes = &savedExcludes{rules}
	}
	admin, err := w.register(ctx)
	if err != nil {
		return err
	}
	if err := w.writeGitDirSkeleton(w.GitDir(), sharedGitConfig(w.Base, config)+laneGitConfig); err != nil {
		return err
	}

	index := filepath.Join(w.GitDir(), "index")
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return w.linkPacks(groupCtx) })
	group.Go(func() error { return w.writeRefs(groupCtx) })
	group.Go(func() error {
		base, err := w.firstCheckout(groupCtx, index, entries, masked)
		if err != nil {
			return err
		}
		base.Excludes = excludes.rules
		if err := w.writeExclude(base); err != nil {
			return err
		}
		if err := w.saveBaseline(base); err != nil {
			return err
		}
		if err := fileio.CopyFile(index, filepath.Join(admin, "index")); err != nil {
			return err
		}
		return w.withholdPlaceholders(groupCtx, base)
	})
	return group.Wait()
}

// lock takes one of the repository's locks, which hold across processes.
func (w *Worktree) lockRepo(ctx context.Context, name string) (unlock func(), err error) {
	if err := os.MkdirAll(w.Cache, 0o700); err != nil {
		return nil, err
	}
	return filelock.Wait(ctx, filepath.Join(w.Cache, name+".lock"))
}

// scratch makes a directory that only the host can reach.
func (w *Worktree) tempDir() (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp(w.hostPath(""), "tmp")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

func (w *Worktree) openRoot() (*os.Root, error) {
	root, err := os.OpenRoot(w.Path())
	if fileio.IsMissing(err) {
		return nil, fault.Input("the worktree %s is gone: %w", w.Path(), fs.ErrNotExist).Hint("remove the lane with laneward rm")
	}
	return root, err
}

// openWithBaseline opens the worktree, and reads the record of how Create left it.
func (w *Worktree) openWithBaseline() (*os.Root, *baseline, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return nil, nil, err
	}
	root, err := w.openRoot()
	return root, base, err
}

// id is the lane's, as the person types it.
func (w *Worktree) laneID() string { return strings.TrimPrefix(w.Branch, "lane/") }

// Remake replaces the worktree and its branch, whatever they hold, with new ones
// at Base. Cut short at any point, it can be repeated.
func (w *Worktree) Remake(ctx context.Context, masked map[string][]byte) error {
	excludes := w.loadExcludes()
	// The branch is the lane's, even if a Create died before it could say so.
	if err := w.ClaimBranch(); err != nil {
		return err
	}
	if err := w.Remove(ctx); err != nil {
		return err
	}
	return w.recreate(ctx, masked, excludes)
}

// savedExcludes are the person's rules as an earlier Create read them.
type savedExcludes struct{ rules []byte }

// savedExcludes returns nil if the worktree has no record of them.
func (w *Worktree) loadExcludes() *savedExcludes {
	base, err := w.loadBaseline()
	if err != nil || !base.LaneRules {
		return nil
	}
	return &savedExcludes{base.Excludes}
}

// recreate is Create with the rules that the lane was added under, if they are known.
func (w *Worktree) recreate(ctx context.Context, masked map[string][]byte, saved *savedExcludes) error {
	entries, err := w.Repo.Files(ctx, w.Base)
	if err != nil {
		return err
	}
	return w.create(ctx, entries, masked, saved)
}
