package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/services/server"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/util/relay"
)

// Group is one instance of all the servers of a Plan. Release it after use.
type Group struct {
	members []member
	which   Instance
	say     progress.Printer
}

type member struct {
	planned Service
	server  *server.Server
}

// each calls do for all the members at once, and returns all their errors.
func (g *Group) each(do func(member) error) error {
	errs := make([]error, len(g.members))
	var running sync.WaitGroup
	for i, m := range g.members {
		running.Go(func() { errs[i] = do(m) })
	}
	running.Wait()
	return errors.Join(errs...)
}

// Prepare gets the image of each server that was asked for, so that a bad one is found
// now, and no client waits for one to be built or pulled.
func (g *Group) Prepare(ctx context.Context) error {
	for _, m := range g.members {
		if m.planned.Key == DatabaseKey && !m.planned.StartAtOnce {
			continue
		}
		if err := m.server.Prepare(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Start starts the servers that are not to wait for their first connection. The
// checks' PostgreSQL always waits, since it is quick and many checks never use it.
func (g *Group) Start(ctx context.Context) error {
	starts, ctx := errgroup.WithContext(ctx)
	for _, m := range g.members {
		if m.planned.StartAtOnce && (g.which == Own || m.planned.Key != DatabaseKey) {
			starts.Go(func() error { return m.server.Start(ctx) })
		}
	}
	return starts.Wait()
}

// Release stops the servers that nobody else uses.
func (g *Group) Release() error { return g.each(func(m member) error { return m.server.Release() }) }

// Drop stops the servers and deletes their data.
func (g *Group) Drop() error { return g.each(func(m member) error { return m.server.Drop() }) }

// DueMigrations returns the migration of each server whose data is new.
func (g *Group) DueMigrations() (commands [][]string) {
	for _, m := range g.members {
		if len(m.planned.Migrate) > 0 && m.server.NeedsMigration() {
			commands = append(commands, m.planned.Migrate)
		}
	}
	return commands
}

// MarkMigrated notes that every server's migration has passed.
func (g *Group) MarkMigrated() error {
	return g.each(func(m member) error {
		if len(m.planned.Migrate) == 0 {
			return nil
		}
		return m.server.MarkMigrated()
	})
}

// Attachments let a container reach each server on each of its ports.
// If a server does not start, the person is warned once: the client sees only a closed connection.
func (g *Group) Attachments() (all []container.Attachment) {
	for _, m := range g.members {
		var once sync.Once
		for _, port := range m.planned.Ports {
			all = append(all, attach(m.server.Title, port, func(ctx context.Context) (net.Conn, error) {
				conn, err := m.server.Dial(ctx, port)
				if err != nil && ctx.Err() == nil {
					once.Do(func() { g.say.Warn("%v (%s)", err, cmp.Or(fault.HintOf(err), fault.Doctor)) })
				}
				return conn, err
			}))
		}
	}
	return all
}

// attach serves a port of a container's loopback, and leads each connection to what dial returns.
func attach(title string, port uint16, dial func(context.Context) (net.Conn, error)) container.Attachment {
	return func(ports container.Ports) (container.Detach, error) {
		listener, err := ports.Listen("tcp", net.JoinHostPort(host, strconv.Itoa(int(port))))
		if err != nil {
			return nil, fmt.Errorf("%s cannot have port %d in the lane: %w", title, port, err)
		}
		stop := relay.Serve(listener, dial)
		// Some clients try only ::1 for localhost. A host without IPv6 has no such address.
		if listener, err = ports.Listen("tcp", net.JoinHostPort("::1", strconv.Itoa(int(port)))); err != nil {
			return container.Detached(stop), nil //nolint:nilerr // see above
		}
		stopIPv6 := relay.Serve(listener, dial)
		return container.Detached(func() {
			stop()
			stopIPv6()
		}), nil
	}
}
