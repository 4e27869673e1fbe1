package runner

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/container/snapshot"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/swap"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/services/postgres"
	"github.com/laneward/laneward/internal/shim/guard"
	"github.com/laneward/laneward/internal/util/roots"
)

// A session is a held lane with all that its containers share.
type session struct {
	*hold
	plan *plan
	logs *logs
	gate *netgate.Gate
	// tools have a gate of their own, which shares the log.
	tools *Toolbox
	// roots are the certificates that the lane trusts: the host's and the gate's.
	roots []byte
	// database is nil if the lane has none.
	database *postgres.Server
	// disk is nil until the first container: see watchDisk.
	disk *disk.Watch
}

// open runs work in a session, whose gate follows the changes of policy that other processes make.
func (h *hold) open(ctx context.Context, p *plan, work func(context.Context, *session) error) error {
	if err := h.tree.Reattach(ctx); err != nil {
		return err
	}
	logs, err := openLogs(h.lane)
	if err != nil {
		return err
	}
	defer logs.close()
	s := &session{hold: h, plan: p, logs: logs, roots: slices.Clip(p.hostRoots()), database: h.plannedServer(h.lane, p, ownDatabase)}
	if h.lane.Snapshot != "" && s.snapshotPath() == "" {
		// What setup downloaded has been deleted, so setup is no longer done.
		h.lane.Snapshot, h.lane.SetUp = "", ""
	}
	options := netgate.Options{Lane: h.lane.ID, Policy: p.policy, Log: logs.net, HubPort: h.HubPort}
	if len(p.swaps) > 0 {
		if options.Swap, err = swap.New(p.swaps); err != nil {
			return err
		}
		s.roots = append(s.roots, options.Swap.CA()...)
	}
	if s.gate, err = netgate.New(options); err != nil {
		return err
	}
	if s.tools, err = h.openToolbox(h.lane, p, "lane:"+h.lane.ID, logs.net); err != nil {
		return errors.Join(err, s.gate.Close())
	}
	stopFollowing := poll(ctx, s.followPolicy(s.lane, s.plan, s.gate.Update))
	err = work(ctx, s)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx) // whichever step noticed it
	}
	stopFollowing()
	if s.database != nil {
		err = errors.Join(err, s.database.Release())
	}
	return errors.Join(err, s.tools.Close(), s.gate.Close())
}

// A site is what one container works on.
type site struct {
	work, git      string
	home, snapshot string
	database       *postgres.Server
	readOnly       bool
	// trusted marks setup and checks, which the person chose, as against the agent.
	trusted bool
}

// A box is a running container, connected to the lane's gate and guard.
type box struct {
	*sandbox.Sandbox
	env    []string
	laneID string
	disk   *disk.Watch
}

// inBox runs work in a new container, which is gone when it returns, and
// gives the git calls that were refused there.
func (s *session) inBox(ctx context.Context, at site, work func(*box) error) (refusals []lane.Refusal, err error) {
	spec := sandbox.Spec{
		Dir: filepath.Join(s.lane.Dir, "box"), Home: at.home, Snapshot: at.snapshot, HomeFiles: s.plan.homeFiles,
		Mounts: []sandbox.Mount{
			{Source: at.work, Target: layout.Worktree, Writable: !at.readOnly},
			{Source: at.git, Target: layout.GitDir},
		},
		Etc: map[string][]byte{},
	}
	if s.plan.GitStrict {
		spec.Etc[layout.GitStrict] = nil
	}
	if at.trusted {
		spec.Etc[layout.GitSetup] = nil
	}
	b := &box{env: s.plan.env, laneID: s.lane.ID, disk: s.watchDisk(at.home)}
	if !at.trusted {
		b.env = overlay(b.env, s.plan.agentEnv)
	}
	if s.roots != nil {
		spec.Etc[layout.CABundle] = s.roots
		b.env = overlay(roots.Env(filepath.Join(layout.Etc, layout.CABundle)), b.env)
	}
	if err := sandbox.RemoveAll(s.plan.engine, spec.Dir); err != nil { // left by a crash
		return nil, err
	}
	if b.Sandbox, err = s.startWithinLimits(ctx, b.disk, spec); err != nil {
		return nil, err
	}

	s.gate.ServeAgent(!at.trusted) // setup and checks cannot spend the agent's key
	detach, err := s.gate.Attach(netgate.Inside{Proxy: layout.ProxyAddress, Listen: b.Listen, ListenPacket: b.ListenPacket})
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	defer detach()
	disconnect, err := s.connect(b.Sandbox, at.database)
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	defer disconnect()
	if !at.trusted {
		stop, err := s.serveTools(b)
		if err != nil {
			return nil, errors.Join(err, b.Close())
		}
		defer stop()
	}
	reports, err := b.Listen("unix", layout.RefusalAddress)
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	watch := guard.Watch(reports, s.logs.guard)

	err = errors.Join(work(b), b.Close())
	refusals, logErr := watch.Close()
	return refusals, errors.Join(err, logErr)
}

