package runner

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/tools"
)

// Toolbox is the network tools of one caller: a lane, an MCP client, a
// command or a chat. It has a gate of its own, which swaps no secret, and from
// the first call that needs one, a container. Concurrent calls take turns.
type Toolbox struct {
	*tools.Set
	runner  *Runner
	gate    *netgate.Gate
	catchUp func() // brings the gate up to date
	release func()

	mu     sync.Mutex // orders Close against a command
	box    *outpost
	closed bool
}

// Toolbox returns the tools with the policy of a scope. caller names who uses
// them, in the approvals that they open. The caller must Close it.
func (r *Runner) Toolbox(ctx context.Context, scope Scope, caller string) (*Toolbox, error) {
	p := &plan{registries: registries{}}
	l, err := r.subject(ctx, scope)
	if err == nil {
		p.policyVersion, err = r.store.PolicyVersion(ctx)
	}
	if err == nil {
		p.Settings, err = r.settingsOf(l)
	}
	if err == nil {
		p.policy, err = r.policy(ctx, l, p.Settings, p.registries)
	}
	if err != nil {
		return nil, err
	}
	if l.ID == "" {
		return r.openToolbox(l, p, caller, nil)
	}
	logs, err := openLogs(l)
	if err != nil {
		return nil, err
	}
	t, err := r.openToolbox(l, p, caller, logs.net)
	if err != nil {
		logs.close()
		return nil, err
	}
	stop := t.release
	t.release = func() { stop(); logs.close() }
	return t, nil
}

// openToolbox needs only the settings and the policy of p. It starts nothing.
func (r *Runner) openToolbox(l *lane.Lane, p *plan, caller string, netLog io.Writer) (_ *Toolbox, err error) {
	t := &Toolbox{runner: r}
	id, checkout := l.ID, l.Checkout // l is its holder's to change
	search := r.searchServer(p.Settings)
	options := netgate.Options{Lane: l.ID, Policy: withSearch(p.policy, p.Search), Log: netLog, HubPort: r.HubPort}
	options.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if search != nil && address == searchAddress {
			return search.dial(ctx)
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	if t.gate, err = netgate.New(options); err != nil {
		return nil, err
	}
	watcher := r.watchPolicy(l, p, func(policy netgate.Policy) error { return t.gate.Update(withSearch(policy, p.Search)) })
	t.follow(watcher.look)

	host := r.toolHost(p.Settings, search)
	if l.Pin != nil { // nothing of the person's applies to a lane from a bundle
		host.Dir = ""
	}
	host.Run, host.Refused = t.run, t.gate.LogUnlisted
	host.Check = func(url string) (*tools.Refusal, error) {
		t.catchUp() // a call that follows an allow at once must not be refused
		entry, fix, err := t.gate.Unlisted(url)
		if entry == "" {
			return nil, err
		}
		if checkout == "" {
			fix = strings.Replace(fix, " allow ", " allow --everywhere ", 1)
		}
		return &tools.Refusal{Entry: entry, Fix: fix, Lane: id}, nil
	}
	host.Ask = func(ctx context.Context, tool string, args tools.Arguments) (tools.Approval, error) {
		a := tools.NewApproval(tool, args, time.Now().UTC())
		a.Caller, a.Lane, a.Checkout = caller, id, checkout
		return r.store.AddToolApproval(ctx, a)
	}
	host.Fate = func(ctx context.Context, id string) (*tools.Fate, error) { return r.toolFate(ctx, caller, id) }
	t.Set = tools.New(host, func(err error) { r.progress.Warn(l.ID, err.Error()) })
	return t, nil
}

// toolHost holds what the settings alone decide, which is all that an approved call needs.
func (r *Runner) toolHost(settings config.Settings, search *searchServer) *tools.Host {
	host := &tools.Host{Dir: r.dirs.Tools(), MayCreate: settings.CreateTool, Search: tools.Search{URL: settings.Search.URL}}
	if search != nil {
		host.Search = tools.Search{URL: "http://" + SearchHost, Start: search.start, Restart: search.restart}
	}
	return host
}

// withSearch tells the tools' gate the way to the search server. It allows nothing.
func withSearch(policy netgate.Policy, search config.Search) netgate.Policy {
	if search.URL != "" {
		policy.Private = append(slices.Clip(policy.Private), search.Entry)
		policy.Untrusted.Private = append(slices.Clip(policy.Untrusted.Private), search.Entry)
	}
	if search.Image != "" { // mapped, so that the name is never looked up
		policy.MapHosts = append(slices.Clip(policy.MapHosts), searchAddress+"="+searchAddress)
		policy.Untrusted.MapHosts = append(slices.Clip(policy.Untrusted.MapHosts), searchAddress+"="+searchAddress)
	}
	return policy
}

// follow runs look until the Toolbox is closed, so that a revoke ends a call under way.
func (t *Toolbox) follow(look func(context.Context)) {
	var (
		looking sync.Mutex
		watcher sync.WaitGroup
	)
	ctx, cancel := context.WithCancel(context.Background())
	t.catchUp = func() {
		looking.Lock()
		defer looking.Unlock()
		look(ctx)
	}
	watcher.Go(func() {
		for pause(ctx, pollInterval) == nil {
			t.catchUp()
		}
	})
	t.release = func() {
		cancel()
		watcher.Wait()
	}
}

var toolLimits = sandbox.Limits{Memory: 512 << 20, Pids: 128}

// run runs a command in the container, and replaces one that has broken.
func (t *Toolbox) run(ctx context.Context, c tools.Command) (code int, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return 0, errors.New("the tools are closed")
	}
	if t.box == nil {
		if t.box, err = t.runner.startOutpost(ctx, outpostSpec{role: "tools", gate: t.gate, limits: toolLimits}); err != nil {
			return 0, err
		}
	}
	code, err = t.box.Run(ctx, sandbox.Command{Argv: c.Argv, Env: t.box.env, Stdin: c.Stdin, Stdout: c.Stdout, Stderr: c.Stderr, Limit: c.Limit})
	timedOut := errors.Is(err, sandbox.ErrTimeout)
	if timedOut {
		err = context.DeadlineExceeded // as tools.Host.Run promises
	}
	stoppedByUs := timedOut || ctx.Err() != nil
	if err != nil && (!stoppedByUs || !t.box.Idle()) {
		err, t.box = errors.Join(err, t.box.close()), nil
	}
	return code, err
}

// Close ends the container, and with it the Toolbox. It waits for a command that is running.
func (t *Toolbox) Close() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed = true; t.box != nil {
		err, t.box = t.box.close(), nil
	}
	err = errors.Join(err, t.gate.Close())
	t.release()
	return err
}
