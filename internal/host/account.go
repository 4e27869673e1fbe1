package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/filelock"
)

// prepareAccount creates the service account that runs the engine when the caller is
// root, and its directories. It writes only directly in home.System, which root owns,
// so the account cannot redirect a write with a symbolic link.
func (m *machine) prepareAccount(ctx context.Context, o Options) error {
	if err := os.MkdirAll(home.System, 0o755); err != nil {
		return err
	}
	// The account must be able to enter it, whatever our umask.
	if err := os.Chmod(home.System, 0o755); err != nil {
		return err
	}
	unlock, err := filelock.Wait(ctx, filepath.Join(home.System, "setup.lock"))
	if err != nil {
		return err
	}
	defer unlock()

	if _, err := user.Lookup(engine.AccountName); errors.As(err, new(user.UnknownUserError)) {
		o.Step("adding the %s account, because lanes never run as root", engine.AccountName)
		if err := run(exec.CommandContext(ctx, "/usr/sbin/useradd", "--system", "--user-group", "--no-create-home",
			"--home-dir="+home.SystemAccount, "--shell=/usr/sbin/nologin", "--comment=Laneward engine", engine.AccountName)); err != nil {
			return err
		}
	}
	e, err := engine.Find()
	if err != nil {
		return err
	}
	if err := os.Mkdir(home.SystemAccount, 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if err := e.Chown(home.SystemAccount); err != nil {
		return err
	}
	if options := m.missingIDOptions(e); options != nil { // useradd gives a system account no subordinate ids
		if err := run(exec.CommandContext(ctx, "/usr/sbin/usermod", append(options, e.Name)...)); err != nil {
			return err
		}
	}
	if err := restrictDir(home.SystemLanes, m.laneUIDs(e)); err != nil {
		return err
	}
	return m.turnOnLingering(ctx, e, o)
}

// laneUIDs returns the users that must be able to reach root's lanes: the service
// account, and the container's root user, as whom the runtime mounts them.
func (m *machine) laneUIDs(e *engine.Engine) []uint32 {
	containerRoot, _ := m.idsOf(e, subUIDs)
	return []uint32{uint32(e.UID), uint32(containerRoot)}
}

// turnOnLingering gives the account a systemd user manager although nobody logs in to
// it. The manager provides the cgroups that enforce a lane's limits.
func (m *machine) turnOnLingering(ctx context.Context, e *engine.Engine, o Options) error {
	if !m.systemdRuns() || m.lingers(e) {
		return nil
	}
	o.Step("turning on lingering for %s", e.Name)
	if err := run(exec.CommandContext(ctx, "loginctl", "enable-linger", e.Name)); err != nil {
		return err
	}
	// Wait for the manager to create its runtime directory, because Podman keeps using the
	// first one that it finds.
	return run(exec.CommandContext(ctx, "systemctl", "start", fmt.Sprintf("user@%d.service", e.UID)))
}
