package kube

import (
	"context"
	"errors"

	"github.com/laneward/laneward/internal/util/fault"
)

// Create creates the Job. If it exists already with our labels, that is success,
// so a caller that did not hear the answer can call again.
func (c Cluster) Create(ctx context.Context, job Job) error {
	if err := c.dryRun(ctx, job); err != nil {
		return c.unlessExisting(ctx, job.Name, err)
	}
	created, err := c.submit(ctx, job, "--dry-run=none")
	if err != nil {
		return c.unlessExisting(ctx, job.Name, err)
	}
	// During an upgrade, another API server may have answered the dry run.
	if refusal := checkIsolation(created); refusal != nil {
		deleteErr := c.Delete(context.WithoutCancel(ctx), job.Name)
		return errors.Join(refusal, deleteErr)
	}
	return nil
}

// dryRun asks the API server whether it would take the Job as it is, and creates nothing. It
// finds a missing namespace, and a cluster without user namespaces. It cannot find what refuses
// only the pod, such as Pod Security or a quota of memory; Look reports those.
func (c Cluster) dryRun(ctx context.Context, job Job) error {
	accepted, err := c.submit(ctx, job, "--dry-run=server")
	if err != nil {
		return err
	}
	return checkIsolation(accepted)
}

// submit sends the Job to the API server, and returns it as the server took it.
func (c Cluster) submit(ctx context.Context, job Job, mode string) (*object, error) {
	var accepted object
	// Without --validate=false, kubectl would first download the API's schema.
	err := c.decode(ctx, &accepted, job.Manifest(c.Namespace), "create", mode, "--filename=-", "--validate=false", "--output=json")
	return &accepted, err
}

// unlessExisting returns the refusal to create a Job, unless that Job is there already.
// The refusal need not be about the name: the Job itself may have filled a quota of Jobs.
func (c Cluster) unlessExisting(ctx context.Context, name string, refusal error) error {
	nameTaken := errors.Is(refusal, errExists)
	if !nameTaken && !fault.IsInput(refusal) {
		return refusal
	}
	job, _, err := c.find(ctx, name)
	switch {
	case job != nil:
		return checkIsolation(job)
	case !nameTaken:
		return refusal
	case err != nil:
		return err
	}
	return fault.Host("the namespace %s has a Job %s that is not Laneward's", c.Namespace, name).
		Hint("run the lane again, which gives its Job another name")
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
