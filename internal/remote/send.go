package remote

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/docker/go-units"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/util/fault"
)

// homeArchive is the file in which a lane keeps the HOME of its last pod. Nothing here opens it.
func homeArchive(l *lane.Lane) string { return filepath.Join(l.Dir, "pod-home.tar") }

// send gives a pod the lane's files, and then starts the lane there.
func (r *run) send(ctx context.Context, client *wire.Client, pod string) error {
	e, l := r.executor, r.lane
	if err := r.checkOnItsBase(ctx); err != nil {
		return err
	}
	if err := r.prepareLaunch(ctx); err != nil {
		return err
	}
	p := r.launch.plan
	tree, err := r.sendFiles(ctx, client)
	if err != nil {
		return err
	}
	if err := r.locked.LoadRevisions(ctx); err != nil {
		return err
	}
	task := wire.Task{
		Machine: wire.Machine{Version: e.Version, Images: r.launch.images, Roots: p.HostRoots()},
		Lane:    l.InPod(r.options.MaxAttempts),
	}
	if task.Sent, err = e.Planner.Send(l, task.Lane, p); err != nil {
		return err
	}
	if task.ConfigFiles, err = configFiles(e.Dirs); err != nil {
		return err
	}

	runConfig := e.Planner.RunConfig(ctx, l, p)
	runConfig.HostInputs.Mounts = nil // any that the settings have stay here

	// From this save on, `allow` and `revoke` take their change to the pod. The snapshot has those before it.
	l.SendTo(pod, tree, lane.Sent{
		Begun: l.Begun, LogSizes: logs.Of(l).Sizes(l.Begun),
		RunConfig: runConfig, Account: p.Agent.Account, Delay: time.Since(r.options.Began),
	})
	if err := r.locked.Save(); err != nil {
		return err
	}
	if err := e.Store.Sync(); err != nil { // or a power cut could have the lane run a second time
		return err
	}
	policy, err := e.Allowlists.Snapshot(ctx, l.Subject(), p.Network.Registries)
	if err != nil {
		return err
	}
	task.Orders = wire.Orders{Policy: &policy, Revisions: l.Revisions}
	allowlist.NoteInForce(l.Dir, policy.Resolved)
	return client.Post(ctx, wire.Start, task)
}

// checkOnItsBase refuses a worktree that the person's git has moved since the lane was planned.
// What that brought in would be taken for the lane's change. Once the lane has no Job, its base follows.
func (r *run) checkOnItsBase(ctx context.Context) error {
	tree := r.locked.Tree
	if err := tree.CheckNoGitOperation(); err != nil || !tree.HeadHasMoved(ctx) {
		return err
	}
	if moved, err := tree.BaseByGit(ctx); err != nil || moved == nil {
		return err
	}
	return fault.Host("your git moved its worktree to another base while it waited for its pod").Hint("to run it on that one: laneward run %s", r.lane.ID)
}

// sendFiles uploads the worktree and any HOME from an earlier pod. It returns the tree that the worktree holds.
func (r *run) sendFiles(ctx context.Context, client *wire.Client) (tree string, err error) {
	err = client.Upload(ctx, wire.PutWorktree, func(to io.Writer) (err error) {
		tree, err = r.locked.Tree.Send(ctx, &announcer{w: to, run: r, told: time.Now()})
		return err
	})
	if err != nil {
		return "", err
	}
	archive, err := os.Open(homeArchive(r.lane))
	if errors.Is(err, fs.ErrNotExist) {
		return tree, nil
	} else if err != nil {
		return "", err
	}
	defer archive.Close()
	return tree, client.Upload(ctx, wire.PutHome, func(to io.Writer) error {
		_, err := io.Copy(to, archive)
		return err
	})
}

// announceInterval is how often a long upload says how far it is.
const announceInterval = 5 * time.Second

// An announcer shows the progress of what is written through it.
type announcer struct {
	w     io.Writer
	run   *run
	bytes int64
	told  time.Time
}

func (a *announcer) Write(p []byte) (int, error) {
	a.bytes += int64(len(p))
	if time.Since(a.told) >= announceInterval {
		a.told = time.Now()
		a.run.say.Step("sending its files to the pod: %s so far", units.BytesSize(float64(a.bytes)))
	}
	return a.w.Write(p)
}

// configFiles reads the person's presets and saved tools.
func configFiles(dirs home.Dirs) (map[string][]byte, error) {
	files := map[string][]byte{}
	presets, err := config.AgentsAlone(dirs)
	if err != nil {
		return nil, err
	}
	if presets != nil {
		files[filepath.Base(dirs.ConfigFile())] = presets
	}
	tools, _ := os.ReadDir(dirs.Tools()) // there are usually none
	for _, tool := range tools {
		if text, err := os.ReadFile(filepath.Join(dirs.Tools(), tool.Name())); err == nil && filepath.Ext(tool.Name()) == ".json" {
			files[filepath.Join(filepath.Base(dirs.Tools()), tool.Name())] = text
		}
	}
	return files, nil
}
