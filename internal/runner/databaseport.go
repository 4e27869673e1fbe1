package runner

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

	"github.com/gofrs/flock"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/services/postgres"
	"github.com/laneward/laneward/internal/util/loopback"
	"github.com/laneward/laneward/internal/util/relay"
)

const (
	// portIdle is how long a port of ServeDatabase outlasts its last connection.
	portIdle = 10 * time.Minute
	// portPatience bounds the wait for one to close, which includes stopping the server.
	portPatience = time.Minute
)

// A portFile is locked by the process that serves a lane's database on the host,
// and holds the address. Its time is that of the last use, and emptying it asks
// that process to end.
type portFile string

func portFileOf(l *lane.Lane) portFile { return portFile(filepath.Join(l.Dir, "db-port")) }

func (f portFile) touch() { _ = os.Chtimes(string(f), time.Time{}, time.Now()) } // it may be gone with the lane

func (f portFile) wanted() bool {
	info, err := os.Stat(string(f))
	return err == nil && info.Size() > 0 && time.Since(info.ModTime()) < portIdle
}

// ServeDatabase tells ready the URL of a host loopback port that leads to a
// lane's database, and serves it until it has been idle for a while or the
// lane is removed. If another process serves one, it tells that and returns.
func (r *Runner) ServeDatabase(ctx context.Context, id string, ready func(url string)) (err error) {
	l, _, server, err := r.startDatabase(ctx, id)
	if err != nil {
		return err
	}
	file := portFileOf(l)
	lock := flock.New(string(file))
	defer func() { err = errors.Join(err, server.Release(), lock.Close()) }()
	for {
		locked, err := lock.TryLock()
		if err != nil {
			return err
		} else if locked {
			return file.serve(ctx, server, ready)
		}
		if address, _ := os.ReadFile(string(file)); len(address) > 0 {
			file.touch()
			ready(server.Login.URL(string(address)))
			return nil
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (f portFile) serve(ctx context.Context, server *postgres.Server, ready func(url string)) error {
	listener, err := loopback.Listen(0)
	if err != nil {
		return err
	}
	var open atomic.Int64
	defer relay.Serve(listener, func(ctx context.Context) (net.Conn, error) {
		open.Add(1)
		context.AfterFunc(ctx, func() { open.Add(-1) })
		f.touch()
		return server.Dial(ctx)
	})()
	if err := os.WriteFile(string(f), []byte(listener.Addr().String()), 0o600); err != nil {
		return err
	}
	defer os.Truncate(string(f), 0) //nolint:errcheck // it may be gone with the lane
	ready(server.Login.URL(listener.Addr().String()))

	for f.wanted() && pause(ctx, 2*pollInterval) == nil {
		if open.Load() > 0 {
			f.touch()
		}
	}
	return nil
}

// close returns once nobody serves the port.
func (f portFile) close(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, portPatience)
	defer cancel()
	lock := flock.New(string(f))
	defer lock.Close()
	for {
		if err := os.Truncate(string(f), 0); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
		if locked, err := lock.TryLock(); locked || err != nil {
			return err
		}
		if err := pause(ctx, pollInterval); err != nil {
			return fmt.Errorf("the port of laneward db url did not close: %w", err)
		}
	}
}
