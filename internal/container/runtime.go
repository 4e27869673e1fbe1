package container

import (
	"context"
	"slices"
	"sync"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/roots"
)

// Runtime is all that a lane needs of Podman. Unit tests use containertest.Runtime in its place.
type Runtime interface {
	// Engine says which account runs containers. It starts nothing.
	Engine() (*engine.Engine, error)
	// Image returns the image for a recipe, with the guest in it. It builds that through builder if it has to.
	Image(ctx context.Context, builder *image.Builder, recipe image.Recipe) (*engine.Image, error)
	// Roots returns the certificates that such an image trusts.
	Roots(ctx context.Context, builder *image.Builder, imageID string) (roots.Image, error)
	// Push sends a registry the images that a remote lane needs.
	Push(ctx context.Context, builder *image.Builder, push image.Push) (*image.Pushed, error)
	// Start starts a container and verifies it. It also returns the limits that the host cannot enforce.
	Start(ctx context.Context, spec sandbox.Spec) (_ Sandbox, unenforced []string, _ error)
	// Prune removes the containers of one state directory whose lane unwanted picks, and returns their names.
	Prune(ctx context.Context, stateID string, unwanted func(laneID string) bool) ([]string, error)
	// Describe returns Podman's version and the id of the named image. What it cannot find out is "".
	Describe(ctx context.Context, imageName string) (version, imageID string)
}

// Sandbox is a running container, before anything is attached to it. sandbox.Sandbox documents the methods.
type Sandbox interface {
	Ports
	Run(context.Context, sandbox.Command) (int, error)
	Idle() bool
	OutOfMemory() bool
	End() error
	RemoveFiles() error
}

// Podman returns the real Runtime. It looks for the engine only when that is
// first needed, because ls and the like work without one.
func Podman() Runtime { return podman{find: sync.OnceValues(engine.Find)} }

// PodmanFrom returns the Runtime of a remote lane's pod. It has no images but
// those that were pushed for it, and pulls them itself.
func PodmanFrom(pushed *image.Pushed) Runtime {
	find := func() (*engine.Engine, error) {
		e, err := engine.Find()
		if err != nil {
			return nil, err
		}
		return e, e.UseSource(pushed.Source)
	}
	p := podman{find: sync.OnceValues(find), boundOutside: []string{"memory", "cpus"}}
	_, _ = p.find() // now, for the sake of other processes; every method reports a failure
	return p
}

type podman struct {
	find func() (*engine.Engine, error)
	// boundOutside names the limits that hold although Podman cannot enforce them, as a pod's own do.
	boundOutside []string
}

func (p podman) Engine() (*engine.Engine, error) { return p.find() }

func (p podman) Image(ctx context.Context, builder *image.Builder, recipe image.Recipe) (*engine.Image, error) {
	return builder.Lane(ctx, recipe)
}

func (p podman) Roots(ctx context.Context, builder *image.Builder, imageID string) (roots.Image, error) {
	return builder.Roots(ctx, imageID)
}

func (p podman) Push(ctx context.Context, builder *image.Builder, push image.Push) (*image.Pushed, error) {
	return builder.Push(ctx, push)
}

func (p podman) Start(ctx context.Context, spec sandbox.Spec) (Sandbox, []string, error) {
	e, err := p.find()
	if err != nil {
		return nil, nil, err
	}
	started, err := sandbox.Start(ctx, e, spec)
	if err != nil {
		return nil, nil, err
	}
	isBound := func(limit string) bool { return slices.Contains(p.boundOutside, limit) }
	return started, slices.DeleteFunc(started.Unenforced, isBound), nil
}

func (p podman) Prune(ctx context.Context, stateID string, unwanted func(laneID string) bool) ([]string, error) {
	e, err := p.find()
	if err != nil {
		return nil, err
	}
	return sandbox.Prune(ctx, e, stateID, unwanted)
}

func (p podman) Describe(ctx context.Context, imageName string) (version, imageID string) {
	e, err := p.find()
	if err != nil {
		return "", ""
	}
	client, err := e.Connect(ctx)
	if err != nil {
		return "", ""
	}
	defer client.Close()
	if imageName == "" {
		return client.Version, ""
	}
	if e.Source != nil {
		return client.Version, e.Source.Images[imageName].ID
	}
	found, err := client.Image(ctx, imageName)
	if err != nil {
		return client.Version, ""
	}
	return client.Version, found.ID
}
