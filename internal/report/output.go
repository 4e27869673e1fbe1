package report

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/util/progress"
)

// Logs copies the output of one attempt to w, or with 0 that of all, without
// control sequences. With follow it goes on while the lane runs or is queued,
// unless that is in a Job that nothing follows, since no more output would come.
func (r *Reader) Logs(ctx context.Context, id string, attempt int, w io.Writer, follow bool) error {
	w = plain.NewWriter(w)
	current := max(attempt, 1)
	copied := map[string]int64{} // of each file, so far
	var job jobWatch
	for {
		l, err := r.Recovery.Get(ctx, id)
		if err != nil {
			return err
		}
		if attempt < 0 || attempt > l.Begun {
			return fault.Input("lane %s has had %s", id, plain.Count(l.Begun, "attempt"))
		}
		path := logs.Of(l).Attempt(current)
		if l.Begun == 0 {
			path = logs.Of(l).Output() // that of a check
		}
		more, err := copyFrom(w, path, copied[path])
		if err != nil {
			return err
		}
		copied[path] += more

		isLatest := current >= l.Begun
		if attempt == 0 && !isLatest {
			current++
			continue
		}
		if !follow || !isLatest {
			return nil
		}
		if !r.runsOrIsQueued(l) {
			if l.Status == lane.Pending && l.Begun == 0 {
				r.Progress.For(id).Step("it has not run, and nothing is about to start it: laneward run %s", id)
			}
			return nil
		}
		if !job.mayBringMore(r.jobOf(l), id, r.Progress) {
			return nil
		}
		if err := poll.Pause(ctx, poll.Interval); err != nil {
			return err
		}
	}
}

func (r *Reader) runsOrIsQueued(l *lane.Lane) bool {
	return l.Status == lane.Running || l.Status == lane.Pending && !l.Paused && r.Store.Conductor() != nil
}

// A jobWatch tells someone who follows a remote lane's log why no output comes.
type jobWatch struct {
	last *Job
}

// mayBringMore takes the latest look at the lane's Job, which is nil if it has none.
func (w *jobWatch) mayBringMore(job *Job, id string, reporter progress.Reporter) bool {
	last := w.last
	w.last = job
	switch {
	case job == nil:
	case !job.Followed && last != nil && !last.Followed: // at the first such look, its follower may only just have finished
		reporter.For(id).Warn("its Job goes on, but nothing follows it, so no more output comes home: %s", WaysToFollow(id))
		return false
	case job.Followed && job.HeldBy != "" && (last == nil || last.HeldBy != job.HeldBy):
		reporter.For(id).Warn("%s", job.HeldBy)
	}
	return true
}

func copyFrom(w io.Writer, path string, offset int64) (int64, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil // the lane has not run yet
	} else if err != nil {
		return 0, err
	}
	defer f.Close()
	if _, err := f.Seek(offset, io.SeekStart); err != nil {
		return 0, err
	}
	return io.Copy(w, f)
}

// Excerpt is a stretch of an attempt's log, without control sequences.
type Excerpt struct {
	// Lines are whole. Partial follows them, and comes again in the next excerpt.
	Lines   string `json:"lines"`
	Partial string `json:"partial"`
	// Next is the offset to go on from.
	Next int64 `json:"next"`
	// Skipped says that some of the log before Lines was left out.
	Skipped bool `json:"skipped"`
}

// LogSince returns an attempt's output from an offset on, or only the last limit bytes of that. Attempt 0 is the latest.
func (r *Reader) LogSince(ctx context.Context, id string, attempt int, offset, limit int64) (Excerpt, error) {
	l, err := r.Store.Get(ctx, id)
	if err != nil {
		return Excerpt{}, err
	}
	path := logs.Of(l).Attempt(attempt)
	if attempt == 0 {
		path = logs.Of(l).Output()
	}
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Excerpt{}, nil // that attempt has not begun
	} else if err != nil {
		return Excerpt{}, err
	}
	defer f.Close()
	size, err := f.Seek(0, io.SeekEnd)
	if err != nil {
		return Excerpt{}, err
	}
	from := max(min(offset, size), size-limit)
	data, err := io.ReadAll(io.NewSectionReader(f, from, size-from))
	if err != nil {
		return Excerpt{}, err
	}
	skipped := from > offset
	start, end := 0, bytes.LastIndexByte(data, '\n')+1
	if second := bytes.IndexByte(data, '\n') + 1; skipped && second < end {
		start = second // the cut fell inside the first line
	}
	// A newline ends any control sequence, so each part can be stripped alone.
	lines, partial := plain.Text(string(data[start:end])), plain.Text(string(data[end:]))
	return Excerpt{Lines: lines, Partial: partial, Next: from + int64(end), Skipped: skipped}, nil
}
