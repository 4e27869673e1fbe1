package kube

import (
	"context"
	"strings"
	"time"
)

// Phase is how far a Job has come.
type Phase int

const (
	// Absent means that there is neither the Job nor a pod of it.
	Absent Phase = iota
	// Waiting means that there is no pod yet, or that it waits for a node, its image or its container.
	Waiting
	// Running means that the pod's container runs. It still does during the grace period
	// after the pod or its Job was deleted.
	Running
	// Ended means that the pod has ended or is gone, and that the Job will make no other.
	Ended
)

func (p Phase) String() string {
	return [...]string{Absent: "absent", Waiting: "waiting", Running: "running", Ended: "ended"}[p]
}

// State is what the cluster says of a Job.
type State struct {
	Phase Phase
	Pod   string // the pod's name, or "" if there is none
	// Why says what is wrong, in one line that is safe to print, or is "". Like
	// an error's text, it starts in lower case and has no full stop.
	Why string
	// NeedsPerson is set with Ended, if another Job would end in the same way.
	NeedsPerson bool
}

// AwaitsNode reports whether the pod waits because no node takes it.
func (s State) AwaitsNode() bool { return strings.HasPrefix(s.Why, noNode) }

const (
	// usualStart is how long a pod may take to run before Look reads events to learn why.
	usualStart = 5 * time.Second
	// lostAfter is how long after its grace period a deleted pod counts as ended, although
	// its node has not said so. A node that is down never does.
	lostAfter = 2 * time.Minute
)

// Look returns the state of a Job. It refuses a pod that has no user namespace, so that nothing is sent to one.
func (c Cluster) Look(ctx context.Context, name string) (State, error) {
	job, pod, err := c.find(ctx, name)
	if err != nil {
		return State{}, err
	}
	state := stateOf(job, pod, time.Now())
	if pod != nil && state.Phase != Ended && !hasUserNamespace(pod.Spec.HostUsers) {
		return State{}, noUserNamespace()
	}
	if state.Phase != Waiting || state.Why != "" {
		return state, nil
	}
	waiting := pod
	if pod == nil {
		waiting = job
	}
	if time.Since(waiting.Metadata.CreationTimestamp).Abs() > usualStart { // the cluster's clock may be ahead
		state.Why = c.whyFromEvents(ctx, waiting)
	}
	return state, nil
}

// stateOf judges a Job and its pod. Either may be nil.
func stateOf(job, pod *object, now time.Time) State {
	switch {
	case job == nil && pod == nil:
		return State{Phase: Absent}
	case pod == nil:
		return stateWithoutPod(job)
	}
	state := State{Pod: pod.Metadata.Name}
	switch {
	case pod.hasEnded():
		state.Phase = Ended
		state.Why, state.NeedsPerson = whyEnded(job, pod)
	case pod.isBeingDeleted() && now.Sub(pod.Metadata.DeletionTimestamp) > lostAfter:
		state.Phase = Ended
		state.Why = whyRemoved(job, pod) + ", and " + nodeIsSilent(pod)
	case pod.container().Running != nil:
		state.Phase = Running
		state.Why = whyAtRisk(job, pod)
	default:
		state.Phase = Waiting
		state.Why = whyWaiting(job, pod)
	}
	return state
}

func stateWithoutPod(job *object) State {
	status := job.Status
	switch {
	case jobFailure(job) == "DeadlineExceeded":
		return State{Phase: Ended, Why: deadlinePassed}
	case jobFailure(job) == "PodFailurePolicy":
		return State{Phase: Ended, Why: "the pod was evicted or preempted"}
	case job.isBeingDeleted():
		return State{Phase: Ended, Why: jobDeleted}
	case jobFailure(job) != "", status.Failed+status.Succeeded > 0,
		len(status.UncountedTerminatedPods.Failed)+len(status.UncountedTerminatedPods.Succeeded) > 0:
		return State{Phase: Ended, Why: podDeleted}
	case job.Spec.Suspend:
		return State{Phase: Waiting, Why: "the Job is suspended, by a person or by a queue such as Kueue"}
	}
	return State{Phase: Waiting}
}

// jobFailure returns the reason for which a Job has failed, or will when its pod has ended, or "". The Job may be nil.
func jobFailure(job *object) string {
	for _, conditionType := range []string{"Failed", "FailureTarget"} {
		if c := job.condition(conditionType); c.holds() {
			return c.Reason
		}
	}
	return ""
}
