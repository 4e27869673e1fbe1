package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"
	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/conductor"
	"github.com/laneward/laneward/internal/conductor/notify"
	"github.com/laneward/laneward/internal/hub"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/loopback"
)

func portFlag() cli.Flag {
	return &cli.IntFlag{Name: "port", Value: 8787, Usage: "listen on 127.0.0.1 at `PORT`; 0 picks a free one"}
}

func (in *invocation) serve() *cli.Command {
	return &cli.Command{
		Name: "serve", Category: groupQueue, Flags: []cli.Flag{portFlag()},
		Usage:  "run pending lanes unattended, and serve the dashboard",
		Action: in.withRunner(in.runServe),
	}
}

func (in *invocation) runServe(c *cli.Context, r *runner.Runner) error {
	slots, err := conductor.Slots(os.Getenv("MAX_ACTIVE_LANES"))
	if err != nil {
		return err
	}
	wanted, err := notify.Wanted(os.LookupEnv)
	if err != nil {
		return err
	}
	token, err := hub.Token(r.Dirs.TokenFile())
	if err != nil {
		return err
	}
	secret, err := hub.Token(filepath.Join(r.Dirs.State, "hub-secret"))
	if err != nil {
		return err
	}
	channels, err := in.channels(r)
	if err != nil {
		return err
	}
	listener, listenErr := loopback.Listen(c.Int("port"))
	self := store.Conductor{PID: os.Getpid(), Slots: slots}
	if listenErr == nil {
		defer listener.Close()
		self.URL = "http://" + listener.Addr().String()
	}
	// If the port is taken, another conductor most likely has it. So that error comes before listenErr.
	release, err := r.Store.ClaimConductor(c.Context, self)
	if err != nil {
		return err
	}
	defer release()
	if listenErr != nil {
		return fault.Input("%w", listenErr).Hint("%s", cmp.Or(fault.HintOf(listenErr), "choose another with --port"))
	}
	in.signals.forCommand() // a closed pipe on our output must not end lanes

	group, ctx := errgroup.WithContext(c.Context)
	group.Go(func() error {
		return (&conductor.Conductor{Runner: r, Slots: slots, Ended: in.laneEnded, Warn: in.warn}).Run(ctx)
	})
	group.Go(func() error { return (&hub.Hub{Runner: r, Token: token, Secret: secret}).Serve(ctx, listener) })
	group.Go(func() error { return notify.Watch(ctx, r, wanted, notify.Desktop) })
	for _, chat := range channels {
		group.Go(func() error {
			chat.Run(ctx)
			return nil
		})
	}
	in.step("", fmt.Sprintf("conducting up to %d local lanes at once, with the hub at %s", slots, self.URL))
	if printsToJournal() {
		// The link holds the token, and other accounts may be able to read the journal.
		in.step("", "to sign a browser in: laneward token --link")
	} else {
		fmt.Fprintln(in.out, hub.Link(self.URL, token))
	}
	return group.Wait()
}

// printsToJournal reports whether stdout goes to systemd's journal. The variable alone does
// not show that, because a desktop's terminals inherit it.
func printsToJournal() bool { return os.Getenv("JOURNAL_STREAM") != "" && !isTerminal(os.Stdout) }

func (in *invocation) laneEnded(id string, result *report.Lane, err error) {
	_, interrupted := interruption(err)
	switch {
	case interrupted && result != nil && result.Status == lane.Running:
		in.step(id, "goes on in its Job, which keeps the result")
	case interrupted:
		in.step(id, "is pending again, with its work kept")
	case err != nil:
		in.warn(id, "could not be run: "+err.Error())
	case result != nil && result.WaitsUntil != nil:
		in.step(id, result.HeldBy+"; to try now: laneward retry "+id)
	case result != nil:
		in.err.summary(result)
	}
}
