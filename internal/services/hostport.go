package services

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/detach"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/loopback"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/util/relay"
)

const (
	// portIdle is how long a port of ServeOnHost outlasts its last connection.
	portIdle = 10 * time.Minute
	// portCloseTimeout bounds the wait for one to close, which includes stopping the server.
	portCloseTimeout = time.Minute
)

// A portFile is locked by the process that serves a lane's database on the host,
// and holds the address. Its time is that of the last use, and emptying it asks
// that process to end.
type portFile string

func portFileOf(l *lane.Lane) portFile { return portFile(filepath.Join(l.Dir, "db-port")) }

// address returns "" if nobody serves the port, or its helper has been asked to end.
func (f portFile) address() string {
	text, _ := os.ReadFile(string(f)) // it may be gone with the lane
	return string(text)
}

// ServeOnHost tells ready the URL of a port on the host's loopback that leads to
// the first server of g, and serves it until it has been idle for a while or the lane
// is removed. If another process serves one, it tells that URL and returns.
// It releases g.
func ServeOnHost(ctx context.Context, l *lane.Lane, g *Group, ready func(url string)) (err error) {
	db := g.members[0]
	file := portFileOf(l)
	var address string
	unlock, err := detach.Claim(ctx, string(file), func() bool {
		address = file.address()
		return address != ""
	})
	if unlock != nil {
		defer unlock() // after the release, since whoever waits for the port to close goes on to drop the server
	}
	defer func() { err = errors.Join(err, g.Release()) }()
	switch {
	case err != nil:
		return err
	case unlock != nil:
		return file.serve(ctx, db, ready)
	}
	detach.MarkUsed(string(file))
	ready(db.planned.URL(address))
	return nil
}

func (f portFile) serve(ctx context.Context, db member, ready func(url string)) error {
	listener, err := loopback.Listen(0)
	if err != nil {
		return err
	}
	var open atomic.Int64
	stop := relay.Serve(listener, func(ctx context.Context) (net.Conn, error) {
		open.Add(1)
		context.AfterFunc(ctx, func() { open.Add(-1) })
		detach.MarkUsed(string(f))
		return db.server.Dial(ctx, db.server.Port)
	})
	defer stop()
	if err := os.WriteFile(string(f), []byte(listener.Addr().String()), 0o600); err != nil {
		return err
	}
	defer os.Truncate(string(f), 0) //nolint:errcheck // it may be gone with the lane
	ready(db.planned.URL(listener.Addr().String()))
	detach.Linger(ctx, func() bool {
		if open.Load() > 0 {
			detach.MarkUsed(string(f))
		}
		return f.address() != "" && detach.UsedWithin(string(f), portIdle)
	})
	return nil
}

// close returns once nobody serves the port.
func (f portFile) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, portCloseTimeout)
	defer cancel()
	for {
		if err := os.Truncate(string(f), 0); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if !filelock.IsTaken(string(f)) {
			return nil
		}
		if err := poll.Pause(ctx, poll.Interval); err != nil {
			return fmt.Errorf("the port of laneward db url did not close: %w", err)
		}
	}
}
