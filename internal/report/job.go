package report

import "github.com/laneward/laneward/internal/lane"

// Job is the report on the Kubernetes Job of a remote lane that is running. Making it asks the cluster nothing.
type Job struct {
	Name      string `json:"name"`
	Context   string `json:"context"`
	Namespace string `json:"namespace"`
	// Pod is "" until a pod has been given the lane.
	Pod string `json:"pod"`
	// HeldBy says why the lane is not getting on, or why there is no news of it. It may quote the cluster.
	HeldBy string `json:"held_by"`
	// Followed says that a process brings the Job's news home. Without one the Job goes on, and the report is out of date.
	Followed bool `json:"followed"`
	// Stopping says that the person has stopped the lane, and that its pod has yet to hand over the work.
	Stopping bool `json:"stopping"`
}

// jobOf returns nil for a lane that has no Job.
func (r *Reader) jobOf(l *lane.Lane) *Job {
	job := l.Job
	if job == nil {
		return nil
	}
	return &Job{
		Name: job.Name, Context: job.Context, Namespace: job.Namespace, Pod: job.Pod,
		HeldBy: job.HeldBy, Followed: !r.Store.IsUnfollowed(l), Stopping: job.Stopping,
	}
}

// WaysToFollow names the commands that take up a Job which nothing follows.
func WaysToFollow(id string) string { return "laneward serve, or: laneward run " + id }
