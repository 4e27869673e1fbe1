// Package runner holds the operations that change lanes: add, run, check, exec,
// approve, apply, integrate, stop and rm. The CLI, the hub and the channels all call these.
//
// Call Open for a Runner. Each operation locks its lane, and leaves the work to
// the packages beneath. None needs a daemon: processes share the store and its locks.
package runner

import (
	"context"
	"os"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/attempt"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/remote"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner/apply"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/toolhost"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// Options say which lanes a Runner works on, and how.
type Options struct {
	Dirs     home.Dirs
	Progress progress.Reporter
	// Version is Laneward's, for verdicts to record.
	Version string
	// Runtime is nil for Podman.
	Runtime container.Runtime
	// Cluster is nil for the person's kubectl.
	Cluster func(context, namespace string) remote.Cluster
}

// Runner operates on one person's lanes. Its fields are the parts that it is
// made of, for what needs no lock on a lane, such as Reports.Show or Allowlists.Set.
type Runner struct {
	Dirs       home.Dirs
	Progress   progress.Reporter
	Store      *store.Store
	Allowlists *allowlist.Lists
	Containers *container.Host
	Services   *services.Host
	Planner    *plan.Planner
	Tools      *toolhost.Host
	Remover    *removal.Remover
	Recovery   *recovery.Recoverer
	Supervisor *attempt.Supervisor
	Remote     *remote.Executor
	Reports    *report.Reader

	options Options
}

// Open opens the person's state, creating it if there is none. If the current
// directory is in a repository that has moved, its lanes follow it.
func Open(ctx context.Context, o Options) (*Runner, error) {
	apply.UndoAll(ctx, o.Dirs, o.Progress)
	s, err := store.Open(ctx, o.Dirs)
	if err != nil {
		return nil, err
	}
	if o.Runtime == nil {
		o.Runtime = container.Podman()
	}
	if o.Cluster == nil {
		o.Cluster = remote.Kubectl
	}
	r := assemble(s, o)
	r.removeAbandonedLanes(ctx)
	if here, err := os.Getwd(); err == nil {
		r.Recovery.FindMoved(ctx, here)
	}
	return r, nil
}

// assemble makes the parts, from the bottom up.
func assemble(s *store.Store, o Options) *Runner {
	dirs, reporter := o.Dirs, o.Progress
	r := &Runner{Dirs: dirs, Progress: reporter, Store: s, options: o}
	r.Allowlists = &allowlist.Lists{Dirs: dirs, Store: s, Progress: reporter}
	r.Containers = &container.Host{Dirs: dirs, Runtime: o.Runtime, Progress: reporter}
	r.Services = &services.Host{Containers: r.Containers, Progress: reporter}
	r.Planner = &plan.Planner{
		Dirs: dirs, Store: s, Progress: reporter,
		Allowlists: r.Allowlists, Containers: r.Containers, Services: r.Services,
	}
	r.Allowlists.AskImage = r.Planner.AskImage
	r.Tools = &toolhost.Host{
		Dirs: dirs, Store: s, Progress: reporter,
		Allowlists: r.Allowlists, Containers: r.Containers, Planner: r.Planner,
	}
	r.Remover = &removal.Remover{Dirs: dirs, Store: s, Progress: reporter, Containers: r.Containers, Services: r.Services}
	r.Recovery = &recovery.Recoverer{
		Dirs: dirs, Store: s, Progress: reporter,
		Containers: r.Containers, Services: r.Services, Planner: r.Planner, Remover: r.Remover,
	}
	r.Supervisor = &attempt.Supervisor{
		Dirs: dirs, Store: s, Progress: reporter, Version: o.Version,
		Allowlists: r.Allowlists, Containers: r.Containers, Services: r.Services, Planner: r.Planner, Tools: r.Tools, Recovery: r.Recovery,
	}
	r.Remote = &remote.Executor{
		Dirs: dirs, Store: s, Progress: reporter, Version: o.Version, Cluster: o.Cluster,
		Allowlists: r.Allowlists, Containers: r.Containers, Planner: r.Planner,
	}
	r.Allowlists.Deliver = r.Remote.Deliver
	r.Reports = &report.Reader{
		Dirs: dirs, Store: s, Progress: reporter,
		Allowlists: r.Allowlists, Services: r.Services, Recovery: r.Recovery,
	}
	return r
}

// Close releases the state.
func (r *Runner) Close() error { return r.Store.Close() }

// Repo finds the person's checkout that holds dir.
func (r *Runner) Repo(ctx context.Context, dir string) (*gitrepo.Repo, error) {
	return files.FindCheckout(ctx, r.Dirs, dir)
}

// Settings says where the settings for a checkout come from.
func (r *Runner) Settings(checkout string) config.Source { return config.SourceFor(r.Dirs, checkout) }

// Vault holds the person's stored secrets.
func (r *Runner) Vault() secrets.Vault { return secrets.Vault{Dir: r.Dirs.Secrets()} }

func (r *Runner) say(laneID string) progress.Printer { return r.Progress.For(laneID) }
