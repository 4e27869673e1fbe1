package kube

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/util/fault"
)

// Create creates the Job. If it exists already with our labels, that is success,
// so a caller that did not hear the answer can call again.
func (c Cluster) Create(ctx context.Context, job Job) error {
	err := c.Try(ctx, job)
	if err == nil {
		err = c.submit(ctx, job, "--dry-run=none")
	}
	if errors.Is(err, errExists) {
		return c.checkExisting(ctx, job.Name)
	}
	return err
}

// Try asks the API server whether it would take the Job as it is, and creates nothing. It
// finds a missing namespace, and a cluster without user namespaces. It cannot find what refuses
// only the pod, such as Pod Security or a quota of memory; Look reports those.
func (c Cluster) Try(ctx context.Context, job Job) error {
	return c.submit(ctx, job, "--dry-run=server")
}

func (c Cluster) submit(ctx context.Context, job Job, dryRun string) error {
	var accepted object
	// Without --validate=false, kubectl would first download the API's schema.
	err := c.decode(ctx, &accepted, job.Manifest(c.Namespace), "create", dryRun, "--filename=-", "--validate=false", "--output=json")
	if err != nil {
		return err
	}
	return checkIsolation(&accepted)
}

func (c Cluster) checkExisting(ctx context.Context, name string) error {
	job, _, err := c.find(ctx, name)
	if err != nil {
		return err
	}
	if job == nil {
		return fault.Host("the namespace %s has a Job %s that is not Laneward's", c.Namespace, name).
			Hint("run the lane again, which gives its Job another name")
	}
	return checkIsolation(job)
}

// checkIsolation refuses a Job from which the API server has dropped hostUsers or
// procMount. It does that without a word when their feature gates are off.
func checkIsolation(job *object) error {
	pod := job.Spec.Template.Spec
	if !hasUserNamespace(pod.HostUsers) {
		return noUserNamespace()
	}
	for _, container := range pod.Containers {
		if container.SecurityContext.ProcMount == "Unmasked" {
			return nil
		}
	}
	return fault.Input("the cluster drops procMount from the pod, so no container could start in it").
		Hint("use Kubernetes 1.33 or later, with the feature gate ProcMountType on, and no policy that removes procMount")
}

func hasUserNamespace(hostUsers *bool) bool { return hostUsers != nil && !*hostUsers }

func noUserNamespace() error {
	return fault.Input("the cluster drops hostUsers from the pod, which would then have no user namespace").
		Hint("use Kubernetes 1.33 or later, with the feature gate UserNamespacesSupport on, and no policy that removes hostUsers")
}
