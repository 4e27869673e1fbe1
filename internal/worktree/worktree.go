// Package worktree manages a lane's files, and does all of Laneward's git work on
// the host.
//
// Call gitrepo.Find to get the person's Repo, fill in a Worktree, and call Create. Call
// Lend before a container uses the worktree, and Reclaim afterwards. Evidence then
// reports what the lane changed, Apply merges that into a checkout, and Remove
// deletes the lane's files.
//
// # Terms
//
//	checkout     the person's own working directory
//	worktree     the lane's working directory
//	base         the commit that the lane started from
//	baseline     the host's record of each file as Create wrote it
//	change       how the worktree differs from the baseline, apart from what setup did
//	setup        the project's commands that prepare the worktree before the agent runs
//	judged tree  the git tree, base plus change, that the checks ran on
//	masked file  a file such as .env, with placeholders in place of the real values
//	given file   a masked file, or a copy of an ignored one; both are guarded as masked files
//	hazard       a file that could make the person's git run the lane's code
//	withheld     kept out of the worktree between containers, so that it is not committed
//	record       a file in the host directory, which no container can reach
//
// # A lane's directory
//
//	work     the worktree; a lane writes here, so nothing in it is trusted
//	git      a generated git directory, which the lane sees read-only
//	objects  the objects of judged trees, with the repository as alternate
//	aside    the quarantine, for hazards that were taken out of the worktree
//	host     the host's own git directory, the records and the withheld files
//	next     during a rebase, the same again on the new base
//
// Once a container has had the worktree, this package never lets git read it.
// It walks the files itself, and gives git copies.
//
// # Files, by job
//
//	creating a lane           worktree, register, gitdir, lfsobjects, checkout, baseline, baselinecache, masked, records
//	the lane's refs           defaultbranch
//	copies for the checks     basecopy, exportover
//	installed dependencies    selection, selectionlinks, layers
//	files that a lane lacks   sparse, shortfall
//	lending and reclaiming    lend, plaindirs, hazards, hooks, hookinstallers, quarantine
//	guarding commits in work  commitrisks, withhold, skipworktree
//	what setup made           setup, setuplend, setuprestore
//	finding the change        evidence, scan, ignorerules, ignoredfiles, fingerprint, stale
//	trees and differences     tree, delta, ranges, comparison
//	applying                  apply, reapply, merge, differences
//	whether it was taken      applied, committed
//	integrating lanes         combine
//	submodules                submodules, submodulegit, submodulefiles, submoduletree
//	starting from --dirty     uncommittedcommit, uncommittedbase
//	stacking lanes            stack
//	moving to another base    carry, rebaseguard, rebasestage, rebasefinish, rebasefiles, rebasebygit
//	bundles                   bundle
//	work on another machine   send, bring, bringplan, bringignored
//	removing                  unsaved, remove, leftovers
//	saving a removed lane     keep, keepfiles, keepignored, keepdiskfull, keepref
//	after a move or a prune   move, reattach
//	after a power cut         canary, repair, repairfiles, repairlayers, rebuild
//
// # Subpackages
//
// None of these imports this package.
//
//	git        runs git
//	gitrepo    reads the person's repository and checkout
//	dirty      finds what is not committed there
//	transfer   takes a lane's objects to another machine
//	taken      finds a lane's change in a checkout or its history
//	diff       describes how two trees differ: as a patch, by file and by line
//	fileio     reads trees that a lane has written, and writes the host's files
//	ignore     matches paths against ignore rules
//	journal    replaces a checkout's files, all or none
//	lineage    tells a lane's own commits from those that a rebase has brought in
//	markers    writes and finds the lines that mark a conflict
//	objstream  writes and reads the objects of a bundle
//	packcache  shares packs between lanes
//	quote      puts a lane's file names into messages
//	sighting   tells from file times whether a worktree is as a scan found it
//	submodule  finds a commit's submodules in the person's clones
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
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/ignore"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// Worktree locates one lane's files. All of its state is on disk, so any process
// can build an equal Worktree from the same fields.
type Worktree struct {
	Repo   *gitrepo.Repo
	Dir    string // the lane's directory, absolute
	Branch string
	Base   string // a commit id, as Resolve returns it
	Cache  string // one directory per repository, shared between processes
	// Stacked says that Base is a commit that Laneward made, from other lanes' changes or
	// the person's uncommitted ones, so it is not this lane's unmerged work.
	Stacked bool
}

