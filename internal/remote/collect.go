package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/remote/homepack"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// maxLogs and maxTrees bound the bytes that one pod adds to a lane's logs and objects, so that it cannot fill the disk.
const (
	maxLogs  = 4 << 30
	maxTrees = 16 << 30
)

// A collector takes a pod's news into the lane at home, over one connection.
//
// A pod that has been broken into could say anything. So it names no file here, its trees are checked
// as a bundle's are, and its verdicts are judged again.
type collector struct {
	run    *run
	client *wire.Client
	// digest is that of the last news that was taken.
	digest string
}

func (c *collector) mirror() logs.Mirror {
	return logs.Mirror{Paths: logs.Of(c.run.lane), Start: c.run.lane.Job.Sent.LogSizes}
}

// seen works out from the lane's record and its logs what has come home.
func (c *collector) seen() wire.Seen {
	l := c.run.lane
	return wire.Seen{
		Digest: c.digest, Verdicts: l.Job.Verdicts, Messages: c.run.messages,
		Logs: c.mirror().Received(l.Job.Sent.Begun, l.Begun),
	}
}

// take takes in news. The files come before the record, so that this never claims work which is not here.
func (c *collector) take(ctx context.Context, news *wire.News) error {
	r, l, inPod := c.run, c.run.lane, news.Lane
	if err := l.CheckAttempt(inPod.Begun); err != nil {
		return err
	}
	c.show(news.Messages)
	if news.Digest != c.digest || len(news.Verdicts) > 0 {
		if err := c.takeWork(ctx, news); err != nil {
			return err
		}
		c.digest = news.Digest
	}
	if err := c.takeLogs(news.Logs); err != nil {
		return err
	}
	if news.End == nil {
		return nil
	}

	end := lane.JobEnd{Interrupted: news.End.Interrupted, Trouble: news.End.Trouble, NeedsPerson: news.End.NeedsPerson}
	end.WorkStays = news.Tree == ""
	if inPod.Verdict != nil {
		var err error
		if end.Verdict, err = c.reviewLast(ctx, inPod.Verdict); err != nil {
			return err
		}
	}
	if err := c.takeHome(ctx); err != nil {
		return err
	}
	if err := r.locked.FlushFiles(); err != nil {
		return err
	}
	l.CollectJob(end)
	if err := r.locked.SaveFlushed(); err != nil {
		return err
	}
	if err := r.executor.Store.Sync(); err != nil || end.WorkStays {
		return err
	}
	_ = c.client.Post(ctx, wire.Dismiss, nil) // deleting the Job ends it too, only later
	return nil
}

func (c *collector) show(messages []wire.Message) {
	for _, message := range messages {
		if message.IsWarning {
			c.run.say.Warn("%s", message.Text)
		} else {
			c.run.say.Step("%s", message.Text)
		}
	}
	c.run.messages += len(messages)
}

// takeWork brings the worktree, the history and the record up to date.
func (c *collector) takeWork(ctx context.Context, news *wire.News) error {
	r, l, inPod := c.run, c.run.lane, news.Lane
	if news.Tree != "" && news.Tree != l.Job.Tree {
		if _, err := c.bringTo(ctx, news.Tree); err != nil {
			return err
		}
	}
	if err := r.locked.LoadRevisions(ctx); err != nil {
		return err
	}
	before := l.Begun
	for _, judged := range news.Verdicts {
		if err := c.takeVerdict(ctx, judged); err != nil {
			return err
		}
	}
	if l.Attempts < inPod.Begun && inPod.Attempts == inPod.Begun {
		l.TakeResult(inPod.Begun, inPod.AgentResult)
		if err := r.locked.Save(); err != nil {
			return err
		}
	}
	l.TakeProgress(inPod, news.Tree != "")
	if l.Begun > 0 && (l.Begun != before || c.digest == "") {
		if err := logs.Of(l).SetLatest(l.Begun); err != nil {
			return err
		}
	}
	return r.locked.Save()
}

