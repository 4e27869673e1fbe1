package attempt

import (
	"context"
	"fmt"

	"github.com/laneward/laneward/internal/attempt/install"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/plain"
)

func (s *Session) installer() *install.Installer {
	l, p := s.lane, s.plan
	in := &install.Installer{
		Steps: p.Settings.Install, Image: image.BaseID(p.Template.Image), Surroundings: p.Install.Surroundings,
		Allowlist: fmt.Sprintf("%q", p.Network.Policy.Allowed), Occasion: s.layers.occasion,
		Git: s.locked.Tree, AskedBase: l.AskedBase(),
		Common:     s.store(files.CommonInstalls(s.supervisor.Dirs)),
		Repository: s.store(files.Installs(s.cacheDir())),
		Own:        s.store(files.Installs(l.Dir)),
		Run:        s.runInstallStep, Say: s.say,
	}
	if l.Pin != nil {
		in.Common = in.Repository
	}
	if s.isInPod() {
		in.AskedBase = l.Base // it has no earlier commit, and no other lane to keep its layers from
	}
	if s.sharesWithLater() {
		in.Log = "laneward logs -f " + l.ID
	}
	return in
}

// installsFor returns the installed layers for a tree, and runs the steps that are due.
func (s *Session) installsFor(ctx context.Context, tree string) (install.Stack, error) {
	if stack, known := s.layers.installsByTree[tree]; known {
		return stack, nil
	}
	stack, err := s.installer().For(ctx, tree)
	if err == nil {
		s.layers.installsByTree[tree] = stack
	}
	return stack, err
}

// installsOfBase names the base's layers as they were last found. It runs no step, since
// the base's may be failing, and the lane's change may be what mends that.
func (s *Session) installsOfBase() []string {
	if stack, known := s.layers.installsByTree[s.lane.Base]; known {
		return stack.Names()
	}
	return s.lane.Installs
}

// installBeneathWorktree puts the layers for the base beneath the lane's worktree and HOME.
// They stay those of the base whatever the agent changes, since its own installs lie over them.
func (s *Session) installBeneathWorktree(ctx context.Context) error {
	stack, err := s.installsFor(ctx, s.lane.Base)
	if err != nil || len(stack)+len(s.lane.Installs) == 0 {
		return err
	}
	if err := s.locked.Tree.LieOver(ctx, stack.Work()); err != nil {
		return err
	}
	s.layers.installs = stack
	s.lane.UseInstalls(stack.Names())
	return s.locked.Save()
}

// runInstallStep serves as install.Installer.Run.
func (s *Session) runInstallStep(ctx context.Context, command []string, at install.Site) (own netgate.Setbacks, err error) {
	if err := s.checkFreeSpace(); err != nil {
		return own, err
	}
	if err := s.plan.Engine.ChownAll(at.Dir); err != nil {
		return own, err
	}
	before := s.gate.Setbacks()
	c, err := s.start(ctx, forInstall, site{
		work: at.Work, workLayers: at.Beneath.Work(), home: at.Home, homeLayers: at.Beneath.Home(), draft: at.Dir,
	})
	if err != nil {
		return own, err
	}
	err = c.RunSetup(ctx, "install", [][]string{command}, s.plan.Timeout)
	err = c.CloseAfterSetup(err)
	after := s.gate.Setbacks()
	if failure, _ := container.SetupFailure(err); failure != nil && after == before {
		s.say.Warn("an install step sees no file but its inputs; if %s needs others, name them there, or make it a setup command", plain.Command(command))
	}
	return netgate.Setbacks{Refused: after.Refused - before.Refused, Failed: after.Failed - before.Failed}, err
}
