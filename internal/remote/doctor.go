package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/host"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/remote/kube"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/util/roots"
)

const (
	// trialTimeout is how long the Job of `doctor` may take in all. Once the cluster has
	// said why its pod does not start, it gets only heldUpTimeout more, unless it waits for a node.
	trialTimeout  = 5 * time.Minute
	heldUpTimeout = 15 * time.Second
)

// Doctor checks the person's cluster, up to a Job that starts a sandbox. It stops at the
// first check that fails, and finds nothing if the settings name no cluster.
func (e *Executor) Doctor(ctx context.Context) (findings []host.Finding) {
	settings, err := config.LoadKubernetes(e.Dirs)
	for _, warning := range settings.Warnings {
		findings = append(findings, host.Finding{Name: "cluster settings", Status: host.Warn, Detail: warning})
	}
	if err == nil && !settings.IsSet() {
		return findings
	}
	d := &doctor{executor: e, settings: settings, settingsErr: err}
	for _, check := range []struct {
		name string
		run  func(context.Context) (string, error)
	}{{"cluster", d.reach}, {"cluster rights", d.rights}, {"registry", d.push}, {"remote lane", d.try}} {
		detail, err := check.run(ctx)
		if err != nil {
			return append(findings, host.Finding{Name: check.name, Status: host.Fail, Detail: err.Error(), Fix: fault.HintOf(err)})
		}
		findings = append(findings, host.Finding{Name: check.name, Status: host.OK, Detail: detail})
	}
	return findings
}

// A doctor holds what one check of Doctor leaves for the next.
type doctor struct {
	executor    *Executor
	settings    config.Kubernetes
	settingsErr error
	images      *image.Pushed
}

func (d *doctor) cluster() kube.Cluster {
	return kube.Cluster{Context: d.settings.Context, Namespace: d.settings.Namespace}
}

func (d *doctor) reach(ctx context.Context) (string, error) {
	if err := cmp.Or(d.settingsErr, d.settings.Check()); err != nil {
		return "", err
	}
	version, err := d.cluster().Version(ctx)
	return fmt.Sprintf("Kubernetes %s, in the context %s", version, d.settings.Context), err
}

func (d *doctor) rights(ctx context.Context) (string, error) {
	lacks, err := d.cluster().Lacks(ctx)
	if err == nil && len(lacks) > 0 {
		err = fault.Input("in the namespace %s you may not %s", d.settings.Namespace, strings.Join(lacks, ", ")).
			Hint("check that kubernetes.namespace names one that exists, and have an administrator give you the Role in packaging/kubernetes/rbac.yaml")
	}
	return "all that remote lanes need, in the namespace " + d.settings.Namespace, err
}

func (d *doctor) push(ctx context.Context) (_ string, err error) {
	d.images, err = d.executor.Containers.Push(ctx, "", image.Push{To: registryOf(d.settings), Runner: d.settings.Image == ""})
	return d.settings.Registry + " has Laneward's images", err
}

// try runs a Job whose pod starts and verifies a sandbox.
func (d *doctor) try(ctx context.Context) (string, error) {
	e, cluster, began := d.executor, d.cluster(), time.Now()
	e.Progress.For("").Step("trying the cluster with a short Job")
	// It has the size of the person's lanes, since a namespace may limit that. Another check reports settings that cannot be read.
	settings, _ := config.LoadReadableFor(e.Dirs, lane.Subject{})
	job := newJob(d.settings, settings.Limits, "doctor", d.images.Runner)
	job.Deadline = trialTimeout
	ctx, cancel := context.WithTimeoutCause(ctx, trialTimeout, fmt.Errorf("its Job has not finished in %s", trialTimeout))
	defer cancel()
	if err := cluster.Create(ctx, job); err != nil {
		return "", err
	}
	defer cluster.Delete(context.WithoutCancel(ctx), job.Name) //nolint:errcheck // its deadline ends it too

	client, err := connectOnceRunning(ctx, cluster, job.Name, e.Progress.For(""))
	if err != nil {
		return "", err
	}
	defer client.Close()
	err = client.Post(ctx, wire.Probe, wire.Machine{Version: e.Version, Images: d.images, Roots: roots.Host()})
	_ = client.Post(ctx, wire.Dismiss, nil) // deleting the Job ends it too
	return fmt.Sprintf("a Job started a verified sandbox in %.1fs", time.Since(began).Seconds()), err
}

// connectOnceRunning waits until a Job's pod answers. It gives up soon after the cluster has said
// what is in the way. For a node it waits as long as ctx lasts, since an autoscaler takes minutes to add one.
func connectOnceRunning(ctx context.Context, cluster Cluster, job string, say progress.Printer) (*wire.Client, error) {
	var heldUpSince time.Time
	for pause := firstPause; ; pause = nextPause(pause) {
		state, err := cluster.Look(ctx, job)
		switch {
		case err != nil:
			return nil, err
		case state.Phase == kube.Running:
			return connect(ctx, cluster, state.Pod)
		case state.Phase != kube.Waiting:
			return nil, errors.New(cmp.Or(state.Why, "its Job was deleted"))
		case state.Why != "" && heldUpSince.IsZero():
			heldUpSince = time.Now()
			say.Step("waiting, because %s", state.Why)
		case state.AwaitsNode():
			heldUpSince = time.Now()
		case state.Why != "" && time.Since(heldUpSince) > heldUpTimeout:
			return nil, errors.New(state.Why)
		}
		if err := poll.Pause(ctx, pause); err != nil && state.Why != "" {
			return nil, fmt.Errorf("%w: %s", err, state.Why)
		} else if err != nil {
			return nil, err
		}
	}
}
