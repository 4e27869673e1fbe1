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
		Action: in.withRunner(in.runService),
	}
}

func (in *invocation) runService(c *cli.Context, r *runner.Runner) error {
	slots, err := conductor.Slots(os.Getenv("MAX_ACTIVE_LANES"))
	if err != nil {
		return err
	}
	wanted, err := notify.Wanted(os.LookupEnv)
	if err != nil {
		return err
	}
	token, err := hub.Token(r.Dirs.Token())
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
	// A port that is taken is most likely the first conductor's, so that is said first.
	release, err := r.Store.ClaimConductor(c.Context, self)
	if err != nil {
		return err
	}
	defer release()
	if listenErr != nil {
		return fault.Input("%w", listenErr).Hint("%s", cmp.Or(fault.HintOf(listenErr), "choose another with --port"))
	}
	in.signals.forCommand() // a closed pipe on our output must not end lanes

	parts, ctx := errgroup.WithContext(c.Context)
	parts.Go(func() error {
		return (&conductor.Conductor{Runner: r, Slots: slots, Ended: in.laneEnded, Warn: in.warn}).Run(ctx)
	})
	parts.Go(func() error { return (&hub.Hub{Runner: r, Token: token, Secret: secret}).Serve(ctx, listener) })
	parts.Go(func() error { return notify.Watch(ctx, r, wanted, notify.Desktop) })
	for _, channel := range channels {
		parts.Go(func() error { channel.Run(ctx); return nil })
	}
	in.step("", fmt.Sprintf("conducting up to %d lanes at once, with the hub at %s", slots, self.URL))
	if os.Getenv("JOURNAL_STREAM") == "" || isTerminal(os.Stdout) { // a desktop's terminals inherit the variable
		fmt.Fprintln(in.out, hub.Link(self.URL, token))
	} else { // others may read the journal
		in.step("", "to sign a browser in: laneward token --link")
	}
	return parts.Wait()
}

func (in *invocation) laneEnded(id string, report *report.Lane, err error) {
	if _, interrupted := interruption(err); interrupted {
		in.step(id, "is pending again, with its work kept")
	} else if err != nil {
		in.warn(id, "could not be run: "+err.Error())
	} else if report != nil {
		in.err.summary(report)
	}
}
