package pod

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/remote/homepack"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// start makes the lane of a task, and sets it running. It ignores every task after the first.
func (s *Server) start(ctx context.Context, task wire.Task, _ io.Writer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.run != nil {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // half a lane would be in the way of home's next try
	r := &run{id: task.Lane.ID, firstAttempt: task.Lane.Begun, ended: make(chan struct{})}
	var err error
	if r.runner, err = s.open(ctx, task.Machine, r.reporter()); err != nil {
		return err
	}
	running, interrupt := context.WithCancelCause(s.lifetime)
	r.interrupt = interrupt
	if err := s.prepare(ctx, r, task); err != nil {
		interrupt(nil)
		return errors.Join(err, r.runner.Close())
	}
	s.run = r
	go r.toItsEnd(running)
	return nil
}

// open opens the pod's state.
func (s *Server) open(ctx context.Context, machine wire.Machine, reporter progress.Reporter) (*runner.Runner, error) {
	if machine.Version != s.Version {
		return nil, fault.Input("its image has Laneward %s, and yours is %s", s.Version, machine.Version).
			Hint("build kubernetes.image again with make image, or leave that setting out")
	}
	if len(machine.Roots) > 0 {
		if err := os.WriteFile(RootsFile(s.Dir), machine.Roots, 0o600); err != nil {
			return nil, err
		}
	}
	state := filepath.Join(s.Dir, "state")
	dirs := home.Dirs{
		State: state, Data: state, Logs: filepath.Join(state, "logs"),
		Config: filepath.Join(state, "config"), SentSettings: filepath.Join(state, "settings.json"),
	}
	return runner.Open(ctx, runner.Options{Dirs: dirs, Progress: reporter, Version: s.Version, Runtime: s.Runtime(machine.Images)})
}

// prepare gives the pod's state the settings, the files and the record of the task's lane.
func (s *Server) prepare(ctx context.Context, r *run, task wire.Task) error {
	dirs, l := r.runner.Dirs, task.Lane
	r.runner.Planner.Sent = task.Sent
	if err := config.WriteSent(dirs, task.Sent.Settings); err != nil {
		return err
	}
	if err := fileio.WriteFiles(dirs.Config, task.ConfigFiles); err != nil {
		return err
	}

	repository := filepath.Join(s.Dir, "repository")
	l.Relocate(repository, filepath.Join(repository, ".git"))
	l.SetDirs(files.Dir(dirs, l.ID), dirs.Logs)
	r.dir, r.logs, r.worktree = l.Dir, logs.Of(l), files.Worktree(dirs, l)
	if err := os.MkdirAll(dirs.Cache(l.Repository), 0o755); err != nil {
		return err
	}
	err := s.readUpload(worktreeFile, func(sent io.Reader) (err error) {
		r.snapshot.tree, err = r.worktree.CreateFromSent(ctx, sent)
		return err
	})
	if err != nil {
		return err
	}
	err = s.readUpload(homeFile, func(archive io.Reader) error { return homepack.Unpack(archive, r.homeDir()) })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.runner.Progress.For(l.ID).Warn("its HOME did not come from its last pod: %v", err)
	}
	if err := r.logs.SetLatest(l.Begun); err != nil {
		return err
	}

	if err := r.runner.Store.Put(ctx, l); err != nil {
		return err
	}
	for _, orders := range append(s.early, task.Orders) {
		if err := r.obey(ctx, orders); err != nil {
			return err
		}
	}
	return nil
}

// probe starts a sandbox, which verifies it, and runs a command there. It is how `doctor` proves a cluster.
func (s *Server) probe(ctx context.Context, machine wire.Machine, _ io.Writer) error {
	ignore := func(string, string) {}
	r, err := s.open(ctx, machine, progress.Reporter{Step: ignore, Warn: ignore, Output: io.Discard})
	if err != nil {
		return err
	}
	defer r.Close()
	found, err := r.Containers.Image(ctx, "", image.Recipe{Base: image.PushedLane})
	if err != nil {
		return err
	}
	template := container.Template{Image: found, Env: container.Environment(found, "", nil), Limits: sandbox.Limits{Memory: 256 << 20, Pids: 64}}
	_, err = r.Containers.Probe(ctx, template, []string{"true"})
	return err
}
