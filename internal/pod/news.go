package pod

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/util/poll"
	"github.com/laneward/laneward/internal/worktree"
)

const (
	// newsTimeout is how long a request for news waits for some.
	newsTimeout = 20 * time.Second
	// maxLogBytes is how much of the logs one answer holds.
	maxLogBytes = 4 << 20
	// snapshotInterval is how often a working agent's files are read for home. If that is slow it
	// is done less often, so that it takes no more than one part in snapshotShare of the time.
	snapshotInterval = 15 * time.Second
	snapshotShare    = 20
)

func (s *Server) news(ctx context.Context, seen wire.Seen, w io.Writer) error {
	r := s.current()
	if r == nil {
		return json.NewEncoder(w).Encode(wire.News{})
	}
	for deadline := time.Now().Add(newsTimeout); ; {
		news, err := r.news(ctx, seen)
		if err != nil {
			return err
		}
		if news != nil && (isNew(news, seen) || time.Now().After(deadline)) {
			return json.NewEncoder(w).Encode(news)
		}
		if err := poll.Pause(ctx, poll.Interval); err != nil {
			return err
		}
	}
}

func isNew(news *wire.News, seen wire.Seen) bool {
	return news.Digest != seen.Digest || len(news.Verdicts)+len(news.Logs)+len(news.Messages) > 0 || news.End != nil
}

// news returns what has happened beyond seen. It returns nil in the moment between the last verdict and the end of the run.
//
// The lane goes on meanwhile. So each part is read before those that must be at least as new.
func (r *run) news(ctx context.Context, seen wire.Seen) (*wire.News, error) {
	hasEnded := r.hasEnded()
	verdicts, err := r.verdicts(ctx)
	if err != nil {
		return nil, err
	}
	l, err := r.runner.Store.Get(ctx, r.id)
	if err != nil || l.Verdict != nil && !hasEnded {
		return nil, err
	}
	if l.Verdict != nil && len(verdicts) > 0 {
		verdicts = verdicts[:len(verdicts)-1] // that one is the lane's own
	}
	news := &wire.News{Lane: l, Verdicts: verdicts[min(seen.Verdicts, len(verdicts)):], Messages: r.messagesAfter(seen.Messages)}
	news.Tree, news.IsPart = r.treeFor(ctx, l, hasEnded)
	record, err := json.Marshal(l)
	if err != nil {
		return nil, err
	}
	news.Digest = fmt.Sprintf("%x %s", sha256.Sum256(record), news.Tree)
	// Home has the brief and the revisions, which may be long.
	l.SetSpec(lane.Spec{})
	l.SetRevisions(nil)

	var isAll bool
	if news.Logs, isAll, err = r.logsAfter(seen.Logs, l.Begun); err != nil {
		return nil, err
	}
	if hasEnded && isAll {
		news.End = &r.end
	}
	return news, context.Cause(ctx)
}

// verdicts returns all that were reached in this pod, oldest first.
func (r *run) verdicts(ctx context.Context) (all []wire.Judged, err error) {
	attempts, err := r.runner.Store.Attempts(ctx, r.id)
	for _, attempt := range attempts {
		for _, verdict := range attempt.Verdicts {
			all = append(all, wire.Judged{Attempt: attempt.Number, Result: attempt.Result, Verdict: verdict})
		}
	}
	return all, err
}

// logsAfter returns what follows seen in the logs up to an attempt's, and whether that is all that they hold.
func (r *run) logsAfter(seen map[string]int64, attempt int) (chunks []wire.LogChunk, isAll bool, err error) {
	paths, room := r.logs.Named(max(r.firstAttempt, min(attempt, 1)), attempt), int64(maxLogBytes) // as at home, the first attempt replaces the log of a check
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		data, err := logs.Read(paths[name], seen[name], seen[name]+room)
		if err != nil {
			return nil, false, err
		}
		if len(data) > 0 {
			chunks = append(chunks, wire.LogChunk{Name: name, Data: data})
		}
		room -= int64(len(data))
	}
	return chunks, room > 0, nil
}

// A snapshot is the worktree as it was last read for home.
type snapshot struct {
	mu     sync.Mutex
	tree   string
	isPart bool
	// stage is where the lane was then, and staleAt when a working agent's files are read again.
	stage   stage
	staleAt time.Time
}

// A stage is a point of a run after which home must have the files, since it could not otherwise go on from there.
type stage struct {
	attempts          int
	judging, hasEnded bool
}

// treeFor returns a tree that holds the work of l, or "" if the worktree cannot be read.
// At the end of the run, a change that is too large gives a tree with the part of it that fits.
func (r *run) treeFor(ctx context.Context, l *lane.Lane, hasEnded bool) (tree string, isPart bool) {
	if l.Verdict != nil && l.Verdict.Tree != "" {
		return l.Verdict.Tree, false
	}
	s := &r.snapshot
	s.mu.Lock()
	defer s.mu.Unlock()
	now, began := stage{attempts: l.Attempts, judging: l.Judging, hasEnded: hasEnded}, time.Now()
	if now == s.stage && (l.Phase() != "agent" || began.Before(s.staleAt)) {
		return s.tree, s.isPart
	}
	ctx = context.WithoutCancel(ctx)
	s.tree, s.isPart = "", false
	if evidence, err := r.worktree.Evidence(ctx); err == nil {
		s.tree = evidence.Tree
	} else if hasEnded && errors.Is(err, worktree.ErrTooLarge) {
		s.tree, _ = r.worktree.TreeOfWhatFits(ctx) // home is told that there is none
		s.isPart = true
	}
	s.stage, s.staleAt = now, time.Now().Add(max(snapshotInterval, snapshotShare*time.Since(began)))
	return s.tree, s.isPart
}
