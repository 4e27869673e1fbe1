package toolhost

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/tools/job"
)

// toolLimits leave room beside a job's memory, so that a job meets its own limit first, and says so.
var toolLimits = sandbox.Limits{Memory: job.MaxMemory + 512<<20, Pids: 128}

// Toolbox is the network tools of one caller. Its gate swaps no secret. It starts
// a container at the first call that needs one, and concurrent calls take turns.
type Toolbox struct {
	// Tools lists and calls the tools.
	Tools *tools.Set

	host       *Host
	gate       *netgate.Gate
	afterClose func()

	mu        sync.Mutex // held while a command runs, so that Close waits for it
	container *container.Container
	program   program // the one in container
	closed    bool
}

// Options say whose tools a Toolbox holds.
type Options struct {
	// Caller names who uses them, in the approvals that they ask for.
	Caller   string
	Subject  lane.Subject
	Settings config.Settings
	// Policy is what the gate starts with. Follower keeps it up to date once the caller has started that.
	Policy   netgate.Policy
	Follower *allowlist.Follower
	// Swap tells the gate which hosts have a secret, and so take no other credential. It may be nil.
	Swap *swap.Swapper
	// NetLog takes the gate's decisions. It may be nil.
	NetLog io.Writer
}

// New is Open for a caller that has resolved the allowlist already. It starts nothing.
func (h *Host) New(o Options) (*Toolbox, error) {
	subject, search := o.Subject, h.searchServer(o.Settings)
	gate, err := netgate.New(netgate.Options{
		Lane: subject.Lane, Everywhere: subject.Checkout == "",
		Policy: withSearch(o.Policy, o.Settings.Search), Swap: o.Swap, Log: o.NetLog, HubPort: h.Store.HubPort,
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			if search != nil && address == searchAddress {
				return search.dial()
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		},
	})
	if err != nil {
		return nil, err
	}
	o.Follower.Add(func(policy netgate.Policy, _ int64) error { return gate.Update(withSearch(policy, o.Settings.Search)) })

	t := &Toolbox{host: h, gate: gate, afterClose: func() {}}
	host := h.toolSettings(o.Settings)
	if subject.Pin != nil {
		host.Dir = "" // the person's own tools do not apply to a lane from a bundle
	}
	host.Run = t.run
	host.LogRefused = gate.LogUnlisted
	host.Check = func(method, url string) (*tools.Refusal, error) {
		o.Follower.CatchUp() // a call that comes straight after an allow must not be refused
		entry, fix, err := gate.Unlisted(method, url)
		if entry == "" {
			return nil, err
		}
		return &tools.Refusal{Entry: entry, Fix: fix, Lane: subject.Lane}, nil
	}
	host.RequestApproval = func(ctx context.Context, tool string, args tools.Arguments) (tools.Approval, error) {
		approval := tools.NewApproval(tool, args, time.Now().UTC())
		approval.Caller, approval.Lane, approval.Checkout = o.Caller, subject.Lane, subject.Checkout
		return h.Store.AddToolApproval(ctx, approval)
	}
	host.ApprovalStatus = func(ctx context.Context, id string) (*tools.ApprovalStatus, error) {
		return h.approvalStatus(ctx, o.Caller, id)
	}
	t.Tools = tools.New(host, func(err error) { h.Progress.Warn(subject.Lane, err.Error()) })
	return t, nil
}

// withSearch tells the tools' gate the way to the search server. It allows nothing.
func withSearch(policy netgate.Policy, search config.Search) netgate.Policy {
	if search.URL != "" {
		policy.Private = append(slices.Clip(policy.Private), search.Entry)
		policy.Untrusted.Private = append(slices.Clip(policy.Untrusted.Private), search.Entry)
	}
	if search.Image != "" {
		toItself := searchAddress + "=" + searchAddress // a mapped name is never looked up
		policy.MapHosts = append(slices.Clip(policy.MapHosts), toItself)
		policy.Untrusted.MapHosts = append(slices.Clip(policy.Untrusted.MapHosts), toItself)
	}
	return policy
}

// run runs a tool's command in the container, and replaces a container that has broken.
func (t *Toolbox) run(ctx context.Context, c tools.Command) (code int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return 0, errors.New("the tools are closed")
	}
	if t.container == nil {
		if err := t.start(ctx); err != nil {
			return 0, err
		}
	}
	if c.Laneward {
		c.Argv = slices.Concat(t.program.argv, c.Argv)
	}
	code, err = t.container.Run(ctx, sandbox.Command{Argv: c.Argv, Env: c.Env, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr, Timeout: c.Timeout})
	timedOut := errors.Is(err, sandbox.ErrTimeout)
	if timedOut {
		err = context.DeadlineExceeded // as tools.Host.Run promises
	}
	stoppedCleanly := (timedOut || ctx.Err() != nil) && t.container.Idle()
	if err != nil && !stoppedCleanly {
		err = errors.Join(err, t.container.Close())
		t.container = nil
	}
	return code, err
}

// start starts the container, with this program in it.
func (t *Toolbox) start(ctx context.Context) (err error) {
	if t.program, err = findProgram(ctx, runningProgram()); err != nil {
		return err
	}
	t.container, _, err = t.host.startToolContainer(ctx, containerSpec{role: "tools", gate: t.gate, limits: toolLimits, program: &t.program})
	return err
}

// Blocked lists the hosts that the tools' gate has refused.
func (t *Toolbox) Blocked() []netgate.Blocked { return t.gate.Blocked() }

// Close ends the container, and with it the Toolbox. It waits for a command that is running.
func (t *Toolbox) Close() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	defer t.afterClose()
	t.closed = true
	if t.container != nil {
		err = t.container.Close()
		t.container = nil
	}
	return errors.Join(err, t.gate.Close())
}
