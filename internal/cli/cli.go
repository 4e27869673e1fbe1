// Package cli is the laneward command. Call Main.
//
// It only parses flags and prints results; package runner does the work. Each command has a
// file of its own, and invocation.app lists them all.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/util/stall"
)

// The exit codes. After signal N, the exit code is 128+N.
const (
	exitFailed   = 1
	exitUsage    = 2
	exitApproval = 10
	exitInternal = 125
)

// An exitCode is an error that only sets the exit code. The command has said what happened.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

// version is set by the Makefile.
var version string

// An invocation is one run of the program.
type invocation struct {
	*ui
	signals *signalRelay
	// command is what followed "--".
	command []string
}

// Main runs the program and returns its exit code.
func Main(args []string) int {
	began := time.Now()
	if os.Geteuid() == 0 {
		// Under root, containers run as another account, which must be able to read what
		// lanes mount. A directory above those files keeps everyone else out.
		syscall.Umask(0o022)
	}
	// net/http logs the stray bytes that a server sends, and those may repeat a secret.
	log.SetOutput(io.Discard)

	ctx, signals := relaySignals(context.Background())
	in := &invocation{ui: newUI(), signals: signals}
	stall.ReportTo(func(message string) { in.step("", message) })
	app := in.app()
	app.Writer = in.out
	in.startDebugLog(app, args)

	err := in.dispatch(ctx, app, args)
	code := in.finish(ctx, err)
	slog.Debug("laneward ended", "exit_code", code, "took", time.Since(began))
	return code
}

// dispatch runs the command that args name.
func (in *invocation) dispatch(ctx context.Context, app *cli.App, args []string) error {
	args, command, err := arrangeArgs(app, args)
	if err != nil {
		return err
	}
	in.command = command
	return app.RunContext(ctx, append([]string{app.Name}, args...))
}

// finish returns the exit code for a command's error. A command whose stdout could not be
// written has failed too, even if it returned no error.
func (in *invocation) finish(ctx context.Context, err error) int {
	writeErr := in.stdout.failure()
	if writeErr == nil {
		return in.exit(ctx, err)
	}
	if errors.Is(err, writeErr) {
		err = nil // it is reported below
	}
	code := in.exit(ctx, err)
	in.fail(fault.Host("the output is incomplete: %w", writeErr).Hint("send it to a place that can be written and has room"))
	return cmp.Or(code, exitInternal)
}

// exit reports a command's error, unless that has been done, and gives the exit code for it.
func (in *invocation) exit(ctx context.Context, err error) int {
	if err == nil {
		return 0
	}

	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if interrupt, ok := interruption(errors.Join(err, context.Cause(ctx))); ok {
		return 128 + int(interrupt.Signal)
	}
	in.fail(err)
	if fault.IsInput(err) {
		return exitUsage
	}
	return exitInternal
}

// interruption returns the signal that caused err, if one did.
func interruption(err error) (sandbox.Interrupt, bool) { return errors.AsType[sandbox.Interrupt](err) }

// app returns the program with all its commands.
func (in *invocation) app() *cli.App {
	app := &cli.App{
		Name:    "laneward",
		Usage:   "run coding agents in rootless containers, and judge what they did",
		Version: buildVersion(),
		Commands: []*cli.Command{
			in.setup(), in.doctor(), in.initialize(), in.trust(), in.baseline(),
			in.run(), in.add(), in.exec(), in.shell(), in.check(), in.revise(), in.rebase(), in.apply(), in.integrate(), in.bundle(), in.replay(),
			in.ls(), in.show(), in.logs(), in.diff(), in.stop(), in.rm(), in.du(), in.gc(),
			in.allow(), in.revoke(), in.chatForm("/allow", true), in.chatForm("/revoke", false),
			in.net(), in.secret(), in.db(), in.tool(), in.mcp(), in.toolConvert(), in.toolSearch(),
			in.serve(), in.service(), in.token(), in.channel(), in.approve(), in.reject(), in.retry(), in.resetStranded(),
			in.podman(), in.completion(), in.man(), in.complete(), in.openOverlay(), in.podCommands(),
		},
		DisableSliceFlagSeparator: true, // commas occur in paths and values
		ExitErrHandler:            func(*cli.Context, error) {},
		OnUsageError:              usageError,
	}
	prepareCommands(app.Commands)
	return app
}

// prepareCommands gives commands and their subcommands the settings that all have in common.
func prepareCommands(commands []*cli.Command) {
	for _, c := range commands {
		c.OnUsageError = usageError
		c.HideHelpCommand = true // "help" is a valid lane id
		if len(c.Subcommands) > 0 {
			c.UsageText = "laneward " + c.Name + " COMMAND"
		}
		prepareCommands(c.Subcommands)
	}
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// The groups of commands on the help page. They appear in alphabetical order.
const (
	groupLanes   = "Lanes"
	groupNetwork = "Network and secrets"
	groupQueue   = "Queue"
	groupResults = "Results"
	groupSetup   = "Set-up"
)

// In help, the library prints a repeatable flag as "--own PATH [ --own PATH ]", which pushes
// every flag's text off the screen. This prints it once.
func init() {
	describe := cli.FlagStringer
	cli.FlagStringer = func(f cli.Flag) string {
		names, usage, _ := strings.Cut(describe(f), "\t")
		if once, _, repeats := strings.Cut(names, " [ "); repeats {
			names = once
			usage += "; may be repeated"
		}
		return names + "\t" + usage
	}
}

var jsonFlag = &cli.BoolFlag{Name: "json", Usage: "print JSON, and nothing else, on stdout", DisableDefaultText: true}

func boolFlag(name, usage string, aliases ...string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Aliases: aliases, DisableDefaultText: true}
}

// withRunner returns an action that opens the person's state, and passes a Runner to action.
func (in *invocation) withRunner(action func(*cli.Context, *runner.Runner) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		if c.Command.Category == groupLanes {
			surviveClosedPipes() // these commands change a lane, and closing a pager must not end them halfway
		}
		dirs, err := home.Find()
		if err != nil {
			return err
		}
		r, err := runner.Open(c.Context, runner.Options{Dirs: dirs, Progress: in.reporter(), Version: c.App.Version})
		if err != nil {
			return err
		}
		defer r.Close()
		return action(c, r)
	}
}

// reporter shows an operation's progress on stderr.
func (in *invocation) reporter() progress.Reporter {
	return progress.Reporter{Step: in.step, Warn: in.warn, Output: in.toolOutput()}
}