// Path returns the directory that the lane works in.
func (w *Worktree) Path() string { return filepath.Join(w.Dir, "work") }

// GitDir returns the generated git directory, which a container sees as .git.
func (w *Worktree) GitDir() string { return filepath.Join(w.Dir, "git") }

func (w *Worktree) objectsDir() string          { return filepath.Join(w.Dir, "objects") }
func (w *Worktree) quarantineDir() string       { return filepath.Join(w.Dir, "aside") }
func (w *Worktree) hostPath(name string) string { return filepath.Join(w.Dir, "host", name) }
func (w *Worktree) branchRef() string           { return "refs/heads/" + w.Branch }

// ownedDirs lists the directories that Create makes. The host directory comes
// last, because Remove needs its records to finish an interrupted removal.
func (w *Worktree) ownedDirs() []string {
	return []string{w.Path(), w.GitDir(), w.objectsDir(), w.quarantineDir(), w.hostPath("")}
}

// Create makes the branch, the worktree and the generated git directory. If
// it fails, it leaves nothing behind.
func (w *Worktree) Create(ctx context.Context, given GivenFiles) error {
	entries, err := w.Repo.Files(ctx, w.Base)
	if err != nil {
		return err
	}
	return w.CreateFrom(ctx, entries, given)
}

// CreateFrom is Create for a caller that has already listed Base with Repo.Files.
func (w *Worktree) CreateFrom(ctx context.Context, entries []git.Entry, given GivenFiles) error {
	return w.create(ctx, entries, given, nil)
}

// create does the work of Create. If excludes is nil, it reads the person's
// current ignore rules.
func (w *Worktree) create(ctx context.Context, entries []git.Entry, given GivenFiles, excludes *savedExcludes) (err error) {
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

	config, err := w.Repo.CheckoutGit().Config(ctx)
	if err != nil {
		return err
	}
	if err := w.writeHostGitDir(config); err != nil {
		return err
	}
	if excludes == nil {
		rules, err := ignore.Personal(ctx, w.Repo.CheckoutGit(), w.Repo.CommonDir, config)
		if err != nil {
			return err
		}
		excludes = &savedExcludes{rules}
	}
	admin, err := w.register(ctx)
	if err != nil {
		return err
	}
	return w.fill(ctx, config, entries, given, excludes.rules, admin)
}

// createUnregistered makes the files of a lane in Dir, but no branch, and tells the repository nothing.
func (w *Worktree) createUnregistered(ctx context.Context, given GivenFiles, excludes []byte) error {
	entries, err := w.Repo.Files(ctx, w.Base)
	if err != nil {
		return err
	}
	config, err := w.Repo.CheckoutGit().Config(ctx)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(w.Path(), 0o755); err != nil {
		return err
	}
	if err := os.Mkdir(w.hostPath(""), 0o700); err != nil {
		return err
	}
	if err := w.writeHostGitDir(config); err != nil {
		return err
	}
	if err := w.fill(ctx, config, entries, given, excludes, ""); err != nil {
		return err
	}
	// The lane's refs were copied from the repository, whose branch of this name is not at Base.
	return fileio.WriteFiles(w.GitDir(), map[string][]byte{w.branchRef(): []byte(w.Base + "\n")})
}

