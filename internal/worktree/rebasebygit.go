package worktree

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/lineage"
)

// The person may use git in a lane's worktree: commit there, rebase, or merge their branch into the
// lane's. What that brings in is not the lane's change, so the lane's base has to follow.

// tipRecord holds the commit of the worktree that BaseByGit has looked at last.
const tipRecord = "tip"

// HeadHasMoved reports whether BaseByGit has anything to look at. It usually reads only a few small files.
func (w *Worktree) HeadHasMoved(ctx context.Context) bool {
	if !fileio.Exists(w.Repo.CommonDir) {
		return false
	}
	tip := w.head(ctx)
	if tip == w.Base || tip == "" {
		return false
	}
	seen, _ := os.ReadFile(w.hostPath(tipRecord)) // there may be none
	return string(seen) != tip && w.hasFiles() && w.operationInProgress() == ""
}

// head returns the commit that the person's git has the worktree on, or "" if that cannot be read.
func (w *Worktree) head(ctx context.Context) string {
	admin := w.adminDir()
	if admin == "" {
		return ""
	}
	target, _ := os.ReadFile(filepath.Join(admin, "HEAD"))
	if strings.TrimSpace(string(target)) == "ref: "+w.branchRef() {
		loose, _ := os.ReadFile(filepath.Join(w.Repo.CommonDir, w.branchRef())) // the ref may be packed
		if tip := strings.TrimSpace(string(loose)); git.IsOID(tip) {
			return tip
		}
	}
	tip, _ := git.Client{GitDir: admin}.Lookup(ctx, "HEAD")
	return tip
}

// MovedByGit is where the person's git has put a worktree.
type MovedByGit struct {
	// Origin is the newest commit of the person's in Base. The two differ if the lane is on commits of Laneward's.
	Base, Origin string
	// Tree is what the worktree holds. If that is too large to tell, it is Base.
	Tree string
}

// BaseByGit returns nil if the worktree is still on Base.
func (w *Worktree) BaseByGit(ctx context.Context) (*MovedByGit, error) {
	mainlines, err := mainlines(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	search := lineage.Search{Git: git.Client{GitDir: w.adminDir()}, Base: w.Base, Tip: w.head(ctx), Mainlines: mainlines}
	found, err := search.Find(ctx)
	if err != nil {
		return nil, err
	}
	if found == nil || found.Base == w.Base {
		return nil, w.markSeen(search.Tip)
	}
	base, origin := found.Base, found.Origin
	evidence, err := w.Evidence(ctx)
	if errors.Is(err, ErrTooLarge) {
		return &MovedByGit{Base: base, Origin: origin, Tree: base}, nil
	} else if err != nil {
		return nil, err
	}
	if !found.ByMerge { // the files may yet follow, so the tip is not marked as seen
		if followed, err := w.filesFollowed(ctx, evidence.Tree, base); !followed || err != nil {
			return nil, err
		}
	}
	return &MovedByGit{Base: base, Origin: origin, Tree: evidence.Tree}, nil
}

// markSeen makes HeadHasMoved false while the worktree is on tip.
func (w *Worktree) markSeen(tip string) error {
	return fileio.ReplaceUnflushed(w.hostPath(tipRecord), []byte(tip))
}

// mainlines returns the commits of the checkout's HEAD and of the default branch's names.
func mainlines(ctx context.Context, r *gitrepo.Repo) ([]string, error) {
	head, _ := r.CheckoutGit().Lookup(ctx, "HEAD") // the checkout may be gone
	tips := strings.Fields(head)
	all, err := listBranches(ctx, r.CommonGit())
	for _, branch := range defaultBranchRefs(all) {
		tips = append(tips, branch.commit)
	}
	return tips, err
}

// filesFollowed reports whether tree has more of the changes from Base to base than it lacks.
func (w *Worktree) filesFollowed(ctx context.Context, tree, base string) (bool, error) {
	changed, err := w.changedVersions(ctx, tree)
	if err != nil {
		return false, err
	}
	old, err := w.loadBaseline()
	if err != nil {
		return false, err
	}
	deltas, err := w.deltasOf(ctx, w.Base, base)
	had, lacked := 0, 0
	for _, d := range deltas {
		switch now, isChanged := changed[d.Path]; {
		case old.isBeyondGit(d.Path) || old.isOutside(d.Path) || d.To.Mode == git.ModeSubmodule:
		case isChanged && w.Taken().Contains(ctx, d, now):
			had++
		default:
			lacked++
		}
	}
	return lacked == 0 || had > lacked, err
}

// GivenOn returns the lane's given files, without those that base tracks in another version than Base does.
func (w *Worktree) GivenOn(ctx context.Context, base string) (GivenFiles, error) {
	given, err := w.Given()
	if err != nil {
		return nil, err
	}
	deltas, err := w.deltasOf(ctx, w.Base, base)
	for _, d := range deltas {
		delete(given, d.Path)
	}
	return given, err
}
