package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/remote/kube"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/util/fault"
)

// passOnOrders tells the pod what the person has said to the lane, now and whenever they say more.
// The context that it returns ends if that fails. Call stop before the client is closed.
func (r *run) passOnOrders(ctx context.Context, client *wire.Client) (_ context.Context, stop func()) {
	e, id, isStopping := r.executor, r.lane.ID, r.lane.Job.Stopping
	ctx, fail := context.WithCancelCause(ctx)
	changes, stopWatching := e.Store.WatchPolicy()
	var passing sync.WaitGroup
	passing.Go(func() {
		// The first orders always go out. Those of the process before may not have arrived.
		version, revisions := int64(-1), -1
		for latest := range changes {
			l, err := e.Store.Get(ctx, id)
			if err == nil && (latest != version || len(l.Revisions) != revisions) {
				version, revisions = latest, len(l.Revisions)
				err = e.order(ctx, client, l, wire.Orders{Revisions: l.Revisions, Stop: isStopping})
			}
			if err != nil {
				fail(err)
				return
			}
		}
	})
	return ctx, func() {
		fail(nil)
		stopWatching()
		passing.Wait()
	}
}

// order sends a pod orders, with the lane's allowlist as it is now.
func (e *Executor) order(ctx context.Context, client *wire.Client, l *lane.Lane, orders wire.Orders) error {
	before, _ := allowlist.NotedInForce(l.Dir) // without it, the presets are expanded again
	policy, err := e.Allowlists.Snapshot(ctx, l.Subject(), before.Registries)
	if err != nil {
		return err
	}
	orders.Policy = &policy
	if err := client.Post(ctx, wire.Order, orders); err != nil {
		return err
	}
	if policy.Resolved.Version > before.Version { // otherwise the pod has ignored it
		allowlist.NoteInForce(l.Dir, policy.Resolved)
	}
	return nil
}

const (
	// deliveryTimeout is how long `allow` and `revoke` wait for a pod, and maxDeliveries how many they call at once.
	deliveryTimeout = 20 * time.Second
	maxDeliveries   = 8
)

// Deliver takes a change of policy to the pods of the lanes that it bears on, whether or
// not a process follows them. It serves as allowlist.Lists.Deliver.
func (e *Executor) Deliver(ctx context.Context, change lane.PolicyChange) error {
	running, err := e.Store.In(ctx, lane.Running)
	if err != nil {
		return err
	}
	var deliveries errgroup.Group
	deliveries.SetLimit(maxDeliveries)
	failures := make([]error, len(running))
	for i, l := range running {
		isInPod := l.Job != nil && l.Job.Pod != "" && l.Job.End == nil
		if isInPod && change.BearsOn(l) {
			deliveries.Go(func() error {
				failures[i] = e.deliverTo(ctx, l)
				return nil
			})
		}
	}
	_ = deliveries.Wait() // their errors are in failures
	return errors.Join(failures...)
}

func (e *Executor) deliverTo(ctx context.Context, l *lane.Lane) error {
	ctx, cancel := context.WithTimeoutCause(ctx, deliveryTimeout, errors.New("its pod does not answer"))
	defer cancel()
	version, err := e.Store.PolicyVersion(ctx)
	if err != nil {
		return err
	}
	if has, ok := allowlist.NotedInForce(l.Dir); ok && has.Version >= version {
		return nil // the process that follows it was quicker
	}
	cluster := e.Cluster(l.Job.Context, l.Job.Namespace)
	client, err := connect(ctx, cluster, l.Job.Pod)
	if err == nil {
		defer client.Close()
		err = e.order(ctx, client, l, wire.Orders{})
	}
	if err == nil || hasEnded(ctx, cluster, l.Job) {
		return nil
	}
	return fmt.Errorf("the remote lane %s has not got it: %s", l.ID, fault.Line(err, ": "))
}

// hasEnded reports whether it is certain that nothing runs in a Job.
func hasEnded(ctx context.Context, cluster Cluster, job *lane.Job) bool {
	state, err := cluster.Look(ctx, job.Name)
	return err == nil && (state.Phase == kube.Absent || state.Phase == kube.Ended)
}
