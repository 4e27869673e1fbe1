package remote

import (
	"context"
	"fmt"
	"strconv"

	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/remote/wire"
)

// maxLogs bounds the bytes that one pod adds to a lane's logs, so that it cannot fill the disk.
const maxLogs = 4 << 30

// A collector takes a pod's news into the lane at home, over one connection.
//
// A pod that has been broken into could say anything. So it names no file here, its trees are checked
// as a bundle's are, and its verdicts are judged again.
type collector struct {
	run    *run
	client *wire.Client
	// digest is that of the last news that was taken.
	digest string
	// refused is the last tree that could not be taken, which is not asked for again.
	refused refusedTree
	// obstacle is the last reason that the person was given for a snapshot that stayed in the pod.
	obstacle string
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
	if err := c.run.lane.CheckAttempt(news.Lane.Begun); err != nil {
		return err
	}
	replaceCommands(c.run.lane.ID, news)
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
	return c.takeEnd(ctx, news)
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
	if err := c.takeSnapshot(ctx, news); err != nil {
		return err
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
	l.TakeProgress(inPod, news.HasAllWork() && news.Tree == l.Job.Tree)
	if l.Begun > 0 && (l.Begun != before || c.digest == "") {
		if err := logs.Of(l).SetLatest(l.Begun); err != nil {
			return err
		}
	}
	return r.locked.Save()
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
