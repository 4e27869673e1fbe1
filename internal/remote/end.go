package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/remote/homepack"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

// takeEnd takes the last news of a pod, and dismisses that once the lane's work is safely at home.
func (c *collector) takeEnd(ctx context.Context, news *wire.News) error {
	r, l := c.run, c.run.lane
	evidence, workStays, err := c.takeLastTree(ctx, news)
	if err != nil {
		return err
	}
	end := lane.JobEnd{Interrupted: news.End.Interrupted, Trouble: news.End.Trouble, NeedsPerson: news.End.NeedsPerson}
	if isEvicted := end.Interrupted && !l.Job.Stopping; workStays != "" && isEvicted {
		r.say.Warn("its latest edits are lost with its pod, because %s", workStays)
	} else if workStays != "" {
		end.WorkStays = fmt.Sprintf("some of its work is only in its pod, because %s; that stays until its Job's deadline or its next Job: %s",
			workStays, kubectl(l.Job, "exec", "-it", l.Job.Pod, "--", "sh"))
	}
	switch claimed := news.Lane.Verdict; {
	case claimed == nil:
	case workStays != "":
		end.Verdict, err = c.reviewWithoutTree(ctx, wire.Judged{Attempt: l.Begun, Result: l.AgentResult, Verdict: *claimed}, cmp.Or(end.WorkStays, workStays))
	default:
		end.Verdict, err = c.reviewLast(ctx, claimed, evidence)
	}
	if err != nil {
		return err
	}

	if err := c.takeHome(ctx); err != nil {
		return err
	}
	if workStays != "" {
		l.RestoreSession(lane.AgentSession{}) // it remembers files that the next run will not have
	}
	if err := r.locked.FlushFiles(); err != nil {
		return err
	}
	l.CollectJob(end, news.Lane)
	if err := r.locked.SaveFlushed(); err != nil {
		return err
	}
	if err := r.executor.Store.Sync(); err != nil || end.WorkStays != "" {
		return err
	}
	_ = c.client.Post(ctx, wire.Dismiss, nil) // deleting the Job ends it too, only later
	return nil
}

// takeLastTree brings the worktree to the pod's last tree, or says why not all of the work can come home.
// It returns evidence only if the pod has a verdict on that tree.
func (c *collector) takeLastTree(ctx context.Context, news *wire.News) (evidence *worktree.Evidence, workStays string, err error) {
	if news.Tree == "" {
		return nil, "its worktree cannot be read", nil
	}
	hasIgnored := news.End.Ignored != ""
	if hasIgnored {
		if err := c.takeIgnored(ctx, news.End.Ignored); err != nil {
			return nil, "", err
		}
	}
	// It may have been brought there before. But the person may have edited it since, and an "ignored" file may not be one.
	if news.Lane.Verdict != nil || hasIgnored || news.Tree != c.run.lane.Job.Tree {
		evidence, err = c.bringTo(ctx, wantedTree{id: news.Tree, isLast: true})
	}
	if refused, isRefused := errors.AsType[refusedTree](err); isRefused {
		return nil, refused.why, nil
	}
	if err == nil && news.IsPart {
		return nil, "the change is too large to come home whole", nil
	}
	return evidence, "", err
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
	end := job.End
	if end.WorkStays == "" {
		r.deleteJob(ctx, job)
	}
	l.EndJob()
	switch {
	case end.Verdict != nil:
		return l.Conclude(end.Verdict)
	case end.WorkStays != "":
		return fault.Host("%w: %s", container.ErrNeedsPerson, end.WorkStays)
	case job.Stopping:
		return store.ErrStopped
	case end.NeedsPerson:
		return fault.Host("%w: %s", container.ErrNeedsPerson, end.Trouble)
	case end.Trouble != "":
		return fault.Host("in its pod: %s", end.Trouble)
	case end.Interrupted:
		return lostPod{"its pod was evicted or deleted"}
	case l.Wait != nil, l.HasUnreadRevision(): // one may have come just as it was judged
		return nil
	}
	return fault.Host("its pod ended the run without a verdict or a reason")
}
