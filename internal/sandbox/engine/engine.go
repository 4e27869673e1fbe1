// Package engine reaches a rootless Podman: the caller's own, or that of the
// unprivileged laneward account when the caller is root.
//
// Call Find first. Then Connect gives a client of Podman's API, and Run runs a
// podman command. To start a container use package sandbox, which verifies it.
package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/fault"
)

// AccountName is the account that runs the engine for root.
const AccountName = "laneward"

// Engine is one account's Podman.
type Engine struct {
	// UID and GID are the account's. They are also the agent's in a container.
	UID, GID int
	Name     string
	Home     string
	// ServiceAccount says that the caller is root, and the account is AccountName.
	ServiceAccount bool
	// Source is nil except in the pod of a remote lane.
	Source *Source

	// stuckOn is the pid of the process that made us give up the last call, or 0.
	stuckOn atomic.Int64
}

// Find returns the engine for the caller. It starts nothing.
func Find() (*Engine, error) {
	if os.Geteuid() != 0 {
		home, err := os.UserHomeDir()
		if err != nil {
			return nil, fault.Host("%w", err).Hint("set HOME")
		}
		source, err := sharedSource()
		if err != nil {
			return nil, err
		}
		e := &Engine{UID: os.Geteuid(), GID: os.Getegid(), Home: home, Name: os.Getenv("USER"), Source: source}
		if account, err := user.Current(); err == nil {
			e.Name = account.Username
		}
		return e, nil
	}

	account, err := user.Lookup(AccountName)
	if err != nil {
		return nil, fault.Host("lanes never run as root, and there is no %s account to run them", AccountName).Hint("laneward setup")
	}
	uid, uidErr := strconv.Atoi(account.Uid)
	gid, gidErr := strconv.Atoi(account.Gid)
	if errors.Join(uidErr, gidErr) != nil || uid == 0 || gid == 0 {
		return nil, fault.Host("the %s account has root's user or group id", AccountName).Hint("remove the account, then run laneward setup")
	}
	return &Engine{UID: uid, GID: gid, Name: AccountName, Home: account.HomeDir, ServiceAccount: true}, nil
}

// Chown gives path to the account, if that is not the caller's.
func (e *Engine) Chown(path string) error {
	if !e.ServiceAccount {
		return nil
	}
	return os.Lchown(path, e.UID, e.GID)
}

// ChownAll gives a directory and all beneath it to the account, if that is not the caller's.
func (e *Engine) ChownAll(dir string) error {
	if !e.ServiceAccount {
		return nil
	}
	return dirtree.Chown(dir, e.UID, e.GID)
}

// Command prepares a podman command line that runs as the account. Run it with Supervise.
func (e *Engine) Command(ctx context.Context, args ...string) (*exec.Cmd, error) {
	podman, err := exec.LookPath("podman")
	if err != nil {
		return nil, fault.Host("podman is not installed").Hint(fault.Doctor)
	}
	if err := e.MakeRuntimeDir(); err != nil {
		return nil, err
	}
	if err := e.chooseStorage(ctx); err != nil {
		return nil, err
	}
	return e.command(ctx, podman, append(Options(), args...)...), nil
}

// Options returns the global options that every podman command gets.
func Options() []string {
	// Some distributions mount host credentials into every container by default.
	options := []string{"--default-mounts-file=" + os.DevNull}
	if HybridCgroups() {
		if runc, err := exec.LookPath("runc"); err == nil {
			options = append(options, "--runtime="+runc) // crun refuses such hosts
		}
	}
	return options
}

// command prepares any program to run as the account.
func (e *Engine) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	// Podman 5 would warn of cgroup v1 at every call. Laneward says once what that costs.
	cmd.Env = append(e.environment(), "PODMAN_IGNORE_CGROUPSV1_WARNING=1")
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	// A session of its own keeps the account away from the caller's terminal.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if e.ServiceAccount {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(e.UID), Gid: uint32(e.GID)}
	}
	return cmd
}

