package runner

import (
	"cmp"
	"context"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
)

// Check judges a lane again without its agent, after adding to its owned paths and to what the person accepts.
func (r *Runner) Check(ctx context.Context, id string, own, accept []string) (*Report, error) {
	began := time.Now()
	if err := lane.CheckAccept(accept, lane.AcceptTests, lane.AcceptGit, lane.AcceptSettings); err != nil {
		return nil, err
	}
	h, err := r.hold(ctx, id)
	if err != nil {
		return nil, err
	}
	defer h.release()
	ctx, done := h.heedStop(ctx)
	defer done()
	if err := h.checkStarted(ctx); err != nil {
		return nil, err
	}
	p, err := h.resume(ctx, Request{Spec: lane.Spec{Owned: own}, Accept: accept})
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if err := h.followSettings(ctx, h.lane, p.Settings, "check", accept); err != nil {
		return nil, err
	}
	err = h.open(ctx, p, func(ctx context.Context, s *session) error {
		s.lane.Judging = true
		return s.whileRunning(ctx, func() error {
			verdict, err := s.judge(ctx, began)
			if err != nil {
				return err
			}
			return s.lane.Conclude(verdict)
		})
	})
	return r.report(h.lane), err
}

// checkStarted refuses to judge a lane whose work has not begun. It would
// complete, and the lanes that come after it would start without that work.
func (h *hold) checkStarted(ctx context.Context) error {
	l := h.lane
	if len(l.Spec.After) > 0 && !l.Stacked {
		return fault.Input("lane %s comes after %s, and has not started", l.ID, l.Spec.After[0]).Hint("laneward run %s", l.ID)
	}
	if l.Begun > 0 || l.Verdict != nil || l.Judging {
		return nil
	}
	if l.Spec.HasAgent() {
		return fault.Input("no agent has run in lane %s, so there is nothing to judge", l.ID).Hint("laneward run %s", l.ID)
	}
	// A lane that was given no agent is the person's own to work in.
	evidence, err := h.tree.Evidence(ctx)
	if err == nil && len(evidence.Changes) == 0 {
		return fault.Input("no agent has run in lane %s and nothing has changed there, so there is nothing to judge", l.ID).
			Hint("laneward run %s -- COMMAND...; to check the base itself: laneward baseline", l.ID)
	}
	return nil // judging meets any error again, and knows what to make of it
}
