package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// The labels that the unit file gives a container. We stop or remove no container without them.
const (
	labelInstance = "dev.laneward.database"
	labelHome     = "dev.laneward.database.home"
	labelLane     = "dev.laneward.database.lane"
)

const containerPrefix = "laneward-db-"

// instanceName matches the name of an instance, which is safe in a path and in a unit's name.
var instanceName = lazyregexp.New(`^[0-9a-f]{16}$`)

// An ending says whether a server gets the time to save its data.
type ending int

const (
	shutDown ending = iota
	kill
)

// An instance names the systemd unit and the container of one Server.
type instance struct {
	engine *engine.Engine
	// name is a hash of dir, and is the unit's %i.
	name, dir string
}

func (s *Server) instance() instance {
	return instance{s.Engine, fmt.Sprintf("%.8x", sha256.Sum256([]byte(s.Dir))), s.Dir}
}

// describe returns the server's container, and how it is started: by Quadlet or by the API.
func (s *Server) describe(starter string, values unitValues) (sandbox.Launch, error) {
	in := s.instance()
	spec, err := in.translate(values)
	launch := sandbox.Launch{Title: "its container", Spec: spec}
	if starter == Quadlet {
		launch.Unit = systemdUnit{in, values}
	}
	return launch, err
}

// remove stops the unit and removes the container, whichever of them exists.
func (in instance) remove(ctx context.Context, how ending) error {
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
	found, err := client.Containers(ctx, labelInstance+"="+in.name)
	for _, c := range found {
		if how == shutDown {
			_ = client.Stop(ctx, c.ID) // a clean stop spares the next start a recovery, but Remove works without
		}
		err = errors.Join(err, client.Remove(ctx, c.ID))
	}
	return err
}

// Prune removes the units and containers of the state directory home for whose
// lane shouldRemove is true, and returns the containers' names. It carries on past a failure.
func Prune(ctx context.Context, e *engine.Engine, home string, shouldRemove func(lane string) bool) (removed []string, err error) {
	client, err := e.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	containers, err := client.Containers(ctx, labelHome+"="+home)
	for _, c := range containers {
		name := c.Labels[labelInstance]
		ours := c.Labels[labelHome] == home && instanceName.MatchString(name) && slices.Contains(c.Names, containerPrefix+name)
		if ours && shouldRemove(c.Labels[labelLane]) {
			err = errors.Join(err, instance{engine: e, name: name}.remove(ctx, kill))
			removed = append(removed, c.Names...)
		}
	}
	return removed, err
}
