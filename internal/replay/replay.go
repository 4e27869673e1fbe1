// Package replay writes a judged lane to a bundle, and judges a bundle again on
// any machine. Export writes one, and Run replays one and compares the verdicts.
// Package bundle, beneath this one, is the file format.
package replay

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/laneward/laneward/internal/attempt"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/propose"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// Options name a bundle to judge again, and all that the person lets it have.
type Options struct {
	File string
	// Checkout is a directory of the repository that has the base of a thin bundle.
	Checkout string
	// Spec holds the person's own flags. Nothing else reaches into the host.
	Spec lane.Spec
	// Rerun runs the agent again; Keep leaves the lane in the person's state.
	Rerun, Keep bool
	// Toolchains mounts this host's in place of those that the lane had.
	Toolchains bool
	// Build and Pull permit those ways to an image; Offline keeps Laneward's own from trying a registry.
	Build, Pull, Offline bool

	// Dirs are the person's, and need not exist.
	Dirs     home.Dirs
	Version  string
	Progress progress.Reporter
	// Output takes that of the agent.
	Output io.Writer
}

// A replay is one call of Run.
type replay struct {
	options Options
	parts   bundle.Dir
	record  *bundle.Record

	// These are set once the lane has an id.
	runner *runner.Runner
	locked *store.Locked
	say    progress.Printer
}

// maxRerunAttempts bounds what a bundle can have an agent spend.
const maxRerunAttempts = 3

// Run judges the bundle's lane as any other is judged, and compares the verdicts.
func Run(ctx context.Context, o Options) (_ *Result, err error) {
	began := time.Now()
	// The lane's own plan guards only the state that the lane is in, which may not be the person's.
	protected := plan.ProtectedPaths(o.Dirs, "", "")
	for _, entry := range o.Spec.Mounts {
		if _, err := mounts.Resolve(entry, protected); err != nil {
			return nil, err
		}
	}
	temp, err := newTempState(ctx, o)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, temp.discard(ctx)) }()

	x := &replay{options: o, parts: bundle.Dir(filepath.Join(temp.runner.Dirs.State, "bundle")), runner: temp.runner}
	if err := x.openBundle(ctx, protected); err != nil {
		return nil, err
	}
	if err := x.prepareHost(ctx); err != nil {
		return nil, err
	}
	if o.Keep {
		if x.runner, err = runner.Open(ctx, runner.Options{Dirs: o.Dirs, Progress: o.Progress, Version: o.Version}); err != nil {
			return nil, err
		}
		defer x.runner.Close()
	} else if err := os.Symlink(o.Dirs.Secrets(), x.runner.Dirs.Secrets()); err != nil { // for --secret, and an agent's key
		return nil, err
	}

	if x.locked, err = lockFreeID(ctx, x.runner, x.record.ID); err != nil {
		return nil, err
	}
	defer x.locked.Unlock()
	x.say = o.Progress.For(x.locked.ID)
	ctx, done := x.locked.UntilStopped(ctx)
	defer done()
	defer func() {
		if err != nil && x.locked.Lane != nil {
			err = errors.Join(err, x.runner.Remover.Destroy(ctx, x.locked))
		}
	}()
	p, err := x.rebuild(ctx)
	if err != nil {
		return nil, err
	}
	if err := x.judge(ctx, p, began); err != nil {
		return nil, err
	}
	return x.compare(ctx)
}

// openBundle unpacks the bundle, and finds on this host what it does not hold.
func (x *replay) openBundle(ctx context.Context, protected []mounts.Protected) (err error) {
	if err := os.Mkdir(string(x.parts), 0o700); err != nil {
		return err
	}
	if x.record, err = x.parts.Open(ctx, x.options.File); err != nil {
		return err
	}
	if x.options.Toolchains {
		host := propose.Host{Run: propose.RunOnHost, Protected: protected}
		entries, env, err := host.Toolchains(ctx, x.record.RunConfig.HostInputs.Mounts)
		if err != nil {
			return err
		}
		x.options.Spec.Mounts = append(entries, x.options.Spec.Mounts...)
		x.options.Spec.Env = append(env, x.options.Spec.Env...)
	}
	if x.parts.Has(bundle.Source) {
		return nil
	}
	// A thin bundle takes its base from the person's checkout.
	repo, err := files.FindCheckout(ctx, x.options.Dirs, cmp.Or(x.options.Checkout, "."))
	if err != nil {
		return fault.Input("the bundle is thin, so it needs a checkout: %w", err).Hint("run this in one that has commit %s, or name it with --checkout", x.record.Origin)
	}
	return x.parts.Put(bundle.Source, func(w io.Writer) error {
		return repo.ExportCommit(ctx, x.record.Origin, x.record.SourceLFS, filepath.Join(string(x.parts), "git"), w)
	})
}

// lockFreeID locks the wanted id, or else the first like it that no lane has.
func lockFreeID(ctx context.Context, r *runner.Runner, wanted string) (*store.Locked, error) {
	for n := 1; ; n++ {
		id := wanted
		if n > 1 {
			id = fmt.Sprintf("%.58s-%d", wanted, n)
		}
		locked, err := r.Store.Lock(ctx, id, 0)
		if errors.Is(err, store.ErrBusy) {
			continue
		} else if err != nil {
			return nil, err
		}
		if locked.Lane == nil && !fileio.Exists(files.Dir(r.Dirs, id)) {
			return locked, nil
		}
		locked.Unlock()
	}
}

// judge gives the rebuilt lane its verdict.
func (x *replay) judge(ctx context.Context, p *plan.Plan, began time.Time) (err error) {
	session, err := x.runner.Supervisor.Open(ctx, x.locked, p)
	if err != nil {
		return err
	}
	defer func() { err = session.Close(ctx, err) }()
	if err := session.Start(ctx); err != nil {
		return err
	}
	err = x.runLane(ctx, session, began)
	if err := session.Finish(ctx, err); err != nil || !x.options.Keep {
		return err
	}
	// The checks had a copy. For the person's shell, ready the worktree as it was for the agent.
	failure, err := session.SetUp(ctx)
	if failure != nil {
		x.say.Warn("in the lane that is kept, %s", failure.Detail)
	}
	return err
}

// runLane runs the agent only for a rerun. Otherwise the lane goes straight to the judge.
func (x *replay) runLane(ctx context.Context, session *attempt.Session, began time.Time) error {
	// That setup failed before the agent could start is one claim of the record that can be tested.
	if l := x.locked.Lane; l.FailedInSetup() {
		failure, err := session.SetUp(ctx)
		if err != nil {
			return err
		}
		l.ReplaceSetupFailure(failure)
	}
	return session.Run(ctx, attempt.Options{
		Streams: container.Streams{Stdout: x.options.Output}, MaxAttempts: min(max(x.record.Attempts, 1), maxRerunAttempts), Began: began,
	})
}
