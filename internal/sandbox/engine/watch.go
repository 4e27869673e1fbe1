package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/stall"
)

// A call to Podman has no time limit, because a pull, a build or the first start
// of a large image can take any time. It is watched instead, and given up only
// when Podman is seen to be unable to go on. We check about once a second, and these
// constants count the checks.
const (
	checksUntilWarning     = 2
	checksWhenSuspended    = 10
	checksWhenUnresponsive = 20
	checksUntilBusyNote    = 15
)

// ErrStuck is wrapped by the error of a call that was given up because Podman cannot go on.
var ErrStuck = errors.New("gave up waiting for Podman")

// An obstacle is what keeps Podman from going on. The zero value is none.
type obstacle struct {
	process  stall.Process
	why, fix string
	// limit is how many checks in a row must find it before we give up.
	limit int
}

// suspension finds a suspended process among processes, or holding a lock that they wait for.
func suspension(processes ...stall.Process) obstacle {
	blocker, found := stall.Blocker(processes...)
	if !found {
		return obstacle{}
	}
	return obstacle{
		process: blocker,
		why:     fmt.Sprintf("%s is suspended", blocker),
		fix:     "to resume it: " + blocker.ResumeCommand(),
		limit:   checksWhenSuspended,
	}
}

// watch looks for an obstacle until ctx ends, and then returns nil. If one
// lasts, it returns an error that wraps ErrStuck.
func (e *Engine) watch(ctx context.Context, check func(context.Context) obstacle) error {
	var last obstacle
	seen := 0
	for stall.Sleep(ctx, time.Second, nil) {
		found := check(ctx)
		if found != last {
			last, seen = found, 0
		}
		if found == (obstacle{}) || ctx.Err() != nil {
			continue
		}
		seen++
		// If this process made us give up the last call, give up at once. Otherwise
		// each call that cleans up after that one would wait the full time again.
		known := e.stuckOn.Load() == int64(found.process)
		if known || seen >= found.limit {
			e.stuckOn.Store(int64(found.process))
			return fault.Host("%w: %s", ErrStuck, found.why).Hint("%s", found.fix)
		}
		if seen == checksUntilWarning {
			stall.Say("waiting for Podman: %s; %s", found.why, found.fix)
		}
	}
	return nil
}

// watched makes a call, and ends the call's context if an obstacle lasts.
func (e *Engine) watched(ctx context.Context, check func(context.Context) obstacle, call func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stopWatching := stall.Watch(ctx, func(ctx context.Context) {
		if err := e.watch(ctx, check); err != nil {
			cancel(err)
		}
	})
	err := call(ctx)
	stopWatching()
	if err == nil {
		e.stuckOn.Store(0)
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// request makes a watched call to the API service.
func (e *Engine) request(ctx context.Context, call func(context.Context) error) error {
	checks := 0
	return e.watched(ctx, func(ctx context.Context) obstacle {
		found := e.checkService(ctx)
		checks++
		if checks == checksUntilBusyNote && found == (obstacle{}) {
			stall.Say("still waiting for Podman, which is busy")
		}
		return found
	}, call)
}

// checkService tells a service that is stuck from one that is busy or slow. A
// busy one still answers a ping, and a slow one has a thread that wants to run.
func (e *Engine) checkService(ctx context.Context) obstacle {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: e.socket()})
	if err != nil {
		return obstacle{} // a service that has ended fails the call by itself
	}
	defer conn.Close()
	peer, err := PeerOf(conn)
	if err != nil {
		return obstacle{}
	}
	service := stall.Process(peer.Pid)
	if found := suspension(service); found != (obstacle{}) {
		return found
	}
	if service <= 0 || answersPing(ctx, conn) || service.Working() {
		return obstacle{}
	}
	return obstacle{
		process: service,
		why:     fmt.Sprintf("%s is idle, and does not answer", service),
		fix:     fmt.Sprintf("end it, and the next command starts another: kill -KILL %d", int(service)),
		limit:   checksWhenUnresponsive,
	}
}

func answersPing(ctx context.Context, conn net.Conn) bool {
	ctx, cancel := stall.WithTimeout(ctx, time.Second)
	defer cancel()
	context.AfterFunc(ctx, func() { conn.Close() })
	if _, err := io.WriteString(conn, "GET /_ping HTTP/1.0\r\n\r\n"); err != nil {
		return false
	}
	reply, _ := io.ReadAll(io.LimitReader(conn, 4096)) // any of it will do
	return len(reply) > 0
}

// PeerOf asks the kernel which process is at the other end of conn.
func PeerOf(conn *net.UnixConn) (peer *unix.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	controlErr := raw.Control(func(fd uintptr) {
		peer, err = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
	})
	return peer, errors.Join(controlErr, err)
}
