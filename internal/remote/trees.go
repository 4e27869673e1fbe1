package remote

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// maxTrees bounds the bytes that one pod adds to a lane's objects, so that it cannot fill the disk.
// The trees before its last may take maxEarlyTrees of that, which leaves room for any last one.
const (
	maxTrees      = 16 << 30
	maxEarlyTrees = 12 << 30
)

// A wantedTree is one of the pod's trees.
type wantedTree struct {
	id     string
	isLast bool
}

// A refusedTree is the error for a tree that will not come home, however often it is asked for.
type refusedTree struct {
	tree wantedTree
	why  string
}

func (e refusedTree) Error() string { return e.why }

// takeSnapshot brings the worktree to the tree of news. If that is refused, or the
// person's git is at work there, it stays as it is. The pod's last tree has another try.
func (c *collector) takeSnapshot(ctx context.Context, news *wire.News) error {
	tree := wantedTree{id: news.Tree, isLast: news.End != nil || news.Lane.Verdict != nil}
	if tree.id == "" || tree.id == c.run.lane.Job.Tree {
		return nil
	}
	obstacle := c.run.locked.Tree.CheckNoGitOperation()
	if obstacle == nil {
		_, obstacle = c.bringTo(ctx, tree)
		if _, isRefused := errors.AsType[refusedTree](obstacle); !isRefused {
			return obstacle
		}
	}
	if !tree.isLast && obstacle.Error() != c.obstacle {
		c.obstacle = obstacle.Error()
		c.run.say.Warn("its latest edits are only in its pod, because %v", obstacle)
	}
	return nil
}

// fetch stores the objects of a tree.
func (c *collector) fetch(ctx context.Context, tree wantedTree) error {
	job := c.run.lane.Job
	switch {
	case tree.id == job.Tree:
		return nil
	case tree == c.refused.tree:
		return c.refused
	}
	var limit int64 = maxEarlyTrees
	if tree.isLast {
		limit = maxTrees
	}
	room := &io.LimitedReader{N: limit - job.TreeBytes}
	err := c.client.Download(ctx, wire.AskTree, wire.TreeRequest{Tree: tree.id, Since: job.Tree}, func(untrusted io.Reader) error {
		room.R = untrusted
		return c.run.locked.Tree.ReceiveTree(ctx, tree.id, job.Tree, room)
	})
	_, podRefuses := errors.AsType[wire.Refusal](err)
	switch {
	case err == nil:
		c.run.lane.CountTreeBytes(limit - job.TreeBytes - room.N)
		return nil
	case ctx.Err() != nil, errors.Is(err, wire.ErrConnection):
		return err
	case room.N <= 0:
		c.refused = refusedTree{tree, fmt.Sprintf("its pod has sent over %d GiB of files", limit>>30)}
	case fault.IsInput(err), podRefuses:
		c.refused = refusedTree{tree, "its pod's tree is refused: " + err.Error()}
	default:
		return err
	}
	return c.refused
}

// bringTo makes the worktree hold a tree, and returns what it then holds.
func (c *collector) bringTo(ctx context.Context, tree wantedTree) (*worktree.Evidence, error) {
	r := c.run
	if err := c.fetch(ctx, tree); err != nil {
		return nil, err
	}
	if err := c.undoPersonsRebase(ctx); err != nil {
		return nil, err
	}
	synced, err := r.locked.SaveUnflushed()
	if err != nil {
		return nil, err
	}
	if err := synced(); err != nil {
		return nil, err
	}
	evidence, setAside, err := r.locked.Tree.BringTo(context.WithoutCancel(ctx), tree.id)
	c.reportSetAside(setAside)
	if err != nil {
		return nil, err
	}
	r.lane.TakeTree(tree.id)
	return evidence, nil
}

// takeIgnored writes the pod's small ignored files into the worktree. Call bringTo next.
func (c *collector) takeIgnored(ctx context.Context, tree string) error {
	err := c.fetch(ctx, wantedTree{id: tree, isLast: true})
	if refused, isRefused := errors.AsType[refusedTree](err); isRefused {
		c.run.say.Warn("its ignored files cannot come home, because %s", refused.why)
		return nil
	} else if err != nil {
		return err
	}
	setAside, err := c.run.locked.Tree.BringIgnored(context.WithoutCancel(ctx), tree)
	c.reportSetAside(setAside)
	return err
}

func (c *collector) reportSetAside(setAside []worktree.Hazard) {
	for _, hazard := range setAside {
		c.run.say.Warn("%s", recovery.DescribeHazard(hazard))
		if hazard.Fails { // the pod does not know all that the person's git would run
			c.run.lane.RecordHazard(hazard.Path, recovery.DescribeHazard(hazard))
		}
	}
}

// undoPersonsRebase puts the worktree's branch back on the base that the pod's trees are built on.
func (c *collector) undoPersonsRebase(ctx context.Context) error {
	branch, err := c.run.locked.Tree.ReturnToBase(ctx)
	if branch != "" {
		c.run.say.Warn("your git moved its worktree to another base while it was on the cluster; that is undone, and kept as the branch %s; "+
			"once it has its verdict: laneward rebase %s", branch, c.run.lane.ID)
	}
	return err
}
