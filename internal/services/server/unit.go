package server

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/lazyregexp"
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

// execPath finds the program in what systemctl shows of ExecStart.
var execPath = lazyregexp.New(`path=(.+?) ;`)

// ChooseStarter returns the way in which servers start on this host, Quadlet or API, and
// the reason. It installs the unit file if the account has a systemd user manager.
func ChooseStarter(ctx context.Context, e *engine.Engine) (starter, why string) {
	if e.ManagerDir() == "" {
		return API, e.Name + " has no systemd user manager"
	}
	if err := install(ctx, e); err != nil {
		return API, fmt.Sprintf("the unit cannot be installed: %v", err)
	}
	// systemctl cannot show a template, so ask about a made-up instance of it.
	command, err := e.Systemctl(ctx, "show", "--property=ExecStart", "--value", instance{name: "any"}.service())
	if err != nil {
		return API, err.Error()
	}
	match := execPath.FindStringSubmatch(command)
	if match == nil {
		return API, "systemd made no service of " + unitPath(e) + "; that needs Quadlet, which came with Podman 4.4"
	}
	podman, _ := exec.LookPath("podman") // a missing one is not the same file
	if !sameFile(match[1], podman) {
		return API, fmt.Sprintf("Quadlet would run %s, and lanes use %s", match[1], podman)
	}
	return Quadlet, "from " + unitPath(e)
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// unitPath is where the unit file is installed. It ignores XDG_CONFIG_HOME,
// because the user manager seldom has the same value as the person's shell.
func unitPath(e *engine.Engine) string {
	return filepath.Join(e.Home, ".config/containers/systemd", unitFile)
}

// install writes the unit and has systemd generate its service, unless it is there already.
func install(ctx context.Context, e *engine.Engine) error {
	unlock, err := e.Lock(ctx, "quadlet")
	if err != nil {
		return err
	}
	defer unlock()
	path := unitPath(e)
	installed, _ := e.ReadFile(ctx, path) // one that cannot be read is written anew
	if installed == quadlet.Database || ctx.Err() != nil {
		return ctx.Err()
	}
	if err := e.WriteFile(ctx, path, quadlet.Database); err != nil {
		return err
	}
	// Reload even if ctx has ended: the next call would find the file and not reload.
	_, err = e.Systemctl(context.WithoutCancel(ctx), "daemon-reload")
	return err
}

func (in instance) service() string { return "laneward-db@" + in.name + ".service" }

// link is the path of the link through which the unit finds the Server's Dir, or "" if there is no user manager.
func (in instance) link() string {
	if dir := in.engine.ManagerDir(); dir != "" {
		return filepath.Join(dir, linksDir, in.name)
	}
	return ""
}

// setLink points the instance's link at target, or removes it if target is "". The
// engine's account can write to the directory, so setLink follows no link out of it.
func (in instance) setLink(target string) error {
	root, err := os.OpenRoot(in.engine.ManagerDir())
	if err != nil {
		return err
	}
	defer root.Close()
	name := filepath.Join(linksDir, in.name)
	if err := root.RemoveAll(name); err != nil || target == "" {
		return err
	}
	if err := root.MkdirAll(linksDir, 0o755); err != nil {
		return err
	}
	return root.Symlink(target, name)
}

// systemdUnit is an instance as a sandbox.Unit.
type systemdUnit struct {
	instance instance
	values   unitValues
}

func (u systemdUnit) Start(ctx context.Context) error {
	in := u.instance
	env := u.values.environmentFile(in.engine.UnitEnvironment())
	if err := os.WriteFile(filepath.Join(in.dir, envFile), env, 0o644); err != nil {
		return err
	}
	if err := in.setLink(in.dir); err != nil {
		return err
	}
	if _, err := in.engine.Systemctl(ctx, "start", in.service()); err != nil {
		return fmt.Errorf("%s failed; journalctl --user-unit=%[1]s says why", in.service())
	}
	return nil
}

func (u systemdUnit) Stop(ctx context.Context) error { return u.instance.stopUnit(ctx) }

// unitRuns reports whether the unit is running or is about to be restarted.
func (in instance) unitRuns(ctx context.Context) bool {
	state, _ := in.engine.Systemctl(ctx, "show", "--property=ActiveState", "--value", in.service())
	return state == "active" || state == "activating" || state == "deactivating"
}

func (in instance) stopUnit(ctx context.Context) error {
	// systemctl stop also fails for a unit that is gone, which is as good as stopped.
	if _, err := in.engine.Systemctl(ctx, "stop", in.service()); err != nil && in.unitRuns(ctx) {
		return err
	}
	return in.setLink("")
}
