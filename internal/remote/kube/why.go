package kube

import (
	"fmt"
	"runtime"
	"strings"
	"time"
)

// The functions in this file make State.Why from a pod, and from its Job, which may be nil.

const (
	deadlinePassed = "the Job reached its deadline"
	noNode         = "no node takes the pod"
	jobDeleted     = "the Job was deleted"
	podDeleted     = "the pod was deleted"

	// startupTime is how soon a container must fail for that to count as a crash at its start.
	startupTime = 30 * time.Second
)

// withDetail adds the cluster's own words, if it has any, to ours.
func withDetail(ours, detail string) string {
	detail = strings.TrimSuffix(oneLine(detail), ".")
	if detail == "" {
		return ours
	}
	return ours + ": " + detail
}

// whyWaiting says what keeps a pod from running, as far as its status tells.
func whyWaiting(job, pod *object) string {
	if why := whyRemoved(job, pod); why != "" {
		return why
	}
	if scheduled := pod.condition("PodScheduled"); scheduled.Status == "False" {
		return whyUnscheduled(scheduled.Message)
	}
	waiting := pod.container().Waiting
	if waiting == nil {
		return ""
	}
	switch waiting.Reason {
	case "", "ContainerCreating", "PodInitializing":
		return ""
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "RegistryUnavailable":
		return withDetail("the node cannot pull the image", waiting.Message)
	}
	return withDetail("the pod's container cannot be created", waiting.Reason+": "+waiting.Message)
}

// whyUnscheduled adds to the scheduler's message the settings that bear on it.
func whyUnscheduled(message string) string {
	message, _, _ = strings.Cut(message, " preemption: ") // what follows says it all again
	why := withDetail(noNode, strings.TrimSuffix(message, " no new claims to deallocate,"))
	if strings.Contains(message, "affinity/selector") {
		why += "; it needs a node with " + runtime.GOARCH + ", and with any labels in kubernetes.node_selector"
	}
	if strings.Contains(message, "untolerated taint") {
		why += "; kubernetes.tolerations can name a taint that kubectl describe nodes lists"
	}
	return why
}

// whyAtRisk says what threatens a pod that runs.
func whyAtRisk(job, pod *object) string {
	// The kubelet sets both conditions. The control plane clears Ready alone, when it hears no more from the node.
	if pod.condition("Ready").Status == "False" && pod.condition("ContainersReady").holds() {
		return nodeIsSilent(pod)
	}
	return whyRemoved(job, pod)
}

func nodeIsSilent(pod *object) string {
	return "the node " + oneLine(pod.Spec.NodeName) + " has stopped answering"
}

// whyRemoved says what in the cluster has told the pod to end, or returns "".
func whyRemoved(job, pod *object) string {
	disruption := pod.condition("DisruptionTarget")
	switch {
	case jobFailure(job) == "DeadlineExceeded":
		return deadlinePassed
	case pod.Status.Reason == "Evicted":
		return withDetail("the pod was evicted", pod.Status.Message)
	case disruption.holds() && disruption.Reason == "PreemptionByScheduler":
		return withDetail("the pod was preempted", disruption.Message)
	case disruption.holds():
		return withDetail("the pod was evicted", disruption.Message)
	case job == nil || job.isBeingDeleted():
		return jobDeleted
	case pod.isBeingDeleted():
		return podDeleted
	}
	return ""
}

// whyEnded says what ended a pod, and whether that would happen to the next one too.
func whyEnded(job, pod *object) (why string, wouldRepeat bool) {
	end := pod.container().Terminated
	removed := whyRemoved(job, pod)
	switch {
	case pod.Status.Reason == "Evicted" && containsAny(pod.Status.Message, "exceeds the total limit", "exceeded its local ephemeral storage limit"):
		return removed + "; raise limits.disk", true
	case removed != "":
		return removed, false
	case pod.Status.Reason != "" || end == nil: // such as a node that shut down, or had no room after all
		return withDetail("the node ended the pod", strings.TrimSpace(pod.Status.Reason+" "+pod.Status.Message)), false
	case end.ExitCode == 0:
		return withDetail("the pod ended with exit code 0", end.Message), false
	case end.Reason == "OOMKilled":
		return "the pod ran out of memory; raise limits.memory", true
	case end.Reason == "StartError" || end.Reason == "ContainerCannotRun":
		return withDetail("the pod's container cannot start", end.Message), true
	case end.Reason == "ContainerStatusUnknown" || end.Reason == "Unknown":
		return withDetail("the node lost the pod's container, as it does when it restarts", end.Message), false
	}
	exited := fmt.Sprintf("the pod ended with exit code %d", end.ExitCode)
	return withDetail(exited, end.Message), end.FinishedAt.Sub(end.StartedAt) < startupTime
}
