// Package unit runs `laneward serve` as a systemd user unit. Call Find, then
// Manager.Install, Status or Uninstall.
package unit

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

// Name is the name of the systemd unit.
const Name = "laneward.service"

const (
	// JournalCommand is the command that shows what the service printed.
	JournalCommand = "journalctl --user-unit=" + Name
	lingerDir      = "/var/lib/systemd/linger"
	startTimeout   = 30 * time.Second
)

// Manager is the person's systemd user manager.
type Manager struct{ engine *engine.Engine }

// Find returns the caller's systemd user manager. If there is none, the error says
// what to do.
func Find() (*Manager, error) {
	if os.Geteuid() == 0 {
		return nil, fault.Input("the service is a systemd user unit, which is not for root").
			Hint("install it from your own account; or, as root: systemd-run --unit=laneward --uid=0 --property=KillMode=process laneward serve")
	}
	e, err := engine.Find()
	if err != nil {
		return nil, err
	}
	if e.ManagerDir() == "" {
		return nil, fault.Input("%s has no systemd user manager", e.Name).
			Hint("start one: sudo loginctl enable-linger %s; on a host without systemd, run laneward serve under its own supervisor", e.Name)
	}
	return &Manager{e}, nil
}

// path returns the unit file's path. It ignores XDG_CONFIG_HOME, because the manager
// seldom has the value that a shell has.
func (m *Manager) path() string { return filepath.Join(m.engine.Home, ".config/systemd/user", Name) }

// Status is the state of the service.
type Status struct {
	Unit      string
	Installed bool
	Enabled   bool
	// State is systemd's ActiveState: active, inactive, failed, activating or
	// deactivating.
	State string
	PID   int
	// Without lingering the service runs only while the person is logged in.
	Lingering     bool
	LingerCommand string
}

// Status asks systemd for the state of the service.
func (m *Manager) Status(ctx context.Context) (Status, error) {
	s := Status{
		Unit:          m.path(),
		Installed:     exists(m.path()),
		Lingering:     exists(filepath.Join(lingerDir, m.engine.Name)),
		LingerCommand: "sudo loginctl enable-linger " + m.engine.Name,
	}
	out, err := m.engine.Systemctl(ctx, "show", "--property=ActiveState,UnitFileState,MainPID", Name)
	for line := range strings.SplitSeq(out, "\n") {
		switch key, value, _ := strings.Cut(line, "="); key {
		case "ActiveState":
			s.State = value
		case "UnitFileState":
			s.Enabled = value == "enabled"
		case "MainPID":
			s.PID, _ = strconv.Atoi(value) // 0 stands for none
		}
	}
	return s, err
}

// Install writes and enables the unit, and starts or restarts the service. It returns
// once ready is true for the service's process id. A service that fails to start is
// left stopped.
func (m *Manager) Install(ctx context.Context, u Unit, ready func(pid int) bool) error {
	text, err := u.Text()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(m.path()), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(m.path(), []byte(text), 0o644); err != nil {
		return err
	}
	// Enable it by its path, in case the manager looks for units elsewhere. This also
	// reloads the manager.
	if _, err := m.engine.Systemctl(ctx, "enable", m.path()); err != nil {
		return err
	}
	if _, err := m.engine.Systemctl(ctx, "restart", Name); err != nil {
		return fault.Host("%w", err).Hint(JournalCommand)
	}
	for deadline := time.Now().Add(startTimeout); ; time.Sleep(50 * time.Millisecond) {
		s, err := m.Status(ctx)
		switch {
		case err != nil:
			return err
		case s.State != "active" || time.Now().After(deadline):
			_, _ = m.engine.Systemctl(ctx, "stop", Name) // or systemd would keep restarting it
			return fault.Host("the service is installed, but did not start").Hint("%s says why; if port %d is taken, choose another with --port", JournalCommand, u.Port)
		case ready(s.PID):
			return nil
		}
	}
}

// Uninstall stops the service, which releases the lanes that it was running, and
// removes the unit file but nothing else. It reports whether the unit was installed.
func (m *Manager) Uninstall(ctx context.Context) (bool, error) {
	if !exists(m.path()) {
		return false, nil
	}
	if _, err := m.engine.Systemctl(ctx, "disable", "--now", Name); err != nil {
		return true, err
	}
	_, _ = m.engine.Systemctl(ctx, "reset-failed", Name) // returns an error if the unit had not failed, which is fine
	if err := os.Remove(m.path()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return true, err
	}
	_, err := m.engine.Systemctl(ctx, "daemon-reload")
	return true, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
