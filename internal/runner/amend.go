package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// resume adds req to what an existing lane remembers, and plans the lane.
func (r *Runner) resume(ctx context.Context, locked *store.Locked, req Request) (*plan.Plan, error) {
	l := locked.Lane
	if err := r.checkSameLane(ctx, locked, req); err != nil {
		return nil, err
	}
	if _, err := os.Stat(locked.Tree.Path()); err != nil && !l.BeingRemade() {
		return nil, fault.Input("the lane's worktree is gone: %w", err).Hint("laneward rm %s", l.ID)
	}
	if err := recovery.RecoverRefusals(locked); err != nil {
		return nil, err
	}
	l.Accept(req.Accept)
	spec := req.Spec
	spec.Allow = nil // see below
	if err := r.amend(ctx, l, spec); err != nil {
		return nil, err
	}
	if len(req.Spec.Owned) > 0 {
		base, err := locked.Tree.Repo.Files(ctx, l.Base)
		if err != nil {
			return nil, err
		}
		if err := r.checkOwned(l, req, base); err != nil {
			return nil, err
		}
	}
	// These are recorded as changes of policy, so that they outrank an earlier revoke.
	for _, entry := range req.Spec.Allow {
		if _, err := r.Allowlists.Set(ctx, allowlist.Scope{Lane: l.ID}, entry, true, req.By); err != nil {
			return nil, err
		}
	}
	return r.Planner.Plan(ctx, l)
}

// checkSameLane refuses a request that means another lane of the same id.
func (r *Runner) checkSameLane(ctx context.Context, locked *store.Locked, req Request) error {
	l := locked.Lane
	if err := req.checkStart(); err != nil {
		return err
	}
	if req.Dir != "" {
		// Outside any repository, the id alone says which lane is meant.
		if repo, err := r.Repo(ctx, req.Dir); err == nil && repo.CommonDir != l.Repository {
			return fault.Input("lane %s belongs to %s", l.ID, l.Checkout).Hint("lane ids are shared by all your repositories; choose another")
		}
	}
	if req.Dirty {
		checkout, err := r.Planner.CommitCheckout(ctx, l)
		if err != nil {
			return err
		}
		if checkout.Commit != l.AskedBase() {
			return fault.Input("lane %s exists, and does not start from %s as that is now", l.ID, l.Checkout).
				Hint("drop --dirty to go on from where the lane is, or choose another id")
		}
	}
	if req.Base != "" {
		if base, err := locked.Tree.Repo.Resolve(ctx, req.Base); err != nil || base != l.AskedBase() {
			return fault.Input("lane %s exists, and starts from %.12s", l.ID, l.AskedBase()).Hint("drop --base, or choose another id")
		}
	}
	return nil
}

// amend adds spec to what the lane remembers.
func (r *Runner) amend(ctx context.Context, l *lane.Lane, spec lane.Spec) error {
	if err := r.checkAfter(ctx, l, spec.After); err != nil {
		return err
	}
	typed := spec.Owned
	spec.Owned = nil
	for _, entry := range typed {
		owned, err := ownership.ParseTyped(l.Checkout, entry)
		if err != nil {
			return err
		}
		spec.Owned = append(spec.Owned, owned)
	}
	keepsItsAgent := l.Spec.HasAgent() && !spec.HasAgent()
	spec = l.Spec.With(spec)
	if spec.ReadOnly && len(spec.Owned) > 0 {
		return fault.Input("a read-only lane cannot own paths").Hint("drop --read-only or --own")
	}
	if !keepsItsAgent { // if that one's preset is gone, the plan says so
		var err error
		if spec, err = plan.ChooseAgent(r.Dirs, spec); err != nil {
			return err
		}
	}
	l.SetSpec(spec)
	return nil
}

// checkAfter refuses to put l after a lane that does not exist, or that comes after l.
func (r *Runner) checkAfter(ctx context.Context, l *lane.Lane, after []string) error {
	started := l.Stacked || l.Origin != "" || l.Begun > 0
	seen := map[string]bool{}
	for _, id := range after {
		if started && !slices.Contains(l.Spec.After, id) {
			return fault.Input("lane %s has started, so it cannot be put after %s", l.ID, plain.Line(id)).Hint("add a new lane")
		}
		if err := r.checkChain(ctx, []string{l.ID, id}, seen); err != nil {
			return err
		}
	}
	return nil
}

// checkChain follows a chain of lanes, each of which comes after the next, and refuses it if it leads back to the first.
func (r *Runner) checkChain(ctx context.Context, chain []string, seen map[string]bool) error {
	last := chain[len(chain)-1]
	if last == chain[0] {
		return fault.Input("that would be a cycle: %s", strings.Join(chain, " after ")).Hint("drop --after %s", chain[1])
	}
	if seen[last] {
		return nil
	}
	seen[last] = true
	earlier, err := r.Store.Get(ctx, last)
	if errors.Is(err, store.ErrNotFound) && len(chain) > 2 {
		return nil // another lane named it, and will say so itself
	} else if err != nil {
		return err
	}
	for _, next := range earlier.Spec.After {
		if err := r.checkChain(ctx, append(slices.Clip(chain), next), seen); err != nil {
			return err
		}
	}
	return nil
}

// A DoubtError says why owned paths look like mistakes.
type DoubtError struct{ Doubts []string }

func (e *DoubtError) Error() string { return strings.Join(e.Doubts, "\n") }

// checkOwned refuses, or warns of, an --own that is not what the person meant, before an attempt is spent on it.
func (r *Runner) checkOwned(l *lane.Lane, req Request, base []git.Entry) error {
	var paths []string
	for _, entry := range base {
		paths = append(paths, entry.Path)
	}
	if l.Verdict != nil {
		paths = append(paths, l.Verdict.Changed...) // naming a file that the lane has added is no mistake
	}
	var doubts []string
	for _, typed := range req.Spec.Owned {
		entry, err := ownership.ParseTyped(l.Checkout, typed)
		if err != nil {
			return err
		}
		typedIn := "."
		if !filepath.IsAbs(typed) {
			typedIn = subdirectory(l.Checkout, req.Dir)
		}
		doubt, err := ownership.Doubt(entry, typedIn, paths)
		if err != nil {
			return err
		}
		isAbove := func(e git.Entry) bool { return e.Mode == git.ModeSubmodule && fileio.Within(entry, e.Path) }
		if i := slices.IndexFunc(base, isAbove); i >= 0 {
			doubt = fmt.Sprintf("--own %s lets nothing change, because %s is a submodule; to change that, run a lane in its own directory", entry, base[i].Path)
		}
		if doubt != "" {
			doubts = append(doubts, doubt)
		}
	}
	if req.RefuseDoubts && len(doubts) > 0 {
		return fault.Input("%w", &DoubtError{doubts})
	}
	for _, doubt := range doubts {
		r.say(l.ID).Warn("%s", doubt)
	}
	return nil
}

// subdirectory returns where dir is in the checkout, or "." if it is not in it.
func subdirectory(checkout, dir string) string {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		dir, err = filepath.Rel(checkout, dir)
	}
	if err != nil || !filepath.IsLocal(dir) {
		return "."
	}
	return dir
}
