// Package services runs what a lane needs beside its own container: its PostgreSQL,
// and the services of its settings. Each has a container of its own with no network.
//
// NewPlan says which servers a lane gets, and Host.Group makes them ready to start.
// Package server runs one of them, and package kind knows what differs between them.
package services

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/services/kind"
	"github.com/laneward/laneward/internal/services/server"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// Instance is one of a lane's two sets of servers. Its value is the directory of its
// PostgreSQL within the lane's. That of another service has keySeparator and its key added.
type Instance string

const (
	// Own is the agent's.
	Own Instance = "db"
	// Scratch is made afresh for the checks, so that what the agent did by hand cannot make them pass.
	Scratch Instance = "db-scratch"
)

const keySeparator = "@"

// Host runs the servers of one person's lanes.
type Host struct {
	Containers *container.Host
	Progress   progress.Reporter
}

// Group describes one instance of l's planned servers. It starts none.
func (h *Host) Group(l *lane.Lane, which Instance, plan Plan) (*Group, error) {
	g := &Group{which: which, say: h.Progress.For(l.ID)}
	guest, err := image.GuestPath()
	if err != nil {
		return nil, err
	}
	for _, planned := range plan.Services {
		s, err := h.server(l, which, planned.Key)
		if err != nil {
			return nil, err
		}
		s.Kind, s.Image, s.Label = kind.New(planned.Kind, planned.Settings), planned.Image, planned.Settings.Login.Name
		s.Port, s.Hosts, s.Limits, s.Guest = planned.Settings.Port, planned.Hosts, plan.Limits, guest
		g.members = append(g.members, member{planned, s})
	}
	return g, nil
}

// server describes one of l's servers well enough to stop it, drop it or ask for its status.
func (h *Host) server(l *lane.Lane, which Instance, key string) (*server.Server, error) {
	e, err := h.Containers.Runtime.Engine()
	if err != nil {
		return nil, err
	}
	s := &server.Server{
		Engine: e, Owner: sandbox.Owner{Home: h.Containers.Dirs.ID(), Lane: l.ID},
		Dir: filepath.Join(l.Dir, string(which)), Title: "the database",
		Step: h.Progress.For(l.ID).Step, Output: h.Progress.Output,
	}
	if key != DatabaseKey {
		s.Dir, s.Title = s.Dir+keySeparator+key, "the service "+key
	}
	return s, nil
}

// existing returns the servers of an instance that have a directory, whether or not the settings still name them.
func (h *Host) existing(l *lane.Lane, which Instance) (*Group, error) {
	entries, err := os.ReadDir(l.Dir)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	g := &Group{which: which}
	for _, entry := range entries {
		instance, key, _ := strings.Cut(entry.Name(), keySeparator)
		if Instance(instance) != which {
			continue
		}
		s, err := h.server(l, which, key)
		if err != nil {
			return nil, err
		}
		g.members = append(g.members, member{Service{Key: key}, s})
	}
	return g, nil
}

// Statuses has the status of each of the lane's own servers that has been started, by its Service.Key.
// A status's Label is the name of the server's database.
func (h *Host) Statuses(l *lane.Lane) map[string]server.Status {
	g, err := h.existing(l, Own)
	if err != nil {
		return nil
	}
	statuses := map[string]server.Status{}
	for _, m := range g.members {
		if status := m.server.Status(); status.StartedBy != "" {
			statuses[m.planned.Key] = status
		}
	}
	return statuses
}

// AnyRuns reports whether one of the lane's own servers is running.
func (h *Host) AnyRuns(l *lane.Lane) bool {
	for _, status := range h.Statuses(l) {
		if status.Running {
			return true
		}
	}
	return false
}

// UsedDatabase reports whether either of the lane's PostgreSQL servers has ever been started.
func UsedDatabase(l *lane.Lane) bool {
	return fileio.Exists(filepath.Join(l.Dir, string(Own))) || fileio.Exists(filepath.Join(l.Dir, string(Scratch)))
}

// Drop stops one instance of l's servers and deletes their data.
func (h *Host) Drop(l *lane.Lane, which Instance) error {
	g, err := h.existing(l, which)
	if err != nil {
		return err
	}
	return g.Drop()
}

// Release lets go of the servers that a process which died was using.
func (h *Host) Release(l *lane.Lane) error {
	own, err := h.existing(l, Own)
	if err != nil {
		return err
	}
	ownErr := own.Release()
	scratchErr := h.Drop(l, Scratch)
	return errors.Join(ownErr, scratchErr)
}

// Remove stops all of l's servers and deletes their data.
func (h *Host) Remove(ctx context.Context, l *lane.Lane) error {
	// The host's port goes first, or a client that reconnects would start a new server.
	if err := portFileOf(l).close(ctx); err != nil {
		return err
	}
	if err := h.Drop(l, Own); err != nil {
		return err
	}
	return h.Drop(l, Scratch)
}
