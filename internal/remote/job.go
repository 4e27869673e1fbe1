package remote

import (
	"cmp"
	"context"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/remote/kube"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/sandbox/imagereg"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// What a pod gets beyond the limits of its lane: for the supervisor, Podman and the services, and for the images.
const (
	podMemory = 1 << 30
	podDisk   = 10 << 30
)

// deleteTimeout keeps a cluster that does not answer from holding up a result that is at home.
const deleteTimeout = 15 * time.Second

// A launch is a lane's plan, with the images of that plan in the registry.
type launch struct {
	plan   *plan.Plan
	images *image.Pushed
	made   time.Time
}

// launchLifetime is how long a launch is used. After that, the registry's login in it may soon expire.
const launchLifetime = time.Minute

// Check refuses a plan that cannot run on the person's cluster. It asks the cluster nothing.
func Check(l *lane.Lane, p *plan.Plan) error {
	if err := p.Settings.Kubernetes.Check(); err != nil {
		return err
	}
	return plan.CheckRemote(l, p)
}

// CheckAccess refuses a context, a login or a namespace that the person has to mend, before any image
// is pushed for it. A cluster that only does not answer passes, since a lane may wait for that.
func (e *Executor) CheckAccess(ctx context.Context, settings config.Kubernetes) error {
	_, err := e.Cluster(settings.Context, settings.Namespace).Look(ctx, kube.NewName("access"))
	if fault.IsInput(err) {
		return err
	}
	return nil
}

// Manifest returns the Job that would run a lane. It creates and pushes nothing.
func Manifest(l *lane.Lane, p *plan.Plan, maxAttempts int) ([]byte, error) {
	settings := p.Settings.Kubernetes
	runner, err := image.RunnerName(registryOf(settings))
	if err != nil && settings.Image == "" {
		return nil, err
	}
	return jobFor(l, p, maxAttempts, runner).Manifest(settings.Namespace), nil
}

func registryOf(settings config.Kubernetes) imagereg.Registry {
	return imagereg.Registry{Prefix: settings.Registry, PlainHTTP: settings.PlainHTTP}
}

// newJob describes a Job for a lane with these limits. runner is the image for when the settings name none.
func newJob(settings config.Kubernetes, limits config.Limits, laneID, runner string) kube.Job {
	return kube.Job{
		Name: kube.NewName(laneID), Lane: laneID, Image: cmp.Or(settings.Image, runner),
		PullSecret: settings.PullSecret, NodeSelector: settings.NodeSelector, Tolerations: settings.Tolerations, Requests: settings.Requests,
		Memory: limits.Memory + podMemory, Disk: limits.Disk + podDisk, CPUs: limits.CPUs,
	}
}

func jobFor(l *lane.Lane, p *plan.Plan, maxAttempts int, runner string) kube.Job {
	limits := config.Limits{Memory: p.Template.Limits.Memory, CPUs: p.Template.Limits.CPUs, Disk: p.Settings.Limits.Disk}
	job := newJob(p.Settings.Kubernetes, limits, l.ID, runner)
	job.Deadline = longestRun(p, maxAttempts) + p.Settings.Kubernetes.Keep
	return job
}

// longestRun estimates how long a lane could take if its agent, its setup and its checks each ran to their time limit.
func longestRun(p *plan.Plan, maxAttempts int) time.Duration {
	const year = 365 * 24 * time.Hour // keeps the sums from overflowing
	attempt := 2 * min(p.Timeout, year)
	for _, check := range p.Settings.Checks {
		attempt = min(attempt+2*min(check.Timeout, year), year) // a check may run again, on the base or with its tests
	}
	return min(time.Duration(maxAttempts)*attempt, year)
}

// prepareLaunch plans the lane and pushes its images, unless this run has just done so for its present Job.
func (r *run) prepareLaunch(ctx context.Context) error {
	if r.launch != nil && time.Since(r.launch.made) < launchLifetime {
		return nil
	}
	p, err := r.options.Plan(ctx)
	if err != nil {
		return err
	}
	if err := Check(r.lane, p); err != nil {
		return err
	}
	push, settings := p.Images(), p.Settings.Kubernetes
	push.To, push.Runner = registryOf(settings), settings.Image == ""
	images, err := r.executor.Containers.Push(ctx, r.lane.ID, push)
	if err != nil {
		return err
	}
	r.launch = &launch{plan: p, images: images, made: time.Now()}
	return nil
}

// createJob gives the lane a Job. After an error it has none.
func (r *run) createJob(ctx context.Context) error {
	r.launch, r.messages = nil, 0
	if err := r.locked.Enter("prepare"); err != nil {
		return err
	}
	if err := r.prepareLaunch(ctx); err != nil {
		return err
	}
	p := r.launch.plan
	settings := p.Settings.Kubernetes
	job := jobFor(r.lane, p, r.options.MaxAttempts, r.launch.images.Runner)
	r.lane.BeginJob(lane.Job{
		Name: job.Name, Context: settings.Context, Namespace: settings.Namespace,
		MaxAttempts: r.options.MaxAttempts, Deadline: time.Now().Add(job.Deadline).UTC(),
	})
	err := r.locked.Save()
	if err == nil {
		err = r.cluster().Create(ctx, job)
	}
	if err != nil && ctx.Err() != nil {
		return r.giveUpJob(ctx, context.Cause(ctx)) // it may have been made by then
	} else if err != nil {
		r.lane.EndJob() // if the Job was made all the same, its pod is given no lane, and ends by itself
		return err
	}
	r.deleteKeptJob(ctx)
	r.say.Step("its Job is %s, in %s of %s", job.Name, settings.Namespace, settings.Context)
	return nil
}

// deleteKeptJob deletes the Job that was kept for the files in its pod, if the lane has one.
func (r *run) deleteKeptJob(ctx context.Context) {
	if job := r.lane.KeptJob; job != nil {
		r.deleteJob(ctx, job)
		r.lane.ForgetKeptJob()
	}
}

// deleteJob deletes a Job of the lane's, or says how the person can.
func (r *run) deleteJob(ctx context.Context, job *lane.Job) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deleteTimeout)
	defer cancel()
	if err := r.executor.Cluster(job.Context, job.Namespace).Delete(ctx, job.Name); err != nil {
		r.say.Warn("its Job stays until its deadline, because %v; to delete it: %s", err, kubectl(job, "delete", "job", job.Name))
	}
}

// kubectl returns a command for the person, in the context and the namespace of a Job.
func kubectl(job *lane.Job, args ...string) string {
	return plain.Command(append([]string{"kubectl", "--context", job.Context, "--namespace", job.Namespace}, args...))
}
