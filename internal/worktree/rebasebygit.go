package worktree

import (
	"context"
	"errors"
	"fmt"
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
	found, err := w.otherBaseOf(ctx, w.head(ctx))
	if found == nil || err != nil {
		return nil, err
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

// otherBaseOf returns the base that tip is on. If that is still Base, it marks tip as seen, and returns nil.
func (w *Worktree) otherBaseOf(ctx context.Context, tip string) (*lineage.Found, error) {
	mainlines, err := mainlines(ctx, w.Repo)
	if err != nil {
		return nil, err
	}
	search := lineage.Search{Git: git.Client{GitDir: w.adminDir()}, Base: w.Base, Tip: tip, Mainlines: mainlines}
	found, err := search.Find(ctx)
	if err != nil {
		return nil, err
	}
	if found == nil || found.Base == w.Base {
		return nil, w.markSeen(tip)
	}
	return found, nil
}

// ReturnToBase undoes a rebase or a merge of the person's in the branch and the index, and leaves the files.
// Call it before BringTo, whose files would otherwise look like a revert of all that the person's git had brought in.
// What the worktree was on gets a branch of its own, whose name is returned. That is "" if nothing had moved.
func (w *Worktree) ReturnToBase(ctx context.Context) (branch string, err error) {
	if err := w.CheckNoGitOperation(); err != nil || !w.HeadHasMoved(ctx) {
		return "", err
	}
	tip := w.head(ctx)
	if found, err := w.otherBaseOf(ctx, tip); found == nil || err != nil {
		return "", err
	}
	branch = fmt.Sprintf("%s-%.8s", w.Branch, tip)
	g := git.Client{GitDir: w.adminDir()}.WithConfig("core.fsync", "reference")
	if err := g.Run(ctx, "update-ref", "refs/heads/"+branch, tip); err != nil {
		return "", err
	}
	if err := w.takeIndex(w); err != nil {
		return "", err
	}
	if err := g.Run(ctx, "symbolic-ref", "HEAD", w.branchRef()); err != nil {
		return "", err
	}
	return branch, g.Run(ctx, "update-ref", "-m", "laneward: back on its base", w.branchRef(), w.Base)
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
