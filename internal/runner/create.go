package runner

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/remote"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// ErrExists is wrapped by the error for adding a lane whose id is taken.
var ErrExists = errors.New("exists already")

// Request names a lane and says what is wanted of it.
type Request struct {
	ID string
	// Dir is a directory of the repository. An existing lane needs none.
	Dir  string
	Base string
	// Dirty starts a new lane from the checkout as it is, with what is not committed.
	Dirty bool
	// Spec's owned paths are as the person typed them.
	Spec lane.Spec
	// Accept has the values of --accept.
	Accept []string
	// RefuseDoubts makes a *DoubtError of the warnings about owned paths, for a caller that can ask the person first.
	RefuseDoubts bool
	// InConductor says that this process will run the lane, so a secret in its environment will be found.
	InConductor bool
	// By says who asks, for the record of policy changes.
	By string
}

// checkStart refuses a request that names two places to start from.
func (req Request) checkStart() error {
	if req.Dirty && req.Base != "" {
		return fault.Input("--dirty cannot go with --base: it starts from your checkout as it is").Hint("drop one of them")
	}
	return nil
}

// Add creates a lane and leaves it pending.
func (r *Runner) Add(ctx context.Context, req Request) (*report.Lane, error) {
	locked, err := r.Recovery.LockID(ctx, req.ID, store.LockTimeout)
	if err != nil {
		return nil, err
	}
	defer locked.Unlock()
	ctx, done := locked.UntilStopped(ctx)
	defer done()
	if locked.Lane != nil {
		return nil, fault.Input("lane %s %w", req.ID, ErrExists).Hint("choose another id, or: laneward rm %s", req.ID)
	}
	_, err = r.create(ctx, locked, req, func(p *plan.Plan) error {
		r.warnOfQueueing(req, p)
		return nil
	})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	added := r.Reports.Of(locked.Lane)
	if err := locked.FlushFiles(); err != nil {
		return added, err
	}
	return added, locked.SaveFlushed()
}

// warnOfQueueing says what a conductor in the background would lack to run the lane.
func (r *Runner) warnOfQueueing(req Request, p *plan.Plan) {
	say := r.say(req.ID)
	if p.NotReady != nil && len(p.Agent.Command) > 0 {
		say.Warn("it cannot start yet: %v (%s)", p.NotReady, fault.HintOf(p.NotReady))
	}
	if req.InConductor {
		return
	}
	for _, name := range p.ShellOnly {
		say.Warn("%s is set only in this shell, where a background service will not find it: laneward secret set %[1]s", name)
	}
}

// create makes the lane whole, or leaves nothing of it. checkPlan may refuse its plan.
func (r *Runner) create(ctx context.Context, locked *store.Locked, req Request, checkPlan func(*plan.Plan) error) (*plan.Plan, error) {
	p, err := r.createPartial(ctx, locked, req, checkPlan)
	if err != nil {
		return nil, err
	}
	locked.Lane.FinishCreating()
	return p, locked.Save()
}

// createPartial is create without its last step. Until that step the lane is in
// no list, and recovery removes it if this process dies.
func (r *Runner) createPartial(ctx context.Context, locked *store.Locked, req Request, checkPlan func(*plan.Plan) error) (*plan.Plan, error) {
	l, repo, err := r.newLane(ctx, req)
	if err != nil {
		return nil, err
	}
	if req.Dirty {
		if err := r.startFromCheckout(ctx, l); err != nil {
			return nil, err
		}
	}
	waitForListing := plan.StartListing(ctx, repo, l.Base, r.Dirs.Cache(l.Repository))
	p, planErr := r.Planner.Plan(ctx, l)
	listing, err := waitForListing()
	if err := cmp.Or(planErr, err); err != nil {
		return nil, err
	}
	if err := checkCommand(l, p, listing.Base); err != nil {
		return nil, err
	}
	if l.Spec.IsRemote() {
		if err := remote.Check(l, p); err != nil {
			return nil, err
		}
	}
	if err := checkPlan(p); err != nil {
		return nil, err
	}
	if err := r.checkOwned(l, req, listing.Base); err != nil {
		return nil, err
	}
	given, err := r.Planner.Give(ctx, l, p, listing)
	if err != nil {
		return nil, err
	}
	l.AcceptDeclared(p.Settings.Declared())
	l.SetMasked(given.Hidden)

	if err := os.MkdirAll(r.Dirs.Lanes(), 0o755); err != nil {
		return nil, cmp.Or(r.Store.CheckRoom(), err)
	}
	// The record comes before the files, so that recovery knows what to remove after a crash.
	locked.SetLane(l)
	if err := files.JoinCache(ctx, r.Dirs, l.Repository, "", locked.Save); err != nil {
		return nil, cmp.Or(r.Store.CheckRoom(), err)
	}
	if err := locked.Tree.CreateFrom(ctx, listing.Base, given.Files); err != nil {
		_ = os.Remove(l.Dir) // CreateFrom has emptied it, unless it held an earlier lane's files
		return nil, errors.Join(err, locked.Delete())
	}
	for _, missing := range listing.Source.Submodules.Missing {
		r.say(l.ID).Warn("%s", missing)
	}
	r.Planner.WarnOfShortfall(ctx, l, listing.Base)
	r.Planner.WarnOfSecrets(ctx, l, listing.Source, given)
	if listing.Checkout.Dirty && req.Base == "" && !req.Dirty && !r.comesAfterDirty(ctx, l) {
		r.say(l.ID).Warn("the lane starts from your last commit, without your uncommitted changes; --dirty includes them")
	}
	return p, nil
}

