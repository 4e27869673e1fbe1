package remote

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/remote/kube"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/poll"
)

// The pause between two looks at a Job starts at firstPause, and grows to longestPause while nothing changes.
const (
	firstPause   = 200 * time.Millisecond
	longestPause = 10 * time.Second
)

func nextPause(pause time.Duration) time.Duration { return min(pause+pause/4, longestPause) }

// follow keeps the lane up to date with its Job, until all that the pod has to give is at home.
// It waits out a cluster that does not answer, unless the lane is being stopped.
func (r *run) follow(ctx context.Context) error {
	job := r.lane.Job
	wasCutOff := false // by the look before this one
	for pause := firstPause; job.End == nil; pause = nextPause(pause) {
		if job.Stopping && job.Pod == "" {
			return r.giveUpJob(ctx, store.ErrStopped)
		}
		began := time.Now()
		heldBy, err := r.look(ctx)
		isCutOff := errors.Is(err, wire.ErrConnection)
		if isCutOff && time.Since(began) > longestPause { // it had been working
			pause, wasCutOff = firstPause, false
		}
		isPassing := isCutOff || errors.Is(err, kube.ErrUnreachable)
		switch {
		case r.lane.Job == nil:
			return err
		case job.End != nil:
			return nil
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case isCutOff && !wasCutOff:
			// The next look tells whether the pod has ended.
		case isPassing && !job.Stopping:
			heldBy = "there is no news of it: " + err.Error()
		case err != nil:
			return errors.Join(err, r.setHeldBy("there is no news of it: "+fault.Line(err, ": ")))
		}
		if err := r.setHeldBy(heldBy); err != nil {
			return err
		}
		wasCutOff = isCutOff
		if err := poll.Pause(ctx, pause); err != nil {
			return err
		}
	}
	return nil
}

// look asks the cluster about the Job. If its pod runs, look talks to that for as long as the
// connection lasts. It returns what the pod is waiting for, if anything.
func (r *run) look(ctx context.Context) (heldBy string, err error) {
	job := r.lane.Job
	state, err := r.cluster().Look(ctx, job.Name)
	if err != nil {
		return "", err
	}
	isReplaced := job.Pod != "" && state.Pod != job.Pod
	switch {
	case state.NeedsPerson && state.Phase == kube.Ended:
		return "", r.giveUpJob(ctx, fault.Host("%w, with the work that has come home kept: %s", container.ErrNeedsPerson, state.Why))
	case state.Phase == kube.Absent, state.Phase == kube.Ended, isReplaced:
		return "", r.giveUpJob(ctx, lostPod{cmp.Or(state.Why, "its pod was deleted")})
	case state.Phase == kube.Waiting:
		return state.Why, nil
	}
	err = r.talkTo(ctx, state.Pod)
	if errors.Is(err, wire.ErrConnection) && state.Why != "" && !job.Stopping {
		return state.Why, nil
	}
	return "", err
}

// giveUpJob deletes a Job in which the lane does not run, and returns why.
func (r *run) giveUpJob(ctx context.Context, why error) error {
	if r.lane.Job.Stopping {
		why = store.ErrStopped
	}
	r.deleteJob(ctx, r.lane.Job)
	r.lane.EndJob()
	return why
}

// setHeldBy records why the lane is not getting on, and tells the person if that is new.
func (r *run) setHeldBy(why string) error {
	if why == r.lane.Job.HeldBy {
		return nil
	}
	if why != "" {
		r.say.Warn("%s", why)
	}
	r.lane.SetHeldBy(why)
	return r.locked.Save()
}

func connect(ctx context.Context, cluster Cluster, pod string) (*wire.Client, error) {
	conn, err := cluster.Connect(ctx, pod)
	if err != nil {
		return nil, err
	}
	return wire.NewClient(ctx, conn)
}

// talkTo gives the pod its lane if it has none yet, and takes its news until the run has ended.
func (r *run) talkTo(ctx context.Context, pod string) error {
	client, err := connect(ctx, r.cluster(), pod)
	if err != nil {
		return err
	}
	defer client.Close()
	c := &collector{run: r, client: client}
	news, err := client.News(ctx, c.seen())
	if err != nil {
		return err
	}
	if err := r.setHeldBy(""); err != nil {
		return err
	}
	if news.Lane != nil && r.lane.Job.Pod == "" {
		return r.giveUpJob(ctx, errors.New("its pod has been given a lane by someone else"))
	}
	if news.Lane == nil {
		if err := r.sendOrGiveUp(ctx, client, pod); err != nil {
			return err
		}
	}

	ctx, stopOrdering := r.passOnOrders(ctx, client)
	defer stopOrdering()
	for {
		if news.Lane != nil {
			if err := c.take(ctx, news); err != nil || r.lane.Job.End != nil {
				return err
			}
		}
		if news, err = client.News(ctx, c.seen()); err != nil {
			return err
		}
		if news.Lane == nil {
			return errors.New("its pod has forgotten the lane")
		}
	}
}

// sendOrGiveUp gives a pod the lane. If it is certain that the pod has not started it, the Job is given up.
func (r *run) sendOrGiveUp(ctx context.Context, client *wire.Client, pod string) error {
	if r.lane.Job.Stopping {
		return r.giveUpJob(ctx, store.ErrStopped)
	}
	err := r.send(ctx, client, pod)
	if err == nil || ctx.Err() != nil || errors.Is(err, wire.ErrConnection) {
		return err
	}
	return r.giveUpJob(ctx, err)
}
