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
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/transfer"
)

// Options name a bundle to judge again, and all that the person lets it have.
type Options struct {
	File string
	// Checkout is a directory of the repository that has the base of a thin bundle.
	Checkout string
	// Spec holds the person's own flags. Only they can give the lane a mount, a variable or a secret of this host.
	Spec lane.Spec
	// Rerun runs the agent again. Without it the recorded change is judged.
	Rerun bool
	// Keep leaves the lane among the person's own. Without it the lane is removed afterwards.
	Keep bool
	// Toolchains mounts this host's toolchains in place of those that the lane had.
	Toolchains bool
	// Build permits building the bundle's Containerfile, and Pull permits fetching the image that it names.
	Build, Pull bool
	// Offline builds Laneward's own images without trying a registry.
	Offline bool

	// Dirs are the person's, and need not exist.
	Dirs     home.Dirs
	Version  string
	Progress progress.Reporter
	// Output receives what the agent prints.
	Output io.Writer
}

// A replayer holds the state of one call of Run.
type replayer struct {
	options Options
	parts   bundle.Dir
	record  *bundle.Record

	// These are set once the lane has an id.
	runner *runner.Runner
	locked *store.Locked
	say    progress.Printer
}

// maxRerunAttempts limits the attempts of a rerun, since the bundle chooses their number and the person pays for them.
const maxRerunAttempts = 3

// Run judges the bundle's lane as any other is judged, and compares the verdicts.
func Run(ctx context.Context, o Options) (_ *Result, err error) {
	began := time.Now()
	// The lane's plan keeps mounts away only from the lane's own state, which may be a temporary one. So check the person's here.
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

	rp := &replayer{options: o, parts: bundle.Dir(filepath.Join(temp.runner.Dirs.State, "bundle")), runner: temp.runner}
	if err := rp.openBundle(ctx, protected); err != nil {
		return nil, err
	}
	if err := rp.prepareHost(ctx); err != nil {
		return nil, err
	}
	if o.Keep {
		if rp.runner, err = runner.Open(ctx, runner.Options{Dirs: o.Dirs, Progress: o.Progress, Version: o.Version}); err != nil {
			return nil, err
		}
		defer rp.runner.Close()
	} else if err := rp.shareWithTempState(); err != nil {
		return nil, err
	}

	if rp.locked, err = lockFreeID(ctx, rp.runner, rp.record.ID); err != nil {
		return nil, err
	}
	defer rp.locked.Unlock()
	rp.say = o.Progress.For(rp.locked.ID)
	ctx, done := rp.locked.UntilStopped(ctx)
	defer done()
	defer func() {
		if err != nil && rp.locked.Lane != nil {
			err = errors.Join(err, rp.runner.Remover.Destroy(ctx, rp.locked))
		}
	}()
	p, err := rp.rebuild(ctx)
	if err != nil {
		return nil, err
	}
	if err := rp.judge(ctx, p, began); err != nil {
		return nil, err
	}
	return rp.result(ctx)
}

// openBundle unpacks the bundle, and finds on this host what it does not hold.
func (rp *replayer) openBundle(ctx context.Context, protected []mounts.Protected) (err error) {
	if err := os.Mkdir(string(rp.parts), 0o700); err != nil {
		return err
	}
	if rp.record, err = rp.parts.Open(ctx, rp.options.File); err != nil {
		return err
	}
	if rp.options.Toolchains {
		host := toolchain.ThisHost(protected)
		entries, env, err := host.Replacing(ctx, rp.record.RunConfig.HostInputs.Mounts)
		if err != nil {
			return err
		}
		rp.options.Spec.Mounts = append(entries, rp.options.Spec.Mounts...)
		rp.options.Spec.Env = append(env, rp.options.Spec.Env...)
	}
	if rp.parts.Has(bundle.Source) {
		return nil
	}
	// A thin bundle takes its base from the person's checkout.
	repo, err := files.FindCheckout(ctx, rp.options.Dirs, cmp.Or(rp.options.Checkout, "."))
	if err != nil {
		return fault.Input("the bundle is thin, so it needs a checkout: %w", err).Hint("run this in one that has commit %s, or name it with --checkout", rp.record.Origin)
	}
	return rp.parts.Put(bundle.Source, func(w io.Writer) error {
		return transfer.ExportCommit(ctx, repo, rp.record.Origin, rp.record.Submodules, rp.record.SourceLFS, filepath.Join(string(rp.parts), "git"), w)
	})
}

// lockFreeID locks the wanted id. If a lane has that, it tries wanted-2, wanted-3 and so on.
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
func (rp *replayer) judge(ctx context.Context, p *plan.Plan, began time.Time) (err error) {
	session, err := rp.runner.Supervisor.Open(ctx, rp.locked, p)
	if err != nil {
		return err
	}
	defer func() { err = session.Close(ctx, err) }()
	if err := session.Start(ctx); err != nil {
		return err
	}
	err = rp.runLane(ctx, session, began)
	if err := session.Finish(ctx, err); err != nil {
		return err
	}
	if l := rp.locked.Lane; l.Verdict == nil && l.Wait != nil {
		return fmt.Errorf("the agent could not be run again, since %s; try after %s", l.Wait.Why(), l.Wait.Until.Local().Format(time.DateTime))
	}
	if !rp.options.Keep {
		return nil
	}
	// The checks ran on a copy. Run setup in the worktree too, so that a shell there finds what the agent found.
	failure, err := session.SetUp(ctx)
	if failure != nil {
		rp.say.Warn("in the lane that is kept, %s", failure.Detail)
	}
	return err
}

// runLane runs the agent only for a rerun. Otherwise the lane goes straight to the judge.
func (rp *replayer) runLane(ctx context.Context, session *attempt.Session, began time.Time) error {
	// If the record says that setup failed before the agent could start, run setup to see whether it fails here too.
	if l := rp.locked.Lane; l.FailedInSetup() {
		failure, err := session.SetUp(ctx)
		if err != nil {
			return err
		}
		l.ReplaceSetupFailure(failure)
	}
	return session.Run(ctx, attempt.Options{
		Streams: container.Streams{Stdout: rp.options.Output}, MaxAttempts: min(max(rp.record.Attempts, 1), maxRerunAttempts), Began: began,
	})
}

// shareWithTempState gives the temporary state the person's secrets, for --secret and an agent's key, and for a rerun their presets.
func (rp *replayer) shareWithTempState() error {
	persons, temporary := rp.options.Dirs, rp.runner.Dirs
	if err := os.Symlink(persons.Secrets(), temporary.Secrets()); err != nil {
		return err
	}
	if !rp.options.Rerun {
		return nil
	}
	return config.CopyAgents(persons, temporary)
}
