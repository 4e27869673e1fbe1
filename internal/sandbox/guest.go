package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/stall"
)

// guestPatience bounds each wait for the guest, which a lane can starve.
const guestPatience = 30 * time.Second

// ErrUndead says that a container may still be running after Close.
var ErrUndead = errors.New("cannot end the sandbox")

// guestConn is the host's end of the control connection.
type guestConn struct {
	pid   int
	pidfd *os.File // stays the guest's, even once its pid is reused

	mu   sync.Mutex // one request at a time
	conn *net.UnixConn
	owed int // replies not yet read; those that came too late are skipped
}

// dialGuest connects to the socket that the guest makes in dir, and learns
// from the kernel which process that is.
func dialGuest(ctx context.Context, dir string, uid int) (*guestConn, error) {
	ctx, cancel := stall.WithTimeout(ctx, guestPatience)
	defer cancel()
	conn, err := DialNoFollow("unixpacket", filepath.Join(dir, layout.ControlSocket))
	for errors.Is(err, fs.ErrNotExist) && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
		conn, err = DialNoFollow("unixpacket", filepath.Join(dir, layout.ControlSocket))
	}
	if err != nil {
		return nil, errors.Join(context.Cause(ctx), err)
	}
	g := &guestConn{conn: conn}
	if err := g.identify(uid); err != nil {
		conn.Close()
		return nil, err
	}
	return g, nil
}

// DialNoFollow connects through a descriptor, so that it follows no link that
// a container left and works for paths longer than a socket address.
func DialNoFollow(network, path string) (*net.UnixConn, error) {
	socket, err := os.OpenFile(path, unix.O_PATH|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	defer socket.Close()
	if info, err := socket.Stat(); err != nil || info.Mode().Type() != fs.ModeSocket {
		return nil, fmt.Errorf("%s is not a socket", path)
	}
	return net.DialUnix(network, nil, &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d", socket.Fd())})
}

func (g *guestConn) identify(uid int) error {
	peer, err := engine.PeerOf(g.conn)
	if err != nil {
		return err
	}
	if peer.Uid == 0 || int(peer.Uid) != uid {
		return fmt.Errorf("it runs as uid %d, not %d", peer.Uid, uid)
	}
	fd, err := unix.PidfdOpen(int(peer.Pid), 0)
	if err != nil {
		return fmt.Errorf("process %d: %w", peer.Pid, err)
	}
	g.pid, g.pidfd = int(peer.Pid), os.NewFile(uintptr(fd), "guest")
	return nil
}

// ask sends a request and returns the files of the reply, which must be of the given types.
func (g *guestConn) ask(request control.Request, types ...fs.FileMode) ([]*os.File, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	lift := stall.Deadline(g.conn, guestPatience)
	defer lift()
	if err := control.Send(g.conn, request); err != nil {
		return nil, err
	}
	g.owed++
	reply, files, err := g.lastReply()
	if err == nil && reply.Error != "" {
		err = errors.New(plain.Line(reply.Error))
	}
	if err == nil {
		err = checkTypes(files, types)
	}
	if err != nil {
		control.CloseAll(files)
		return nil, fmt.Errorf("guest: %w", err)
	}
	return files, nil
}

func (g *guestConn) lastReply() (reply control.Reply, files []*os.File, err error) {
	for ; g.owed > 0; g.owed-- {
		control.CloseAll(files)
		reply = control.Reply{}
		if files, err = control.Receive(g.conn, &reply); errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return reply, files, err
}

func checkTypes(files []*os.File, types []fs.FileMode) error {
	if len(files) != len(types) {
		return fmt.Errorf("it sent %d descriptors, not %d", len(files), len(types))
	}
	for i, f := range files {
		if info, err := f.Stat(); err != nil || info.Mode().Type() != types[i] {
			return errors.New("it sent the wrong kind of descriptor")
		}
	}
	return nil
}

// monitored reports whether the guest is still the child of conmon, the process
// that has Podman remove the container when the guest ends.
func (g *guestConn) monitored() bool {
	monitor := stall.Process(g.pid).Parent()
	return strings.Contains(monitor.Name(), "conmon")
}

// kill ends PID 1 and waits for it. The kernel lets it go only after every
// other process of the container.
func (g *guestConn) kill() error {
	defer g.pidfd.Close()
	g.conn.Close()
	fd := int(g.pidfd.Fd())
	if err := unix.PidfdSendSignal(fd, unix.SIGKILL, nil, 0); err != nil && !errors.Is(err, unix.ESRCH) {
		return fmt.Errorf("%w: %w", ErrUndead, err)
	}
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, int(guestPatience.Milliseconds()))
		switch {
		case errors.Is(err, unix.EINTR):
		case ready == 0:
			return fmt.Errorf("%w: process %d is still there %s after it was killed", ErrUndead, g.pid, guestPatience)
		default:
			return err
		}
	}
}
