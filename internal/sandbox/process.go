package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/stall"
)

// killTimeout bounds the wait for a killed container to end.
const killTimeout = 30 * time.Second

// ErrStillRunning says that a container may still be running after Close.
var ErrStillRunning = errors.New("cannot end the sandbox")

// A process is the first process of a container, PID 1 inside it.
type process struct {
	pid int
	// pidfd refers to this process even after its pid has been given to another.
	// It becomes readable when the process ends.
	pidfd *os.File
}

// openProcess returns ErrNotRunning if the process is gone.
func openProcess(pid int) (*process, error) {
	fd, err := unix.PidfdOpen(pid, 0)
	if errors.Is(err, unix.ESRCH) {
		return nil, ErrNotRunning
	}
	if err != nil {
		return nil, fmt.Errorf("process %d: %w", pid, err)
	}
	// Go can interrupt a wait only on a non-blocking file.
	if err := unix.SetNonblock(fd, true); err != nil {
		unix.Close(fd)
		return nil, fmt.Errorf("process %d: %w", pid, err)
	}
	return &process{pid: pid, pidfd: os.NewFile(uintptr(fd), "pidfd")}, nil
}

func (p *process) close() { p.pidfd.Close() }

// procPath returns a path in the process's directory of /proc.
func (p *process) procPath(dir, name string) string {
	return filepath.Join("/proc", strconv.Itoa(p.pid), dir, name)
}

// ended is also true after close.
func (p *process) ended() bool {
	ended := true
	withDescriptor(p.pidfd, func(fd int) { ended = ready(fd, unix.POLLIN) })
	return ended
}

// awaitEnd waits until the process has ended, close is called, or pidfd's deadline passes.
func (p *process) awaitEnd() {
	if raw, err := p.pidfd.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool { return ready(int(fd), unix.POLLIN) }) // ended tells which it was
	}
}

// signal does nothing to a process that has ended.
func (p *process) signal(sig unix.Signal) (err error) {
	withDescriptor(p.pidfd, func(fd int) { err = unix.PidfdSendSignal(fd, sig, nil, 0) })
	if errors.Is(err, unix.ESRCH) {
		return nil
	}
	return err
}

// kill ends the process and waits for it. The kernel lets a container's PID 1
// end only after every other process of the container has.
func (p *process) kill() error {
	if err := p.signal(unix.SIGKILL); err != nil {
		return fmt.Errorf("%w: %w", ErrStillRunning, err)
	}
	clearDeadline := stall.Deadline(p.pidfd, killTimeout)
	defer clearDeadline()
	p.awaitEnd()
	if !p.ended() {
		return fmt.Errorf("%w: process %d is still there %s after it was killed", ErrStillRunning, p.pid, killTimeout)
	}
	return nil
}

// hasMonitor reports whether the process is still the child of conmon, which is
// what makes Podman remove the container when the process ends.
func (p *process) hasMonitor() bool {
	parent := stall.Process(p.pid).Parent()
	return strings.Contains(parent.Name(), "conmon")
}
