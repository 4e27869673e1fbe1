package postgres

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/stall"
)

// The labels of the unit file. Nothing without them is touched.
const (
	labelInstance = "dev.laneward.database"
	labelHome     = "dev.laneward.database.home"
	labelLane     = "dev.laneward.database.lane"
)

const containerPrefix = "laneward-db-"

// An instance is the unit and the container of one Server.
type instance struct {
	engine    *engine.Engine
	name, dir string
}

func (s *Server) instance() instance {
	return instance{s.Engine, fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Dir))), s.Dir}
}

func (in instance) containers(ctx context.Context, client *engine.Client) ([]engine.Listed, error) {
	return client.Containers(ctx, labelInstance+"="+in.name)
}

// startContainer starts the server through the API.
func (in instance) startContainer(ctx context.Context, v values) error {
	spec, err := in.translate(v)
	if err != nil {
		return err
	}
	client, err := in.engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	id, err := client.Create(ctx, spec)
	if err != nil {
		return err
	}
	return client.Start(ctx, id)
}

// runContainer runs another verb of the script to its end.
func (in instance) runContainer(ctx context.Context, v values, verb string) error {
	spec, err := in.translate(v)
	if err != nil {
		return err
	}
	spec.Command[len(spec.Command)-1] = verb
	client, err := in.engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	id, err := client.Create(ctx, spec)
	if err != nil {
		return err
	}
	if err := client.Start(context.WithoutCancel(ctx), id); err != nil {
		return err
	}
	// Only from here, since the first start of a large image can take minutes.
	ctx, cancel := stall.WithTimeoutCause(ctx, initPatience, fmt.Errorf("it did not end within %s", initPatience))
	defer cancel()
	code, err := client.Wait(ctx, id)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err == nil && code != 0 {
		err = fmt.Errorf("it exited with %d", code)
	}
	return err
}

func (in instance) containerRuns(ctx context.Context) bool {
	client, err := in.engine.Connect(ctx)
	if err != nil {
		return false
	}
	defer client.Close()
	found, _ := in.containers(ctx, client)
	return slices.ContainsFunc(found, func(c engine.Listed) bool { return c.State == "running" })
}

// remove ends the unit and the container, whichever there is.
func (in instance) remove(ctx context.Context) error {
	if _, err := os.Lstat(in.link()); err == nil {
		if err := in.stopUnit(ctx); err != nil {
			return err
		}
	}
	client, err := in.engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	found, err := in.containers(ctx, client)
	for _, c := range found {
		_ = client.Stop(ctx, c.ID) // to spare the next start a recovery; Remove does not depend on it
		err = errors.Join(err, client.Remove(ctx, c.ID))
	}
	return err
}

// Prune removes the units and containers of one state directory whose lane
// doomed picks, and returns the containers' names.
func Prune(ctx context.Context, e *engine.Engine, home string, doomed func(lane string) bool) (removed []string, err error) {
	client, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	containers, err := client.Containers(ctx, labelHome+"="+home)
	for _, c := range containers {
		name := c.Labels[labelInstance]
		if c.Labels[labelHome] == home && word.MatchString(name) && slices.Contains(c.Names, containerPrefix+name) && doomed(c.Labels[labelLane]) {
			err = errors.Join(err, instance{engine: e, name: name}.remove(ctx))
			removed = append(removed, c.Names...)
		}
	}
	return removed, err
}
