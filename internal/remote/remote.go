// Package remote runs a lane on the person's Kubernetes cluster. Call Executor.Run with a
// locked lane that is running; that is the whole path, from the Job to the verdict.
//
// The lane's record names its Job before that exists, and until its result is at home. So a process
// that dies loses nothing, and the next to call Run goes on where it was.
//
//	kube      makes, watches and deletes the Job, through the person's kubectl
//	wire      is what home and the pod say to each other
//	homepack  takes the lane's HOME from one pod to the next
package remote

import (
	"context"
	"errors"
	"io"
	"net"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/remote/kube"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/progress"
)

// Cluster is one namespace of a cluster. kube.Cluster documents the methods.
type Cluster interface {
	Create(context.Context, kube.Job) error
	Look(ctx context.Context, job string) (kube.State, error)
	Connect(ctx context.Context, pod string) (net.Conn, error)
	Delete(ctx context.Context, job string) error
}

// Kubectl returns the real Cluster.
func Kubectl(context, namespace string) Cluster {
	return kube.Cluster{Context: context, Namespace: namespace}
}

// Executor runs one person's remote lanes.
type Executor struct {
	// Version is Laneward's, which the pod's must equal.
	Version    string
	Cluster    func(context, namespace string) Cluster
	Dirs       home.Dirs
	Store      *store.Store
	Allowlists *allowlist.Lists
	Containers *container.Host
	Planner    *plan.Planner
	Progress   progress.Reporter
}

// Options say how a lane is run.
type Options struct {
	// Plan returns the lane's plan. It is called only when a pod is to be given the lane.
	Plan        func(context.Context) (*plan.Plan, error)
	MaxAttempts int
	// Output gets a copy of what the lane prints from now on.
	Output io.Writer
	// Began is when the person asked.
	Began time.Time
}

const (
	// maxLostPods is how many pods in a row may be lost before that counts as an error. One that has lasted for headway starts the count again.
	maxLostPods = 3
	headway     = 10 * time.Minute
	// stopTimeout is how long a lane gets to stop and come home.
	stopTimeout = 50 * time.Second
)

// A lostPod is the error for a pod that has ended before its lane did. That costs no attempt.
type lostPod struct{ why string }

func (e lostPod) Error() string { return e.why }

// Run runs a lane in a Job until it has a verdict or a wait. If the lane has a Job already, Run follows that one.
// The caller must then call Recoverer.Settle and save the lane.
//
// If the person stops the lane, Run brings its work home first. If ctx ends in any other way, the Job goes on.
func (e *Executor) Run(ctx context.Context, locked *store.Locked, o Options) error {
	r := e.newRun(locked, o)
	for lost := 1; ; lost++ {
		err := r.inOneJob(ctx)
		if r.lane.Job != nil && isStop(context.Cause(ctx)) {
			return r.stop(ctx)
		}
		why, isLost := errors.AsType[lostPod](err)
		if !isLost {
			return err
		}
		if time.Since(r.options.Began) > headway {
			lost = 1
		}
		if lost == maxLostPods {
			return fault.Host("%d pods in a row were lost; the last: %w", lost, err).Hint(fault.Doctor)
		}
		r.say.Warn("%s; it goes on in another, from the work that has come home, and no attempt is spent", why)
		r.options.Began = time.Now()
		if err := recovery.RecoverRefusals(locked); err != nil {
			return err
		}
	}
}

// isStop reports whether the person has stopped the lane, with `stop` or Ctrl-C. A terminal that closes only leaves it to itself.
func isStop(cause error) bool {
	interrupt, ok := errors.AsType[sandbox.Interrupt](cause)
	return errors.Is(cause, store.ErrStopped) || ok && interrupt.Signal == syscall.SIGINT
}

// Stop ends the run of a lane that has a Job, and brings its work home. It returns store.ErrStopped, unless the
// verdict came first. If the pod cannot be reached, the lane keeps its Job, and is stopped by whoever next reaches it.
func (e *Executor) Stop(ctx context.Context, locked *store.Locked) error {
	return e.newRun(locked, Options{Output: io.Discard}).stop(ctx)
}

// Abandon gives up whatever Jobs a lane has, with all that has not come home. It deletes them if it can.
func (e *Executor) Abandon(ctx context.Context, locked *store.Locked) {
	r := e.newRun(locked, Options{Output: io.Discard})
	if r.lane.Job != nil {
		r.deleteJob(ctx, r.lane.Job)
		r.lane.EndJob()
	}
	r.deleteKeptJob(ctx)
}

// A run is one call of Run or Stop.
type run struct {
	executor *Executor
	locked   *store.Locked
	lane     *lane.Lane
	options  Options
	say      progress.Printer
	output   io.Writer
	// launch is set if this run has made the lane's present Job.
	launch *launch
	// messages counts those of the pod that have been shown.
	messages int
}

func (e *Executor) newRun(locked *store.Locked, o Options) *run {
	return &run{executor: e, locked: locked, lane: locked.Lane, options: o, say: e.Progress.For(locked.ID), output: plain.NewWriter(o.Output)}
}

func (r *run) cluster() Cluster { return r.executor.Cluster(r.lane.Job.Context, r.lane.Job.Namespace) }

// inOneJob makes a Job if the lane has none, and follows it to its end.
func (r *run) inOneJob(ctx context.Context) error {
	if r.lane.Job == nil {
		if err := r.createJob(ctx); err != nil {
			return err
		}
	}
	if err := r.follow(ctx); err != nil {
		return err
	}
	return r.conclude(ctx)
}

func (r *run) stop(ctx context.Context) error {
	r.lane.StopJob()
	if err := r.locked.Save(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), stopTimeout, errors.New("its pod has not stopped in time"))
	defer cancel()
	err := r.inOneJob(ctx)
	if r.lane.Job == nil {
		return err
	}
	next := "it is stopped as soon as laneward serve or laneward stop reaches it"
	if fault.IsInput(err) && fault.HintOf(err) != "" {
		next = fault.HintOf(err) + "; then stop it again"
	}
	return fault.Host("lane %s is still in its Job: %w", r.lane.ID, err).
		Hint("%s; to give up its pod, and the edits that have not come home: laneward stop --force %s", next, r.lane.ID)
}
