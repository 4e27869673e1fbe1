package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Request names a lane and says what is wanted of it.
type Request struct {
	ID string
	// Dir is a directory of the repository. An existing lane needs none.
	Dir  string
	Base string
	// Spec's owned paths are as the person typed them.
	Spec lane.Spec
	// Accept has the values of --accept.
	Accept []string
	// By says who asks, for the record of policy changes.
	By string
}

// Add creates a lane and leaves it pending.
func (r *Runner) Add(ctx context.Context, req Request) (*Report, error) {
	h, err := r.holdID(ctx, req.ID, lockPatience)
	if err != nil {
		return nil, err
	}
	defer h.release()
	ctx, done := h.heedStop(ctx)
	defer done()
	if h.lane != nil {
		return nil, fault.Input("lane %s %w", req.ID, ErrExists).Hint("choose another id, or: laneward rm %s", req.ID)
	}
	if _, err := h.create(ctx, req, h.warnOfService); err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return r.report(h.lane), h.flush()
}

// Repo finds the person's checkout that holds dir. A lane's worktree is
// refused, since policy never comes from where a lane can write.
func (r *Runner) Repo(ctx context.Context, dir string) (*worktree.Repo, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if r.insideLane(dir) {
		return nil, fault.Input("%s is inside a lane", dir).Hint("run this from your own checkout")
	}
	return worktree.Find(ctx, dir)
}

func (r *Runner) insideLane(dir string) bool {
	dir, dirErr := filepath.EvalSymlinks(dir)
	lanes, lanesErr := filepath.EvalSymlinks(r.dirs.Lanes())
	return dirErr == nil && lanesErr == nil && mounts.Within(dir, lanes)
}

// create makes the lane whole, or leaves nothing of it. vet may refuse its plan.
func (h *hold) create(ctx context.Context, req Request, vet func(*plan) error) (*plan, error) {
	p, err := h.createPartial(ctx, req, vet)
	if err != nil {
		return nil, err
	}
	h.lane.Partial = false
	return p, h.save()
}

// createPartial is create up to its last step. Until that, the lane is in no list, and is unwound if its holder dies.
func (h *hold) createPartial(ctx context.Context, req Request, vet func(*plan) error) (*plan, error) {
	l, repo, err := h.draft(ctx, req)
	if err != nil {
		return nil, err
	}
	listed := startListing(ctx, repo, l.Base)
	p, planErr := h.plan(ctx, l)
	files, err := listed()
	if err := cmp.Or(planErr, err); err != nil {
		return nil, err
	}
	if err := cmp.Or(checkCommand(l, p, files.base), vet(p)); err != nil {
		return nil, err
	}
	if err := h.vetOwned(l, req, files.base); err != nil {
		return nil, err
	}
	l.Declared = new(declaredIn(p.Settings))
	masked, count, err := h.maskEnvFiles(ctx, repo, files, secrets.Masker{Visible: p.EnvVisible, Replace: p.replacer(l)})
	if err != nil {
		return nil, err
	}
	l.Masked = count

	// On record first, so that whoever comes after a crash knows what to unwind.
	l.Partial = true
	h.lane, h.tree = l, h.worktree(l)
	if err := errors.Join(os.MkdirAll(h.dirs.Lanes(), 0o755), os.MkdirAll(h.dirs.Cache(l.Repository), 0o755), h.save()); err != nil {
		return nil, err
	}
	if err := h.tree.CreateFrom(ctx, files.base, masked); err != nil {
		_ = os.Remove(l.Dir) // Create has emptied it, unless it held an earlier lane's files
		return nil, errors.Join(err, h.store.Delete(context.Background(), l.ID))
	}
	if files.Dirty && req.Base == "" {
		h.warn("the lane starts from your last commit, without your uncommitted changes")
	}
	return p, nil
}

// draft describes the new lane.
func (h *hold) draft(ctx context.Context, req Request) (*lane.Lane, *worktree.Repo, error) {
	// Accepting settings is idle here, and is taken so that one command line serves a new lane and an old.
	if err := lane.CheckAccept(req.Accept, lane.AcceptTests, lane.AcceptSettings); err != nil {
		return nil, nil, err
	}
	repo, err := h.Repo(ctx, req.Dir)
	if err != nil {
		return nil, nil, err
	}
	l := &lane.Lane{
		ID: req.ID, Checkout: repo.Root, Repository: repo.CommonDir, Status: lane.Pending,
		Dir: filepath.Join(h.dirs.Lanes(), req.ID), LogDir: h.dirs.Logs, Created: time.Now().UTC(), Seed: rand.Text(),
	}
	l.Accept(req.Accept)
	if l.PolicyBase, err = h.store.PolicyVersion(ctx); err != nil {
		return nil, nil, err
	}
	if l.Base, err = repo.Resolve(ctx, cmp.Or(req.Base, "HEAD")); err != nil {
		return nil, nil, err
	}
	// Both are checked before the lane is on record: unwinding it removes them.
	if _, err := repo.Resolve(ctx, "refs/heads/"+l.Branch()); err == nil {
		return nil, nil, fault.Input("branch %s exists already", l.Branch()).Hint("choose another id, or: git branch -d %s", l.Branch())
	}
	if _, err := os.Lstat(l.Dir); err == nil {
		return nil, nil, fault.Input("%s is left from an earlier lane", l.Dir).Hint("choose another id, or take what you need from it and: laneward gc --force")
	}
	return l, repo, cmp.Or(h.amend(ctx, l, req.Spec), h.noteDatabaseURL(l))
}

// amend adds spec to what the lane remembers.
func (r *Runner) amend(ctx context.Context, l *lane.Lane, spec lane.Spec) error {
	if err := r.checkAfter(ctx, l, spec.After); err != nil {
		return err
	}
	typed := spec.Owned
	spec.Owned = nil
	for _, entry := range typed {
		owned, err := lane.ParseTyped(l.Checkout, entry)
		if err != nil {
			return err
		}
		spec.Owned = append(spec.Owned, owned)
	}
	spec = l.Spec.With(spec)
	if spec.ReadOnly && len(spec.Owned) > 0 {
		return fault.Input("a read-only lane cannot own paths").Hint("drop --read-only or --own")
	}
	l.Spec = spec
	return chooseAgent(&l.Spec)
}

// checkCommand catches a program that is in the checkout and not in the base,
// which would otherwise cost a lane to find out.
func checkCommand(l *lane.Lane, p *plan, base []git.Entry) error {
	if len(l.Spec.Command) == 0 || !strings.HasPrefix(l.Spec.Command[0], "./") || len(p.Setup)+len(l.Spec.After) > 0 {
		return nil
	}
	program := path.Clean(l.Spec.Command[0])
	// A link on the way to it may lead anywhere.
	if slices.ContainsFunc(base, func(e git.Entry) bool { return mounts.Within(program, e.Path) }) {
		return nil
	}
	return fault.Input("%s is not in the lane's base commit", l.Spec.Command[0]).
		Hint("commands start at the repository's root: commit it, or keep it outside and pass --mount FILE:/mnt/agent -- /mnt/agent")
}
