package guest

import (
	"errors"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/guest/layout"
)

// hostTimeout is how long the guest waits for the host to connect. It ends a
// container whose laneward process died before connecting.
const hostTimeout = 30 * time.Second

// serve answers the host until it hangs up. Returning ends the container, so
// no agent keeps running after its laneward process has died.
func serve() error {
	if os.Getpid() != 1 {
		return errors.New("init must be PID 1 of a container")
	}
	// The agent has our uid. This keeps it from tracing us or taking our
	// descriptors through /proc.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return err
	}
	// Catch every signal and drop it. If we ignored them, commands would inherit that.
	signal.Notify(make(chan os.Signal, 1))

	if err := makeHooksDir(); err != nil {
		return err
	}
	host, err := awaitHost()
	if err != nil {
		return err
	}
	var children supervisor
	for {
		var request control.Request
		_, err := control.Receive(host, &request)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}

		var files []*os.File
		switch {
		case request.Listen != nil:
			files, err = listen(*request.Listen)
		case request.Dial != nil:
			files, err = dial(*request.Dial)
		case request.Start != nil:
			files, err = children.start(request.Start)
		default:
			err = children.signal(request.Signal)
		}
		var reply control.Reply
		if err != nil {
			reply.Error = err.Error()
		}
		if err := control.Send(host, reply, files...); err != nil {
			return err
		}
		control.CloseAll(files)
	}
}

// awaitHost accepts one connection and removes the socket, before anything
// else runs in the container.
func awaitHost() (*os.File, error) {
	// Bind under another name and rename, so that the host finds the socket only once it listens.
	path := filepath.Join(layout.ControlDir, layout.ControlSocket)
	listener, err := bind(unix.AF_UNIX, unix.SOCK_SEQPACKET, &unix.SockaddrUnix{Name: path + ".new"})
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	if err := os.Rename(path+".new", path); err != nil {
		return nil, err
	}
	defer os.Remove(path)

	timer := time.AfterFunc(hostTimeout, func() { os.Exit(1) })
	defer timer.Stop()
	fd, _, err := unix.Accept4(int(listener.Fd()), unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "host"), nil
}
