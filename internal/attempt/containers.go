package attempt

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/meter"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/roots"
)

// A purpose says whose commands a container runs.
type purpose int

const (
	// forAgent gets the agent's API and key, the tools and the published ports. The person's shell counts as the agent.
	forAgent purpose = iota
	// forSetup runs what the person's settings name: setup, the migration and the checks.
	forSetup
	// forInstall runs an install step, and has nothing that is this lane's alone.
	forInstall
)

// A site is the host's directories that one container works on.
type site struct {
	// An install step has no git directory and no servers.
	work, git, home string
	// homeLedger is set for the lane's own HOME, which is used again after a kill; see sandbox.Spec.
	homeLedger string
	// workLayers and homeLayers lie beneath work and home, the uppermost first.
	workLayers, homeLayers []string
	// draft is set if the container fills a layer. That counts towards the lane's disk limit.
	draft    string
	readOnly bool
	// hostEdits is set if work is the lane's worktree, which the person may edit at any time.
	hostEdits bool
	servers   *services.Group
}

// start starts a container on a site, behind the lane's gate and git guard.
func (s *Session) start(ctx context.Context, use purpose, at site) (*container.Container, error) {
	var turns *meter.Meter
	if use == forAgent {
		turns = s.meter
	}
	spec := container.Spec{
		Template: s.plan.Template, Dir: filepath.Join(s.lane.Dir, "box"),
		Home: at.home, HomeLedger: at.homeLedger, HomeLayers: at.homeLayers, HomeFiles: s.plan.HomeFiles,
		Mounts: []sandbox.Mount{{Source: at.work, Layers: at.workLayers, Target: layout.Worktree, Writable: !at.readOnly, HostEdits: at.hostEdits}},
		Etc:    map[string][]byte{}, Disk: s.watchDisk(at.draft), Logs: s.logs,
		Attach: []container.Attachment{
			container.Gate(s.gate, turns),
			container.GitGuard(s.logs.Guard, func(refused []lane.Refusal) { s.refused = refused }),
		},
	}
	if use == forInstall {
		spec.Template, spec.HomeFiles = s.plan.Install.Template, s.plan.Install.HomeFiles
	} else {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: at.git, Target: layout.GitDir})
		spec.Attach = append(spec.Attach, at.servers.Attachments()...)
	}
	if s.plan.Settings.GitStrict {
		spec.Etc[layout.GitStrict] = nil
		// Otherwise the git config that husky runs in an agent's npm install would fail the lane.
		spec.Template.Env = environ.Merge([]string{"HUSKY=0"}, spec.Template.Env)
	}
	if use != forAgent {
		spec.Etc[layout.GitSetup] = nil
	} else {
		spec.Template.Env = s.plan.Agent.Environment(spec.Template.Env)
		personal, err := s.supervisor.Planner.AgentFiles(s.lane, s.plan)
		if err != nil {
			return nil, err
		}
		spec.HomeLoans = personal
		spec.SystemFiles = s.plan.Agent.SystemFiles
		spec.Attach = append(spec.Attach, s.tools.Attach)
		if ports := s.lane.Spec.Publish; len(ports) > 0 {
			spec.Attach = append(spec.Attach, container.Publish(ports, s.savePublished))
		}
	}
	spec.Roots = s.roots
	spec.Template.Env = roots.ForLane(spec.Template.Env)
	if err := s.supervisor.Containers.RemoveAll(spec.Dir); err != nil { // left by a crash
		return nil, err
	}
	return s.supervisor.Containers.Start(ctx, spec)
}

func (s *Session) savePublished(ports []lane.Published) error {
	for _, port := range ports {
		s.say.Step("port %d is at %s", port.Port, port.URL)
	}
	s.lane.SetPublished(ports)
	return s.locked.Save()
}

// startInWorktree starts a container on the lane's own worktree and HOME.
// Closing the container takes the worktree back.
func (s *Session) startInWorktree(ctx context.Context, use purpose) (*container.Container, error) {
	l, tree := s.lane, s.locked.Tree
	if err := s.checkFreeSpace(); err != nil {
		return nil, err
	}
	compiled, err := s.compiledFor(ctx, l.Base)
	if err != nil {
		return nil, err
	}
	on := beneath{installs: s.layers.installs, compiled: compiled, snapshot: s.layers.snapshot.Path}
	synced, err := s.locked.SaveUnflushed()
	if err != nil {
		return nil, err
	}
	if err := s.servers.Start(ctx); err != nil {
		return nil, err
	}
	takeBack, err := s.lendWorktree(ctx, use)
	if err != nil {
		return nil, err
	}
	c, err := s.start(ctx, use, site{
		work: tree.Path(), git: tree.GitDir(), home: filepath.Join(l.Dir, "home"), homeLedger: filepath.Join(l.Dir, "home-ledger"),
		workLayers: on.work(), homeLayers: on.home(),
		readOnly: l.Spec.ReadOnly && use == forAgent, hostEdits: true, servers: s.servers,
	})
	if err != nil {
		return nil, errors.Join(err, takeBack(err, nil))
	}
	finishFlushing := s.locked.FlushSoon()
	c.AfterClose(func(closeErr error) error { return takeBack(closeErr, finishFlushing) })
	if err := synced(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return c, nil
}

// lendWorktree readies the worktree for a container. Call takeBack once the
// container has ended, with the error of ending it and with any flush that is to be finished.
func (s *Session) lendWorktree(ctx context.Context, use purpose) (takeBack func(closeErr error, flush func() error) error, err error) {
	tree := s.locked.Tree
	uid, gid := -1, -1 // the files stay the caller's
	if e := s.plan.Engine; e.ServiceAccount {
		uid, gid = e.UID, e.GID
	}
	containerGone := func() {}
	if use == forSetup {
		containerGone, err = tree.LendForSetup(ctx, uid, gid) // what setup changes is not held against the agent
	} else {
		err = tree.Lend(uid, gid)
	}
	if err != nil {
		return nil, errors.Join(err, s.supervisor.Recovery.Reclaim(s.locked, false))
	}
	stopRenewing := tree.KeepRenewingCanary()
	return func(closeErr error, flush func() error) (err error) {
		containerGone()
		stopRenewing()
		if flush != nil {
			err = flush()
		}
		if errors.Is(closeErr, sandbox.ErrStillRunning) {
			return err // the worktree stays lent, for a later recovery
		}
		return errors.Join(err, s.supervisor.Recovery.Reclaim(s.locked, use == forAgent))
	}, nil
}
