package guest

import (
	"cmp"
	"errors"
	"os"
	"strconv"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/control"
	"github.com/laneward/laneward/internal/guest/layout"
)

// supervisor runs one command at a time and reaps the container's orphans.
type supervisor struct {
	pid atomic.Int64 // of the running command, or 0
}

// start starts a command, and returns the files that control.Request lists for Start.
func (s *supervisor) start(c *control.Start) (forHost []*os.File, err error) {
	if s.pid.Load() != 0 {
		return nil, errors.New("a command is already running")
	}
	statusOut, status, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	var streams streams
	defer func() {
		control.CloseAll(streams.child[:])
		if err != nil {
			control.CloseAll(append(streams.host, statusOut, status))
		}
	}()
	if err := streams.open(c); err != nil {
		return nil, err
	}

	argv := append([]string{layout.Guest, "exec", strconv.Itoa(c.Pids)}, c.Argv.Unpack()...)
	pid, err := syscall.ForkExec(layout.Guest, argv, &syscall.ProcAttr{
		Dir:   cmp.Or(c.Dir, layout.Worktree),
		Env:   c.Env.Unpack(),
		Files: []uintptr{streams.child[0].Fd(), streams.child[1].Fd(), streams.child[2].Fd()},
		Sys:   &syscall.SysProcAttr{Setsid: true, Setctty: c.Streams[0] == control.Terminal},
	})
	if err != nil {
		return nil, err
	}
	s.pid.Store(int64(pid))
	go func() {
		code := reap(pid)
		s.pid.Store(0)
		_, _ = status.Write([]byte{code}) // fails only if the host no longer cares
		status.Close()
	}()
	return append([]*os.File{statusOut}, streams.host...), nil
}

// reap collects children until the command has ended, then kills and collects
// the rest. It returns the command's exit code as a shell would give it.
func reap(command int) (code byte) {
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WALL, nil)
		if errors.Is(err, unix.ECHILD) {
			return code
		}
		if pid != command {
			continue
		}
		code = byte(status.ExitStatus())
		if status.Signaled() {
			code = 128 + byte(status.Signal())
		}
		command = 0                     // another process may get its pid
		_ = unix.Kill(-1, unix.SIGKILL) // ESRCH: nothing was left
	}
}

// signal sends sig to the command's process group, or SIGKILL to every process but the guest.
func (s *supervisor) signal(sig syscall.Signal) error {
	group := int(s.pid.Load())
	if group == 0 {
		return nil
	}
	if sig == unix.SIGKILL {
		group = 1 // kill(-1) means every process
	}
	return unix.Kill(-group, sig)
}