// startSandbox completes spec from the plan, and starts it.
func (r *Runner) startSandbox(ctx context.Context, id string, p *plan, spec sandbox.Spec) (_ *sandbox.Sandbox, err error) {
	spec.Owner = sandbox.Owner{Home: r.dirs.ID(), Lane: id}
	spec.Image, spec.Limits = p.image.ID, p.limits
	for i, m := range p.mounts {
		if p.engine.ServiceAccount && !m.Public() {
			if m, err = m.Stage(filepath.Join(spec.Dir, "mounts", strconv.Itoa(i))); err != nil {
				return nil, err
			}
		}
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: m.Source, Target: m.Target, Foreign: true})
	}
	return sandbox.Start(ctx, p.engine, spec)
}

// inWorktree runs work in a container on the lane's own worktree and HOME.
func (s *session) inWorktree(ctx context.Context, trusted bool, work func(*box) error) ([]lane.Refusal, error) {
	if err := s.watchDisk("").HasRoom(); err != nil {
		return nil, explainDisk(s.lane.ID, err)
	}
	synced, err := s.recordUnflushed()
	if err != nil {
		return nil, err
	}
	if s.plan.startDatabase {
		if err := s.database.Start(ctx); err != nil {
			return nil, err
		}
	}
	uid, gid := -1, -1
	if e := s.plan.engine; e.ServiceAccount {
		uid, gid = e.UID, e.GID
	}
	containerGone, err := s.lend(ctx, trusted, uid, gid)
	if err != nil {
		return nil, errors.Join(err, s.reclaim(false))
	}
	stopWitness := s.tree.KeepWitness()
	finishFlushing := func() error { return nil }
	refusals, err := s.inBox(ctx, site{
		work: s.tree.Path(), git: s.tree.GitDir(), home: filepath.Join(s.lane.Dir, "home"), snapshot: s.snapshotPath(),
		readOnly: s.lane.Spec.ReadOnly && !trusted, trusted: trusted, database: s.database,
	}, func(b *box) error {
		if err := synced(); err != nil {
			return err
		}
		finishFlushing = s.flushSoon()
		if trusted {
			return work(b)
		}
		return s.whilePublished(b, work)
	})
	containerGone()
	stopWitness()
	err = errors.Join(err, finishFlushing())
	if errors.Is(err, sandbox.ErrUndead) {
		return nil, err // the worktree stays lent, for a later recovery
	}
	return refusals, errors.Join(err, s.reclaim(!trusted))
}

// inCopy runs work in a container that holds tree and nothing else that the
// lane wrote. An empty home stands for a fresh one.
func (s *session) inCopy(ctx context.Context, tree, home, snapshot string, work func(*box) error) (err error) {
	e, dir := s.plan.engine, filepath.Join(s.lane.Dir, "copy")
	clean := func() error { return errors.Join(sandbox.RemoveAll(e, dir), s.dropDatabases(ctx, scratchDatabase)) }
	if err := clean(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, clean()) }()
	if err := s.watchDisk(home).HasRoom(); err != nil {
		return explainDisk(s.lane.ID, err)
	}
	if err := s.tree.Export(ctx, tree, dir); err != nil {
		return err
	}
	at := site{work: filepath.Join(dir, "work"), git: filepath.Join(dir, "git"), home: home, snapshot: snapshot, trusted: true}
	if at.database = s.plannedServer(s.lane, s.plan, scratchDatabase); at.database != nil {
		defer func() { err = errors.Join(err, at.database.Release()) }()
	}
	if home == "" {
		at.home = filepath.Join(dir, "home")
	}
	if err := errors.Join(e.OwnAll(at.work), e.Own(at.git)); err != nil {
		return err
	}
	_, err = s.inBox(ctx, at, work)
	return err
}

func shelfIn(cache string) snapshot.Cache {
	return snapshot.Cache{Dir: filepath.Join(cache, "snapshots")}
}

func (s *session) shelf() snapshot.Cache { return shelfIn(s.dirs.Cache(s.lane.Repository)) }

// snapshotPath is the lane's snapshot, or "" if it has none.
func (s *session) snapshotPath() string {
	if shelf := s.shelf(); shelf.Has(s.lane.Snapshot) {
		return shelf.Path(s.lane.Snapshot)
	}
	return ""
}
