package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/conductor"
	"github.com/laneward/laneward/internal/conductor/notify"
	"github.com/laneward/laneward/internal/conductor/unit"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/debuglog"
	"github.com/laneward/laneward/internal/util/fault"
)

func (in *invocation) service() *cli.Command {
	withManager := func(action func(*cli.Context, *runner.Runner, *unit.Manager) error) cli.ActionFunc {
		return in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			m, err := unit.Find()
			if err != nil {
				return err
			}
			return action(c, r, m)
		})
	}
	return &cli.Command{
		Name: "service", Category: groupQueue, Usage: "run laneward serve as a systemd user unit",
		Subcommands: []*cli.Command{{
			Name: "install", Flags: []cli.Flag{portFlag(), jsonFlag}, Action: withManager(in.installService),
			Usage: "write, enable and start the unit, with this shell's settings",
		}, {
			Name: "uninstall", Flags: []cli.Flag{jsonFlag}, Action: withManager(in.uninstallService),
			Usage: "stop and remove the unit; lanes and settings are kept",
		}, {
			Name: "status", Flags: []cli.Flag{jsonFlag}, Action: withManager(in.serviceStatus),
			Usage: "say whether it runs; exits 1 if it does not",
		}},
	}
}

func (in *invocation) installService(c *cli.Context, r *runner.Runner, m *unit.Manager) error {
	// Bad settings are reported here. The service would report them only in the journal.
	_, slotsErr := conductor.Slots(os.Getenv("MAX_ACTIVE_LANES"))
	_, notifyErr := notify.Wanted(os.LookupEnv)
	program, programErr := os.Executable()
	before, statusErr := m.Status(c.Context)
	if err := errors.Join(slotsErr, notifyErr, programErr, statusErr); err != nil {
		return err
	}
	if first := r.Store.Conductor(); first != nil && first.PID != before.PID {
		return fault.Input("a conductor is running already: process %d, at %s", first.PID, first.URL).Hint("stop it first")
	}
	env, withheld := unit.Environment(os.Environ(), r.Dirs)
	for _, name := range withheld {
		in.warn("", name+" holds a password, so the service does not get it; to give it: systemctl --user edit laneward")
	}
	if debuglog.Wanted() {
		// The variable is meant for one command. In the unit it would stay on unnoticed.
		in.step("", "the service does not get "+debuglog.Variable+"; to give it: systemctl --user edit laneward")
	}
	isServing := func(pid int) bool {
		running := r.Store.Conductor()
		return running != nil && running.PID == pid && running.URL != ""
	}
	if err := m.Install(c.Context, unit.Unit{Program: program, Port: c.Int("port"), Environment: env}, isServing); err != nil {
		return err
	}
	return in.serviceStatus(c, r, m)
}

func (in *invocation) uninstallService(c *cli.Context, r *runner.Runner, m *unit.Manager) error {
	removed, err := m.Uninstall(c.Context)
	if err != nil {
		return err
	}
	return in.result(c, map[string]bool{"removed": removed}, func() {
		if removed {
			in.out.say("", "the service is removed; your lanes are kept in "+r.Dirs.State)
		} else {
			in.out.say("", "the service is not installed")
		}
	})
}

// serviceReport is the JSON of `service status`: a unit.Status, and the URL of the service's hub.
type serviceReport struct {
	Unit          string `json:"unit_path"`
	Installed     bool   `json:"installed"`
	Enabled       bool   `json:"enabled"`
	State         string `json:"state"`
	PID           int    `json:"pid"`
	Lingering     bool   `json:"lingering"`
	LingerCommand string `json:"linger_command"`
	URL           string `json:"url"`
}

func (in *invocation) serviceStatus(c *cli.Context, r *runner.Runner, m *unit.Manager) error {
	status, err := m.Status(c.Context)
	if err != nil {
		return err
	}
	output := serviceReport{
		Unit: status.Unit, Installed: status.Installed, Enabled: status.Enabled, State: status.State, PID: status.PID,
		Lingering: status.Lingering, LingerCommand: status.LingerCommand,
	}
	if running := r.Store.Conductor(); running != nil && running.PID == status.PID {
		output.URL = running.URL
	}
	err = in.result(c, output, func() {
		row := func(m mark, label, format string, args ...any) {
			in.out.row(m, labelWidth, label, fmt.Sprintf(format, args...))
		}
		switch {
		case !status.Installed:
			row(bad, "service", "not installed: laneward service install")
			return
		case status.State == "activating":
			row(bad, "service", "it has ended, and is being started again; its log says why")
		case status.State != "active":
			row(bad, "service", "%s: systemctl --user start laneward", status.State)
		case output.URL == "":
			row(caution, "service", "running as process %d, but not for the lanes in %s", status.PID, r.Dirs.State)
		default:
			row(good, "service", "running as process %d, at %s", status.PID, output.URL)
		}
		if !status.Enabled {
			row(caution, "enabled", "no, so it does not start by itself: systemctl --user enable laneward")
		}
		if status.Lingering {
			row(good, "lingering", "on, so it runs from boot, with nobody logged in")
		} else {
			row(caution, "lingering", "off, so it stops when you log out: %s", status.LingerCommand)
		}
		row(note, "unit", "%s", status.Unit)
		row(note, "log", unit.JournalCommand)
	})
	if err == nil && status.State != "active" {
		return exitCode(exitFailed)
	}
	return err
}
