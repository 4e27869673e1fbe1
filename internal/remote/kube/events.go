package kube

import (
	"context"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/util/plain"
)

// An event is a note of the cluster's on an object. Some reasons to wait are recorded nowhere else.
type event struct {
	Type, Reason, Message string
	// Older components set the first of these times, and newer ones the second.
	LastTimestamp, EventTime time.Time
}

func (e event) time() time.Time {
	if e.LastTimestamp.IsZero() {
		return e.EventTime
	}
	return e.LastTimestamp
}

// whyFromEvents says what keeps a Job from making its pod, or a pod from starting.
// It returns "" if the events cannot be read, because the phase is right without them.
func (c Cluster) whyFromEvents(ctx context.Context, waiting *object) string {
	var list struct{ Items []event }
	// Events have no labels, so they are selected by the object that our labels found.
	err := c.decode(ctx, &list, nil, "get", "events", "--field-selector=involvedObject.uid="+waiting.Metadata.UID, "--output=json")
	if err != nil {
		return ""
	}
	// Only the latest counts: a warning that other events follow has been overcome.
	var latest event
	for _, e := range list.Items {
		if !e.time().Before(latest.time()) {
			latest = e
		}
	}
	if latest.Type != "Warning" {
		return ""
	}
	return c.explainWarning(latest)
}

func (c Cluster) explainWarning(e event) string {
	switch e.Reason {
	case "FailedCreate":
		return c.explainRefusedPod(e.Message)
	case "FailedCreatePodSandBox":
		why := withDetail("the node cannot create the pod's sandbox", e.Message)
		if containsAny(e.Message, "user namespace", "idmap", "MOUNT_ATTR_IDMAP") {
			why += "; set kubernetes.node_selector to nodes with Linux 6.3 or later, and containerd 2 or CRI-O"
		}
		return why
	case "FailedMount":
		return withDetail("the node cannot mount a volume of the pod", e.Message)
	case "NodeNotReady":
		return "the pod's node has stopped answering"
	}
	return withDetail("the pod has not started", e.Message)
}

func (c Cluster) explainRefusedPod(message string) string {
	// What comes before has the name that the pod would have had, which differs at each try.
	if _, reason, found := strings.Cut(message, " is forbidden: "); found {
		message = reason
	}
	why := withDetail("the pod cannot be created", message)
	switch {
	case strings.Contains(message, "violates PodSecurity"):
		policy, _, _ := strings.Cut(message, `": `) // the list of fields that follows is the same for every lane
		return withDetail("the pod cannot be created", "it "+policy+`"`) +
			"; the cluster's admin can allow it with: " + c.kubectlForHint() +
			" label --overwrite namespace " + plain.ShellWord(c.Namespace) + " pod-security.kubernetes.io/enforce=privileged"
	case strings.Contains(message, "exceeded quota"):
		return why + "; it starts if the quota gets that much room, or else stop it and lower --cpus, --memory or limits.disk"
	}
	return why
}
