package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/stall"
)

const (
	idleSeconds  = 120 // then the service exits; running containers do not need it
	slowStart    = 10 * time.Second
	startTimeout = 10 * time.Minute // it may have to wait for storage that a large pull holds
	// maxSessionDir leaves room for our socket in a Unix address of 108 bytes.
	maxSessionDir = 70
)

// sessionDir is the account's XDG_RUNTIME_DIR, or "" if it has none. After su
// or sudo the variable may name another account's.
func (e *Engine) sessionDir() string {
	for _, dir := range []string{os.Getenv("XDG_RUNTIME_DIR"), fmt.Sprintf("/run/user/%d", e.UID)} {
		if info, err := os.Stat(dir); err == nil && owner(info) == e.UID {
			return dir
		}
	}
	return ""
}

// RuntimeDir holds the service's socket, its log and the locks. Only the
// caller can write to it.
func (e *Engine) RuntimeDir() string {
	if e.ServiceAccount {
		return "/run/laneward"
	}
	if dir := e.sessionDir(); dir != "" && len(dir) <= maxSessionDir {
		return filepath.Join(dir, "laneward")
	}
	return fmt.Sprintf("/tmp/laneward-%d", e.UID)
}

func (e *Engine) socketDir() string { return filepath.Join(e.RuntimeDir(), "engine") }
func (e *Engine) socket() string    { return filepath.Join(e.socketDir(), "podman.sock") }

// MakeRuntimeDir makes RuntimeDir, or checks that it is the caller's alone. Call it before you trust a file there.
func (e *Engine) MakeRuntimeDir() error {
	dir := e.RuntimeDir()
	if err := os.Mkdir(dir, 0o711); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	// In /tmp, another account may have made the directory first.
	if info, err := os.Lstat(dir); err != nil || !info.IsDir() || owner(info) != os.Geteuid() || info.Mode()&0o022 != 0 {
		return fault.Host("%s is not a private directory of yours", dir).Hint("remove it, or set XDG_RUNTIME_DIR")
	}
	// Whatever the umask, a service account must be able to pass through dir to its socket.
	if err := os.Chmod(dir, 0o711); err != nil {
		return err
	}
	if err := os.MkdirAll(e.socketDir(), 0o700); err != nil {
		return err
	}
	return e.Chown(e.socketDir())
}

func owner(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// Lock waits until no other process of the caller's holds the named lock.
func (e *Engine) Lock(ctx context.Context, name string) (unlock func(), err error) {
	if err := e.MakeRuntimeDir(); err != nil {
		return nil, err
	}
	return filelock.Wait(ctx, filepath.Join(e.RuntimeDir(), name+".lock"))
}

func (e *Engine) listening() bool {
	conn, err := net.Dial("unix", e.socket())
	if err == nil {
		conn.Close()
	}
	return err == nil
}

// ensureService starts the API service unless it is running.
func (e *Engine) ensureService(ctx context.Context) error {
	unlock, err := e.Lock(ctx, "service")
	if err != nil {
		return err
	}
	defer unlock()
	if e.listening() {
		return nil
	}
	e.clearStateOfLastBoot()

	logPath := filepath.Join(e.RuntimeDir(), "service.log")
	log, err := os.OpenFile(logPath, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, err := e.Command(context.WithoutCancel(ctx), "system", "service", fmt.Sprintf("--time=%d", idleSeconds), "unix://"+e.socket())
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return fault.Host("cannot start podman as %s: %w", e.Name, err).Hint(fault.Doctor)
	}
	check := func(context.Context) obstacle { return checkCommand(cmd) }
	err = e.watched(ctx, check, func(ctx context.Context) error { return e.awaitService(ctx, cmd, logPath) })
	if errors.Is(err, ErrStuck) {
		signalGroup(cmd, syscall.SIGKILL) // or each command would leave one more waiting
	}
	return err
}

// awaitService waits until the service that cmd has started listens.
func (e *Engine) awaitService(ctx context.Context, cmd *exec.Cmd, logPath string) error {
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	tooLong := fault.Host("podman's service did not start within %s", startTimeout).Hint("see %s", logPath)
	ctx, cancel := stall.WithTimeoutCause(ctx, startTimeout, tooLong)
	defer cancel()
	slow := time.After(slowStart)
	for !e.listening() {
		select {
		case err := <-ended:
			output, _ := os.ReadFile(logPath) // without it, the exit status has to do
			return fault.Host("podman's service did not start: %s", lastLine(string(output), fmt.Errorf("it ended: %w", err))).Hint(fault.Doctor)
		case <-slow:
			stall.Say("still waiting for Podman's service to start")
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}