// fill makes the generated git directory and fills the empty worktree. admin is its adminDir, or "" if it is not registered.
func (w *Worktree) fill(ctx context.Context, config map[string]string, entries []git.Entry, given GivenFiles, excludes []byte, admin string) error {
	if err := w.writeGitDirSkeleton(w.GitDir(), git.SharedConfig(w.Base, config)+laneGitConfig); err != nil {
		return err
	}
	if err := linkHooks(w.GitDir()); err != nil {
		return err
	}
	submodules, err := w.Repo.Submodules(ctx, entries)
	if err != nil {
		return err
	}
	if err := w.writeSubmoduleGitDirs(ctx, submodules, config); err != nil {
		return err
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() error { return w.linkPacks(groupCtx) })
	group.Go(func() error { return w.writeRefs(groupCtx) })
	group.Go(func() error { return w.populate(groupCtx, admin, entries, submodules, given, excludes) })
	return group.Wait()
}

// populate fills the empty worktree, and writes what describes its files: the
// baseline, the lane's index, and the index in admin that the person's git uses.
func (w *Worktree) populate(ctx context.Context, admin string, entries []git.Entry, submodules submodule.Located, given GivenFiles, excludes []byte) error {
	index := filepath.Join(w.GitDir(), "index")
	base, err := w.firstCheckout(ctx, index, entries, submodules, given)
	if err != nil {
		return err
	}
	if err := w.shareLFSObjects(); err != nil {
		return err
	}
	base.Excludes = excludes
	if err := w.writeExclude(base); err != nil {
		return err
	}
	if err := w.writeSubmoduleExcludes(base); err != nil {
		return err
	}
	if err := w.saveBaseline(base); err != nil || admin == "" {
		return err
	}
	if err := fileio.CopyFile(index, filepath.Join(admin, "index")); err != nil {
		return err
	}
	return w.withholdPlaceholders(ctx, base)
}

// lockRepo takes the named lock, which all lanes of the repository share across
// processes.
func (w *Worktree) lockRepo(ctx context.Context, name string) (unlock func(), err error) {
	if err := os.MkdirAll(w.Cache, 0o700); err != nil {
		return nil, err
	}
	return filelock.Wait(ctx, filepath.Join(w.Cache, name+".lock"))
}

// tempDir makes a temporary directory that no container can reach.
func (w *Worktree) tempDir() (dir string, remove func(), err error) {
	dir, err = os.MkdirTemp(w.hostPath(""), "tmp")
	return dir, func() { _ = os.RemoveAll(dir) }, err
}

// openRoot opens the worktree so that no path can lead out of it.
func (w *Worktree) openRoot() (*os.Root, error) {
	root, err := os.OpenRoot(w.Path())
	if fileio.IsMissing(err) {
		return nil, fault.Input("the worktree %s is gone: %w", w.Path(), fs.ErrNotExist).Hint("remove the lane with laneward rm")
	}
	return root, err
}

// openWithBaseline opens the worktree and loads its baseline.
func (w *Worktree) openWithBaseline() (*os.Root, *baseline, error) {
	base, err := w.loadBaseline()
	if err != nil {
		return nil, nil, err
	}
	root, err := w.openRoot()
	return root, base, err
}

// laneID returns the lane's id, as the person types it.
func (w *Worktree) laneID() string { return strings.TrimPrefix(w.Branch, "lane/") }

// Recreate deletes the worktree and its branch, whatever they hold, and creates them
// again at Base. It keeps the ignore rules that the lane was added with, if they
// are known. If it is interrupted, it can be called again.
func (w *Worktree) Recreate(ctx context.Context, given GivenFiles) error {
	excludes := w.loadExcludes()
	// An earlier Create may have died between making the branch and recording that.
	if err := w.ClaimBranch(); err != nil {
		return err
	}
	if err := w.Remove(ctx); err != nil {
		return err
	}
	entries, err := w.Repo.Files(ctx, w.Base)
	if err != nil {
		return err
	}
	return w.create(ctx, entries, given, excludes)
}

// savedExcludes holds the person's ignore rules as an earlier Create read them. A
// nil pointer means that they are unknown, which differs from having none.
type savedExcludes struct{ rules []byte }

// loadExcludes returns the ignore rules in the baseline, or nil if it has no
// record of them.
func (w *Worktree) loadExcludes() *savedExcludes {
	base, err := w.loadBaseline()
	if err != nil || !base.LaneRules {
		return nil
	}
	return &savedExcludes{base.Excludes}
}