// comesAfterDirty reports whether l gets uncommitted work through a lane that it comes after.
func (r *Runner) comesAfterDirty(ctx context.Context, l *lane.Lane) bool {
	return slices.ContainsFunc(l.Spec.After, func(id string) bool {
		earlier, err := r.Store.Get(ctx, id)
		return err == nil && (earlier.Dirty || r.comesAfterDirty(ctx, earlier))
	})
}

// startFromCheckout bases a new lane on the checkout as it is. With nothing uncommitted, that is HEAD.
func (r *Runner) startFromCheckout(ctx context.Context, l *lane.Lane) error {
	checkout, err := r.Planner.CommitCheckout(ctx, l)
	if err != nil {
		return err
	}
	checkout.Announce(r.say(l.ID))
	if checkout.Paths > 0 {
		l.StartFromUncommitted(checkout.Commit)
	}
	return nil
}

// newLane describes the lane that req asks for. It changes nothing.
func (r *Runner) newLane(ctx context.Context, req Request) (*lane.Lane, *gitrepo.Repo, error) {
	// Accepting settings does nothing here. It is allowed so that one command line serves a new lane and an old one.
	if err := lane.CheckAccept(req.Accept, lane.AcceptTests, lane.AcceptSettings); err != nil {
		return nil, nil, err
	}
	if err := req.checkStart(); err != nil {
		return nil, nil, err
	}
	repo, err := r.Repo(ctx, req.Dir)
	if err != nil {
		return nil, nil, err
	}
	policyVersion, err := r.Store.PolicyVersion(ctx)
	if err != nil {
		return nil, nil, err
	}
	base, err := repo.Resolve(ctx, cmp.Or(req.Base, "HEAD"))
	if err != nil {
		return nil, nil, err
	}
	if err := r.checkUnused(ctx, repo, req.ID); err != nil {
		return nil, nil, err
	}
	databaseURL, err := secrets.LookupEnvFiles(repo.Root, "DATABASE_URL")
	if err != nil {
		return nil, nil, err
	}
	l := &lane.Lane{
		ID: req.ID, Checkout: repo.Root, Repository: repo.CommonDir, Base: base,
		Dir: files.Dir(r.Dirs, req.ID), LogDir: r.Dirs.Logs, Created: time.Now().UTC(), Seed: rand.Text(),
		Status: lane.Pending, Partial: true, PolicyBase: policyVersion, DatabaseShape: services.Shape(databaseURL),
	}
	l.Accept(req.Accept)
	return l, repo, r.amend(ctx, l, req.Spec)
}

// checkUnused refuses an id whose branch or directory exists. Those may hold
// work, and removing a half-made lane would remove them too.
func (r *Runner) checkUnused(ctx context.Context, repo *gitrepo.Repo, id string) error {
	branch, dir := lane.BranchOf(id), files.Dir(r.Dirs, id)
	if _, err := repo.Resolve(ctx, "refs/heads/"+branch); err == nil {
		return fault.Input("branch %s exists already", branch).Hint("choose another id, or: git branch -d %s", branch)
	}
	if _, err := os.Lstat(dir); err == nil {
		return fault.Input("%s is left from an earlier lane", dir).Hint("choose another id, or take what you need from it and: laneward gc --force")
	}
	return nil
}

// checkCommand catches a program that is in the checkout and not in the base,
// which would otherwise cost a lane to find out.
func checkCommand(l *lane.Lane, p *plan.Plan, base []git.Entry) error {
	mayComeLater := len(p.Settings.Install)+len(p.Settings.Setup) > 0 || len(l.Spec.After) > 0
	if len(l.Spec.Command) == 0 || !strings.HasPrefix(l.Spec.Command[0], "./") || mayComeLater {
		return nil
	}
	program := path.Clean(l.Spec.Command[0])
	// The base may hold the program itself, or a symbolic link in place of one of its directories.
	if slices.ContainsFunc(base, func(e git.Entry) bool { return mounts.Within(program, e.Path) }) {
		return nil
	}
	return fault.Input("%s is not in the lane's base commit", l.Spec.Command[0]).
		Hint("commands start at the repository's root: commit it, pass --dirty, or keep it outside and pass --mount FILE:/mnt/agent -- /mnt/agent")
}