// Run runs podman to its end. Its output goes to progress, and the last lines
// of it into the error.
func (e *Engine) Run(ctx context.Context, stdin io.Reader, progress io.Writer, args ...string) error {
	return e.RunWith(ctx, nil, stdin, progress, args...)
}

// RunWith is Run with further variables.
func (e *Engine) RunWith(ctx context.Context, env []string, stdin io.Reader, progress io.Writer, args ...string) error {
	cmd, err := e.Command(ctx, args...)
	if err != nil {
		return err
	}
	var output bytes.Buffer
	cmd.Env = append(cmd.Env, env...)
	cmd.Stdin = stdin
	cmd.Stdout = io.MultiWriter(&output, progress)
	cmd.Stderr = cmd.Stdout
	cmd.WaitDelay = 3 * killDelay // a step of a build can outlive podman, and hold its output open
	err = e.Supervise(ctx, cmd)
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, ErrStuck):
		return err
	}
	return fmt.Errorf("podman %s: %s", args[0], lastLine(output.String(), err))
}

// lastLine returns the last line of a failed program's output, or the text of otherwise if it printed nothing.
func lastLine(output string, otherwise error) string {
	output = strings.TrimSpace(output)
	if output == "" {
		return otherwise.Error()
	}
	return strings.TrimPrefix(output[strings.LastIndexByte(output, '\n')+1:], "Error: ")
}

// The engine outlives the command that starts it, so it gets only the variables
// that it needs, and none of the person's secrets. A service account does not get
// accountVariables, since those name root's own files.
var (
	sharedVariables = []string{"PATH", "LANG", "SSL_CERT_FILE", "SSL_CERT_DIR",
		"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"}
	accountVariables = []string{"TMPDIR", "XDG_DATA_HOME", "REGISTRY_AUTH_FILE",
		"CONTAINERS_CONF", "CONTAINERS_STORAGE_CONF", "CONTAINERS_REGISTRIES_CONF"}
)

func (e *Engine) environment() []string {
	env := []string{"HOME=" + e.Home, "USER=" + e.Name}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if slices.Contains(sharedVariables, name) || !e.ServiceAccount && slices.Contains(accountVariables, name) {
			env = append(env, entry)
		}
	}
	// Podman 4 fails every pull and build if this names a directory without the file.
	if dir := e.getenv("DOCKER_CONFIG"); dir != "" && exists(filepath.Join(dir, "config.json")) {
		env = append(env, "DOCKER_CONFIG="+dir)
	}
	if dir := e.ConfigHome(); dir != filepath.Join(e.Home, ".config") {
		env = append(env, "XDG_CONFIG_HOME="+dir)
	}
	if dir := e.sessionDir(); dir != "" {
		env = append(env, "XDG_RUNTIME_DIR="+dir)
	} else if e.ServiceAccount {
		env = append(env, "XDG_RUNTIME_DIR="+e.socketDir())
	}
	if bus := e.userBus(); bus != "" {
		env = append(env, "DBUS_SESSION_BUS_ADDRESS=unix:path="+bus)
	}
	return env
}

// ConfigHome is the directory that holds Podman's settings, in containers/. An
// XDG_CONFIG_HOME without containers/ is ignored: it was set for Laneward's own
// settings, and must not hide Podman's.
func (e *Engine) ConfigHome() string {
	if dir := os.Getenv("XDG_CONFIG_HOME"); !e.ServiceAccount && filepath.IsAbs(dir) && exists(filepath.Join(dir, "containers")) {
		return dir
	}
	return filepath.Join(e.Home, ".config")
}

// userBus is the socket of the account's systemd session, or "".
func (e *Engine) userBus() string {
	if dir := e.sessionDir(); dir != "" && exists(filepath.Join(dir, "bus")) {
		return filepath.Join(dir, "bus")
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
