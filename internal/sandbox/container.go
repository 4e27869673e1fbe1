package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

var (
	// ErrNotAsPlanned is wrapped by the error for a container that failed verification.
	ErrNotAsPlanned = errors.New("is not as planned")
	// ErrNotRunning says that a container does not exist, or that its first process has ended.
	ErrNotRunning = errors.New("the container is not running")
)

// Launch says which container to start, and how.
type Launch struct {
	// Title is what messages call the container, such as "the sandbox".
	Title string
	// Spec describes the container, and the running container is verified
	// against it. Its first process must be the guest, in its role "service".
	Spec *engine.Container
	// Unit, if not nil, starts the container in place of Podman's API.
	Unit Unit

	// connectGuest is set for a Sandbox, which runs the guest in its role "init". It
	// returns the guest's pid. That guest too runs nothing until it is told to.
	connectGuest func(context.Context) (pid int, err error)
}

// Unit is a systemd unit that runs a container under the name in Launch.Spec.
type Unit interface {
	// Start returns once the container runs.
	Start(context.Context) error
	// Stop stops the container and keeps systemd from restarting it.
	Stop(context.Context) error
}

// Container is a container that has passed verification. Close it after use.
type Container struct {
	engine *engine.Engine
	id     string
	first  *process
}

// StartContainer starts a container, verifies it, and only then gives its guest
// the go-ahead. If a step fails, it removes the container. Every container
// that Laneward runs, other than a step of an image build, is started here.
func StartContainer(ctx context.Context, e *engine.Engine, l Launch) (*Container, error) {
	client, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	c := &Container{engine: e}
	err = c.start(ctx, client, l)
	if err == nil {
		err = c.awaitFirstProcess(ctx, client, l)
	}
	if err == nil {
		err = c.verifyAndRelease(l)
	}
	if err != nil {
		return nil, c.discard(ctx, client, l, err)
	}
	return c, nil
}

// AdoptContainer is StartContainer for a container that another process has
// started or systemd has restarted. If there is none, it returns ErrNotRunning.
//
// The container must wait for the go-ahead, or have had it; see Waiting. Before
// that, the OCI runtime may still be confining it, and it can fail verification.
func AdoptContainer(ctx context.Context, e *engine.Engine, l Launch) (*Container, error) {
	client, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()

	c := &Container{engine: e}
	if err := c.find(ctx, client, l.Spec.Name); err != nil {
		return nil, err
	}
	if err := c.verifyAndRelease(l); err != nil {
		return nil, c.discard(ctx, client, l, err)
	}
	return c, nil
}

// start has the unit or the API start the container.
func (c *Container) start(ctx context.Context, client *engine.Client, l Launch) error {
	if c.engine.ServiceAccount && selinuxEnabled() {
		if err := labelReadOnlyMounts(l.Spec); err != nil {
			return err
		}
	}
	// Podman and systemd finish a start that we abandon, which would leave a
	// container that nobody knows of. So wait for the outcome even if ctx ends.
	uncancelled := context.WithoutCancel(ctx)
	if l.Unit != nil {
		return l.Unit.Start(uncancelled)
	}
	id, err := client.Create(ctx, l.Spec)
	if err != nil {
		return engineFailure("cannot create "+l.Title, err)
	}
	c.id = id
	if err := client.Start(uncancelled, id); err != nil {
		return engineFailure("cannot start "+l.Title, err)
	}
	return nil
}

func engineFailure(what string, err error) error {
	return fault.Host("%s: %w", what, err).Hint("%s", cmp.Or(fault.HintOf(err), fault.Doctor))
}

// awaitFirstProcess finds the container's first process, and returns once that
// is waiting for us. By then the OCI runtime has finished confining it.
func (c *Container) awaitFirstProcess(ctx context.Context, client *engine.Client, l Launch) error {
	if l.connectGuest == nil {
		if err := c.find(ctx, client, l.Spec.Name); err != nil {
			return err
		}
		return awaitWaiting(ctx, c.first)
	}
	pid, err := l.connectGuest(ctx)
	if err != nil {
		return err
	}
	c.first, err = openProcess(pid)
	return err
}

// find asks Podman for the id and the first process of the named container.
func (c *Container) find(ctx context.Context, client *engine.Client, name string) error {
	found, err := client.Inspect(ctx, name)
	if errors.Is(err, engine.ErrNotFound) || err == nil && found.State.Pid == 0 {
		return ErrNotRunning
	}
	if err != nil {
		return err
	}
	c.id = found.ID
	c.first, err = openProcess(found.State.Pid)
	return err
}

// verifyAndRelease verifies the container, and gives its guest the go-ahead if it waits for one.
func (c *Container) verifyAndRelease(l Launch) error {
	err := verify(c.first.pid, c.engine.UID, c.id, l.Spec)
	if c.first.ended() {
		return ErrNotRunning // what verify read may have been another process's
	}
	if err != nil {
		hint := "mount only at paths that are not links in the image; and look for volumes, devices or a seccomp_profile in Podman's containers.conf"
		if l.Unit != nil {
			hint += ", and in the unit's drop-ins"
		}
		return fault.Host("%s %w: %w", l.Title, ErrNotAsPlanned, err).Hint("%s", hint)
	}
	if waitsForGoAhead(c.first.pid) {
		return c.first.signal(control.GoAhead)
	}
	return nil
}

// discard removes a container that cannot be used. It returns cause, joined
// with the error of the removal if that fails.
func (c *Container) discard(ctx context.Context, client *engine.Client, l Launch, cause error) error {
	ctx = context.WithoutCancel(ctx)
	if c.first != nil {
		c.Close()
	}
	var err error
	if l.Unit != nil {
		err = l.Unit.Stop(ctx)
	}
	if c.id != "" {
		err = errors.Join(err, client.Remove(ctx, c.id)) // also if the unit would not stop
	}
	if err == nil || errors.Is(err, engine.ErrStuck) { // a stuck engine need not be reported twice
		return cause
	}
	return errors.Join(cause, err)
}

// Ended reports whether the container has ended. After a restart by systemd it
// stays true: the new container is another, which AdoptContainer verifies.
func (c *Container) Ended() bool { return c.first.ended() }

// AwaitEnd waits until the container has ended, or Close is called.
func (c *Container) AwaitEnd() { c.first.awaitEnd() }

// Wait waits for the container to end, and fails unless it exits with 0.
func (c *Container) Wait(ctx context.Context) error {
	client, err := c.engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	code, err := client.Wait(ctx, c.id)
	if err == nil && code != 0 {
		return fmt.Errorf("it exited with %d", code)
	}
	return err
}

// Close frees the handle. It does not stop the container.
func (c *Container) Close() { c.first.close() }

// remove has Podman kill and remove the container.
func (c *Container) remove(ctx context.Context) error {
	client, err := c.engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	return client.Remove(ctx, c.id)
}
