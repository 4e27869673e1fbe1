package attempt

import (
	"context"
	"errors"
	"slices"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/meter"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/toolhost"
	"github.com/laneward/laneward/internal/util/progress"
)

// Supervisor opens sessions on one person's lanes.
type Supervisor struct {
	// Version is Laneward's, for verdicts to record.
	Version    string
	Dirs       home.Dirs
	Store      *store.Store
	Allowlists *allowlist.Lists
	Containers *container.Host
	Services   *services.Host
	Planner    *plan.Planner
	Tools      *toolhost.Host
	Recovery   *recovery.Recoverer
	Progress   progress.Reporter
}

// Session is a locked lane with all that its containers share: the logs, the gate, the tools and the services.
type Session struct {
	supervisor *Supervisor
	locked     *store.Locked
	lane       *lane.Lane
	plan       *plan.Plan
	say        progress.Printer

	logs     *logs.Files
	gate     *netgate.Gate
	tools    *toolhost.Toolbox
	follower *allowlist.Follower
	// roots are the certificates that the lane trusts besides its image's: the host's and the gate's.
	roots []byte
	// servers are the lane's own database and services.
	servers *services.Group
	// disk is nil until the first container; see watchDisk.
	disk *disk.Watch
	// meter is that of the agent's present container; see startMetering.
	meter *meter.Meter
	// refused holds the git calls that were refused in the last container that closed.
	refused []lane.Refusal
	layers  layers
}

// Open opens a session. It starts no container. The caller must Close it.
func (sv *Supervisor) Open(ctx context.Context, locked *store.Locked, p *plan.Plan) (_ *Session, err error) {
	l := locked.Lane
	if err := locked.Tree.Reattach(ctx); err != nil {
		return nil, err
	}
	s := &Session{supervisor: sv, locked: locked, lane: l, plan: p, say: sv.Progress.For(l.ID)}
	s.holdLayers()
	defer func() {
		if err != nil {
			s.layers.holds.Release()
		}
	}()
	if s.servers, err = sv.Services.Group(l, services.Own, p.Services); err != nil {
		return nil, err
	}
	if s.logs, err = logs.Of(l).Open(); err != nil {
		return nil, err
	}
	if err := s.openNetwork(); err != nil {
		s.logs.Close()
		return nil, err
	}
	return s, nil
}

// openNetwork opens the lane's gate and its tools, which have a gate of their
// own. Both follow the changes of policy that any process makes from now on.
func (s *Session) openNetwork() (err error) {
	l, network := s.lane, s.plan.Network
	options := netgate.Options{Lane: l.ID, Services: s.plan.Services.Hosts(), Policy: network.Policy, Log: s.logs.Net, HubPort: s.supervisor.Store.HubPort}
	if l.Partial {
		options.Lane = "" // a baseline's lane is about to go, so refusals must not suggest allowing a host for it
	}
	if options.Swap, err = swap.New(s.plan.Secrets); err != nil {
		return err
	}
	if s.gate, err = netgate.New(options); err != nil {
		return err
	}
	s.roots = slices.Concat(s.plan.HostRoots(), s.gate.CA())

	dir := l.Dir
	allowlist.NoteInForce(dir, allowlist.Resolved{Policy: network.Policy, Version: network.Version})
	s.follower = s.supervisor.Allowlists.Follow(l.Subject(), network)
	s.follower.Add(func(policy netgate.Policy, version int64) error {
		if err := s.gate.Update(policy); err != nil {
			return err
		}
		allowlist.NoteInForce(dir, allowlist.Resolved{Policy: policy, Version: version})
		return nil
	})
	s.tools, err = s.supervisor.Tools.New(toolhost.Options{
		Caller: "lane:" + l.ID, Subject: l.Subject(), Settings: s.plan.Settings,
		Policy: network.Policy, Follower: s.follower, Swap: options.Swap.Withholding(), NetLog: s.logs.Net,
	})
	if err != nil {
		return errors.Join(err, s.gate.Close())
	}
	s.follower.Start()
	return nil
}

// Close ends the session. It returns err, the result of the work, joined with its
// own failures. If ctx has ended, its cause replaces err, whichever step noticed it.
func (s *Session) Close(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	s.follower.Stop()
	err = errors.Join(err, s.servers.Release())
	err = errors.Join(err, s.tools.Close())
	err = errors.Join(err, s.gate.Close())
	s.logs.Close()
	s.layers.holds.Release()
	return err
}

// Blocked lists what was refused to the lane or to its tools in this session.
func (s *Session) Blocked() (all []lane.Blocked) {
	for _, blocked := range slices.Concat(s.gate.Blocked(), s.tools.Blocked()) {
		if i := slices.IndexFunc(all, func(other lane.Blocked) bool { return blocked.Repeats(netgate.Blocked(other)) }); i >= 0 {
			all[i].Count += blocked.Count
		} else {
			all = append(all, lane.Blocked(blocked))
		}
	}
	return all
}
