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

// prepareAccount makes the account that runs the engine for root, and its
// directories. It writes only in home.System itself, which is root's, so the
// account cannot steer it with a link.
func (m *machine) prepareAccount(ctx context.Context, o Options) error {
	// The account has to get through, whatever our umask.
	if err := errors.Join(os.MkdirAll(home.System, 0o755), os.Chmod(home.System, 0o755)); err != nil {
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
	if err := e.Own(home.SystemAccount); err != nil {
		return err
	}
	if options := m.missingIDs(e); options != nil { // useradd gives a system account none
		if err := run(exec.CommandContext(ctx, "/usr/sbin/usermod", append(options, e.Name)...)); err != nil {
			return err
		}
	}
	if err := admitOnly(home.SystemLanes, m.entrants(e)); err != nil {
		return err
	}
	return m.linger(ctx, e, o)
}

// entrants are the users that have to reach root's lanes: the account, and the
// container's root, as whom the runtime mounts them.
func (m *machine) entrants(e *engine.Engine) []uint32 {
	containerRoot, _ := m.idsOf(e, subUIDs)
	return []uint32{uint32(e.UID), uint32(containerRoot)}
}

// linger gives the account a systemd user manager although nobody logs in to
// it. That is where its cgroups, and so its limits, come from.
func (m *machine) linger(ctx context.Context, e *engine.Engine, o Options) error {
	if !m.systemdRuns() || m.lingers(e) {
		return nil
	}
	o.Step("turning on lingering for %s", e.Name)
	if err := run(exec.CommandContext(ctx, "loginctl", "enable-linger", e.Name)); err != nil {
		return err
	}
	// Podman keeps to the runtime directory that it first finds, so wait for the manager's.
	return run(exec.CommandContext(ctx, "systemctl", "start", fmt.Sprintf("user@%d.service", e.UID)))
}
