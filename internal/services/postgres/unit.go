package postgres

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/quadlet"
)

// The ways to start a server.
const (
	Quadlet = "quadlet"
	API     = "api"
)

const (
	unitFile = "laneward-db@.container"
	// linksDir, in the manager's runtime directory, has a link to the Dir of each started unit.
	linksDir = "laneward-db"
)

var execPath = regexp.MustCompile(`path=(.+?) ;`)

// Choose says which way servers start here, and why. It installs the unit if
// the account has a user manager.
func Choose(ctx context.Context, e *engine.Engine) (way, why string) {
	if e.ManagerDir() == "" {
		return API, e.Name + " has no systemd user manager"
	}
	if err := install(ctx, e); err != nil {
		return API, fmt.Sprintf("the unit cannot be installed: %v", err)
	}
	// A template can only be asked about through an instance.
	command, err := e.Systemctl(ctx, "show", "--property=ExecStart", "--value", instance{name: "any"}.service())
	if err != nil {
		return API, err.Error()
	}
	match := execPath.FindStringSubmatch(command)
	if match == nil {
		return API, "systemd made no service of " + UnitPath(e) + "; that needs Quadlet, which came with Podman 4.4"
	}
	if podman, _ := exec.LookPath("podman"); !sameFile(match[1], podman) {
		return API, fmt.Sprintf("Quadlet would run %s, and lanes use %s", match[1], podman)
	}
	return Quadlet, "from " + UnitPath(e)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// UnitPath is where the unit is installed. A manager seldom shares a shell's
// XDG_CONFIG_HOME, so that does not count.
func UnitPath(e *engine.Engine) string {
	return filepath.Join(e.Home, ".config/containers/systemd", unitFile)
}

// install writes the unit and has systemd generate its service, unless it is there already.
func install(ctx context.Context, e *engine.Engine) error {
	unlock, err := e.Lock(ctx, "quadlet")
	if err != nil {
		return err
	}
	defer unlock()
	path := UnitPath(e)
	if installed, _ := e.ReadFile(ctx, path); installed == quadlet.Database || ctx.Err() != nil {
		return ctx.Err()
	}
	if err := e.WriteFile(ctx, path, quadlet.Database); err != nil {
		return err
	}
	_, err = e.Systemctl(context.WithoutCancel(ctx), "daemon-reload") // or the file would pass for installed
	return err
}

func (in instance) service() string { return "laneward-db@" + in.name + ".service" }

// link is "" where there is no manager.
func (in instance) link() string {
	if dir := in.engine.ManagerDir(); dir != "" {
		return filepath.Join(dir, linksDir, in.name)
	}
	return ""
}

// relink points the instance's link at target, or removes it for "". The
// directory is the account's, so it follows no link out of it.
func (in instance) relink(target string) error {
	root, err := os.OpenRoot(in.engine.ManagerDir())
	if err != nil {
		return err
	}
	defer root.Close()
	name := filepath.Join(linksDir, in.name)
	if err := root.RemoveAll(name); err != nil || target == "" {
		return err
	}
	return errors.Join(root.MkdirAll(linksDir, 0o755), root.Symlink(target, name))
}

func (in instance) startUnit(ctx context.Context, v values) error {
	env := v.environmentFile(in.engine.UnitEnvironment())
	if err := errors.Join(os.WriteFile(filepath.Join(in.dir, envFile), env, 0o644), in.relink(in.dir)); err != nil {
		return err
	}
	if _, err := in.engine.Systemctl(ctx, "start", in.service()); err != nil {
		return fmt.Errorf("%s failed; journalctl --user-unit=%[1]s says why", in.service())
	}
	return nil
}

// unitRuns is true between restarts too.
func (in instance) unitRuns(ctx context.Context) bool {
	state, _ := in.engine.Systemctl(ctx, "show", "--property=ActiveState", "--value", in.service())
	return state == "active" || state == "activating" || state == "deactivating"
}

func (in instance) stopUnit(ctx context.Context) error {
	// It also fails for a unit that is gone, which is as good as stopped.
	if _, err := in.engine.Systemctl(ctx, "stop", in.service()); err != nil && in.unitRuns(ctx) {
		return err
	}
	return in.relink("")
}
