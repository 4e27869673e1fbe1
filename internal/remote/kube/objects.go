package kube

import (
	"context"
	"slices"
	"time"
)

// An object is a Job or a pod as the API server returns it, with only the fields that Laneward reads.
type object struct {
	Kind     string
	Metadata struct {
		Name, UID         string
		CreationTimestamp time.Time
		DeletionTimestamp time.Time // when the grace period ends; zero unless it is being deleted
		OwnerReferences   []owner
	}
	Spec struct {
		// Of a Job:
		Suspend  bool
		Template struct {
			Spec struct {
				HostUsers  *bool
				Containers []struct{ SecurityContext struct{ ProcMount string } }
			}
		}
		// Of a pod:
		HostUsers *bool
		NodeName  string
	}
	Status struct {
		Conditions []condition
		// Of a Job:
		Failed, Succeeded       int
		UncountedTerminatedPods struct{ Failed, Succeeded []string }
		// Of a pod:
		Phase, Reason, Message string
		ContainerStatuses      []struct {
			Name  string
			State containerState
		}
	}
}

type owner struct{ Kind, Name, UID string }

type condition struct{ Type, Status, Reason, Message string }

// A containerState has at most one field set.
type containerState struct {
	Waiting    *struct{ Reason, Message string }
	Running    *struct{}
	Terminated *termination
}

type termination struct {
	ExitCode              int
	Reason, Message       string
	StartedAt, FinishedAt time.Time
}

// condition returns the object's condition of that type, or the zero one. The object may be nil.
func (o *object) condition(conditionType string) condition {
	if o == nil {
		return condition{}
	}
	for _, c := range o.Status.Conditions {
		if c.Type == conditionType {
			return c
		}
	}
	return condition{}
}

func (c condition) holds() bool { return c.Status == "True" }

func (o *object) isBeingDeleted() bool { return !o.Metadata.DeletionTimestamp.IsZero() }

// container returns the state of Laneward's container in a pod.
func (o *object) container() containerState {
	for _, status := range o.Status.ContainerStatuses {
		if status.Name == containerName {
			return status.State
		}
	}
	return containerState{}
}

// find returns our Job of that name and its pod. Either is nil if there is none.
func (c Cluster) find(ctx context.Context, name string) (job, pod *object, err error) {
	var list struct{ Items []*object }
	if err := c.decode(ctx, &list, nil, "get", "jobs.batch,pods", selector(name), "--output=json"); err != nil {
		return nil, nil, err
	}
	for _, item := range list.Items {
		if item.Kind == "Job" && item.Metadata.Name == name {
			job = item
		}
	}
	// A copy of the pod has its labels too. A pod outlives its Job for the grace period.
	isOurJob := func(o owner) bool {
		return o.Kind == "Job" && o.Name == name && (job == nil || o.UID == job.Metadata.UID)
	}
	for _, item := range list.Items {
		if item.Kind != "Pod" || !slices.ContainsFunc(item.Metadata.OwnerReferences, isOurJob) {
			continue
		}
		if pod == nil || item.comesBefore(pod) {
			pod = item
		}
	}
	return job, pod, nil
}

// comesBefore chooses between two pods, which a Job has only in rare cases, such as after
// it was suspended. One that has not ended comes first, and then the older, which has the work.
func (o *object) comesBefore(other *object) bool {
	if o.hasEnded() != other.hasEnded() {
		return other.hasEnded()
	}
	return o.Metadata.CreationTimestamp.Before(other.Metadata.CreationTimestamp)
}

// hasEnded reports whether the pod's node has said that it runs no more.
func (o *object) hasEnded() bool {
	return o.Status.Phase == "Succeeded" || o.Status.Phase == "Failed" || o.container().Terminated != nil
}
