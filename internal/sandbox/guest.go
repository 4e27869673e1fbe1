package sandbox

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/stall"
)

// guestTimeout bounds each wait for the guest, since a lane can starve it of CPU time.
const guestTimeout = 30 * time.Second

// errGuestLeft says that the guest had stopped listening when we came to connect.
// It waits only for a while, which can pass if this process is suspended.
var errGuestLeft = errors.New("the sandbox's guest ended before it was reached")

// guestConn is the host's end of the control connection.
type guestConn struct {
	mu   sync.Mutex // one request at a time
	conn *net.UnixConn
	pid  int // of a Sandbox's guest, on the host
	// unanswered counts the requests whose reply has not been read. It is above
	// one after a request has timed out, and the late reply is then skipped.
	unanswered int
}

// connectGuest connects to the socket that the guest makes in the control
// directory, and learns from the kernel which process the guest is.
func (s *Sandbox) connectGuest(ctx context.Context) (pid int, err error) {
	socket := filepath.Join(s.spec.controlDir(), layout.ControlSocket)
	conn, err := dialWhenCreated(ctx, socket)
	if errors.Is(err, unix.ECONNREFUSED) {
		_ = os.Remove(socket) // or the next try would find it, and fail as well
		return 0, errGuestLeft
	}
	if err != nil {
		return 0, fmt.Errorf("cannot reach the sandbox's guest: %w", err)
	}
	s.guest = &guestConn{conn: conn}
	peer, err := engine.PeerOf(conn)
	if err != nil {
		return 0, fmt.Errorf("cannot reach the sandbox's guest: %w", err)
	}
	s.guest.pid = int(peer.Pid)
	return s.guest.pid, nil
}

// dialWhenCreated waits for the guest's socket to appear, and connects to it.
func dialWhenCreated(ctx context.Context, socket string) (*net.UnixConn, error) {
	ctx, cancel := stall.WithTimeout(ctx, guestTimeout)
	defer cancel()
	for {
		conn, err := DialNoFollow("unixpacket", socket)
		if err == nil {
			return conn, nil
		}
		if !errors.Is(err, fs.ErrNotExist) || ctx.Err() != nil {
			return nil, errors.Join(context.Cause(ctx), err)
		}
		time.Sleep(time.Millisecond)
	}
}

// DialNoFollow connects to the Unix socket at path, and fails if a container has
// put a link in its place. It follows links in the directories above. It goes
// through a descriptor, so path may be longer than a socket address.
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

// ask sends a request and returns the files of the reply, which must be of the given types.
func (g *guestConn) ask(request control.Request, types ...fs.FileMode) ([]*os.File, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	clearDeadline := stall.Deadline(g.conn, guestTimeout)
	defer clearDeadline()
	if err := control.Send(g.conn, request); err != nil {
		return nil, err
	}
	g.unanswered++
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

// lastReply reads the reply to the latest request, and drops any before it.
func (g *guestConn) lastReply() (reply control.Reply, files []*os.File, err error) {
	for ; g.unanswered > 0; g.unanswered-- {
		control.CloseAll(files)
		reply = control.Reply{}
		files, err = control.Receive(g.conn, &reply)
		if errors.Is(err, os.ErrDeadlineExceeded) {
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