// fetch stores the objects of one of the pod's trees.
func (c *collector) fetch(ctx context.Context, tree string) error {
	job := c.run.lane.Job
	since := job.Tree
	if tree == since {
		return nil
	}
	return c.client.Download(ctx, wire.AskTree, wire.TreeRequest{Tree: tree, Since: since}, func(untrusted io.Reader) error {
		room := &io.LimitedReader{R: untrusted, N: maxTrees - job.TreeBytes}
		err := c.run.locked.Tree.ReceiveTree(ctx, tree, since, room)
		if room.N <= 0 {
			return fmt.Errorf("its pod has sent over %d GiB of files", maxTrees>>30)
		} else if err != nil {
			return fmt.Errorf("its pod's tree is refused: %w", err)
		}
		c.run.lane.CountTreeBytes(maxTrees - job.TreeBytes - room.N)
		return nil
	})
}

// bringTo makes the worktree hold one of the pod's trees, and returns what it then holds.
func (c *collector) bringTo(ctx context.Context, tree string) (*worktree.Evidence, error) {
	r := c.run
	if err := c.fetch(ctx, tree); err != nil {
		return nil, err
	}
	synced, err := r.locked.SaveUnflushed()
	if err != nil {
		return nil, err
	}
	if err := synced(); err != nil {
		return nil, err
	}
	evidence, setAside, err := r.locked.Tree.BringTo(context.WithoutCancel(ctx), tree, r.lane.Job.Tree)
	for _, hazard := range setAside {
		r.say.Warn("%s", recovery.DescribeHazard(hazard))
		if hazard.Fails { // the pod does not know all that the person's git would run
			r.lane.RecordHazard(hazard.Path, recovery.DescribeHazard(hazard))
		}
	}
	if err != nil {
		return nil, err
	}
	r.lane.TakeTree(tree)
	return evidence, nil
}

func (c *collector) takeLogs(chunks []wire.LogChunk) error {
	l, mirror := c.run.lane, c.mirror()
	var size int64
	for _, received := range mirror.Received(l.Job.Sent.Begun, l.Begun) {
		size += received
	}
	if size > maxLogs && len(chunks) > 0 {
		return fmt.Errorf("its logs are over %d GiB", maxLogs>>30)
	}
	for _, chunk := range chunks {
		if err := mirror.Append(chunk.Name, chunk.Data, l.Job.Sent.Begun, l.Begun); err != nil {
			return err
		}
		if _, err := strconv.Atoi(chunk.Name); err == nil {
			_, _ = c.run.output.Write(chunk.Data) // a closed pipe must not lose the result
		}
	}
	return nil
}

// takeHome keeps the lane's HOME, with its agent's session, for the next pod.
func (c *collector) takeHome(ctx context.Context) error {
	l := c.run.lane
	f, err := renameio.NewPendingFile(homeArchive(l), renameio.WithTempDir(l.Dir), renameio.WithPermissions(0o600))
	if err != nil {
		return err
	}
	defer f.Cleanup() //nolint:errcheck // it has work to do only after an error, which is returned
	err = c.client.Download(ctx, wire.AskHome, nil, func(untrusted io.Reader) error {
		_, err := io.Copy(f, io.LimitReader(untrusted, homepack.MaxArchiveSize))
		return err
	})
	if _, isRefusal := errors.AsType[wire.Refusal](err); isRefusal {
		c.run.say.Warn("its HOME stays behind, so its agent starts from the brief next time: %v", err)
		l.RestoreSession(lane.AgentSession{})
		return nil
	} else if err != nil {
		return err
	}
	return f.CloseAtomicallyReplace()
}

// conclude ends the Job of a lane whose results are at home, and gives the lane its verdict if it has one.
func (r *run) conclude(ctx context.Context) error {
	l, job := r.lane, r.lane.Job
	if job.End.WorkStays {
		r.say.Warn("its change is too large to come home, or cannot be read; its pod keeps it until the Job's deadline: %s",
			kubectl(job, "exec", "-it", job.Pod, "--", "sh"))
	} else {
		r.deleteJob(ctx)
	}
	l.EndJob()
	switch end := job.End; {
	case end.Verdict != nil:
		return l.Conclude(end.Verdict)
	case job.Stopping:
		return store.ErrStopped
	case end.NeedsPerson || end.WorkStays:
		return fault.Host("%w: %s", container.ErrNeedsPerson, end.Trouble)
	case end.Trouble != "":
		return fault.Host("in its pod: %s", end.Trouble)
	case end.Interrupted:
		return lostPod{"its pod was evicted or deleted"}
	}
	return nil // it waits for its API, or a revision came with its verdict
}
