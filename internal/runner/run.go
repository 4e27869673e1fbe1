package runner

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/fault"
)

// Run creates the lane if it is new, runs its agent and judges the result.
// After an error the lane is pending again, and the report says so if the lane exists.
func (r *Runner) Run(ctx context.Context, req Request, streams Streams) (*Report, error) {
	began := time.Now()
	h, err := r.holdID(ctx, req.ID, lockPatience)
	if err != nil {
		return nil, err
	}
	defer h.release()
	ctx, done := h.heedStop(ctx)
	defer done()
	streams = streams.until(ctx)
	var p *plan
	if h.lane == nil {
		p, err = h.create(ctx, req, func(p *plan) error { return p.unready })
	} else {
		p, err = h.runAgain(ctx, req)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	if len(h.lane.Spec.Owned) == 0 && !h.lane.Spec.ReadOnly {
		h.warn("it owns no paths, so any change fails it; name them with --own")
	}
	err = h.open(ctx, p, func(ctx context.Context, s *session) error {
		if err := s.awaitEarlier(ctx); err != nil {
			return err
		}
		return s.whileRunning(ctx, func() error { return s.run(ctx, streams, cmp.Or(s.lane.Spec.Attempts, 1), began) })
	})
	if l := h.lane; l.Status == lane.Pending && !l.Paused && byHand(err) { // while it waited its turn
		l.Paused = true
		err = errors.Join(err, h.save())
	}
	return r.report(h.lane), err
}

// runAgain readies an existing lane for another run, as Retry would.
func (h *hold) runAgain(ctx context.Context, req Request) (*plan, error) {
	l := h.lane
	if l.Status == lane.WaitingApproval {
		return nil, errUnanswered(l)
	}
	if err := lane.CheckAccept(req.Accept, lane.AcceptTests, lane.AcceptSettings); err != nil {
		return nil, err
	}
	before := l.Spec
	p, err := h.resume(ctx, req)
	if err != nil {
		return nil, err
	}
	if err := h.followSettings(ctx, l, p.Settings, "run", req.Accept); err != nil {
		return nil, err
	}
	l.Renew()
	if !l.Spec.SameTask(before) {
		l.Judging = false // the finished work was for another task
	}
	if l.Judging {
		h.step("its agent had finished, so it goes on to its verdict")
		return p, nil
	}
	return p, p.unready
}

// run makes attempts until one is not worth repeating, or too many have failed.
func (s *session) run(ctx context.Context, streams Streams, attempts int, began time.Time) error {
	if err := s.stack(ctx); err != nil {
		return err
	}
	for l := s.lane; ; began = time.Now() {
		verdict, err := s.attempt(ctx, streams, began)
		if err != nil {
			return err
		}
		// A check that was cut short is finished here, and is no attempt. The agent
		// runs after it only if it fails and the person has given the lane new attempts.
		again := len(verdict.Reasons) > 0 && l.Begun > 0 && l.Failures == 0
		if l.Attempts < l.Begun {
			l.Failures++
			again = l.Failures < attempts && l.Retryable(verdict)
		}
		l.Attempts, l.Judging = l.Begun, false
		if !again {
			return l.Conclude(verdict)
		}
		l.LastFailure = verdict.Reasons
		s.step("attempt %d failed: %s; trying again", l.Attempts, verdict.Reasons[0].Sentence())
	}
}

// whileRunning marks the lane as running, once no lane with overlapping paths
// is, and calls work, which concludes it. Failing that, it is pending again.
func (s *session) whileRunning(ctx context.Context, work func() error) error {
	for waitingFor := ""; ; {
		rival, err := s.store.Start(context.WithoutCancel(ctx), s.lane)
		if err != nil {
			return err
		}
		if rival == nil {
			break
		}
		if rival.ID != waitingFor {
			waitingFor = rival.ID
			s.step("waiting for lane %s, whose paths overlap", rival.ID)
		}
		if _, err := s.refresh(ctx, rival); err != nil {
			return err
		}
		if err := pause(ctx, pollInterval); err != nil {
			return err
		}
	}
	err := work()
	return errors.Join(err, s.settle(ctx, err), s.save())
}

// settle makes a lane pending again if cause has kept it from its verdict.
func (h *hold) settle(ctx context.Context, cause error) error {
	l := h.lane
	// What a killed supervisor had asked of the engine may have come about only after the recovery.
	if l.Recovered && h.removeContainers(context.WithoutCancel(ctx)) == nil {
		l.Recovered = false
	}
	if l.Status != lane.Running {
		return nil
	}
	l.Paused = byHand(errors.Join(context.Cause(ctx), cause))
	if _, interrupted := errors.AsType[sandbox.Interrupt](cause); cause != nil && !interrupted && ctx.Err() == nil {
		l.Trouble = withHint(cause)
		l.Paused = errors.Is(cause, errNeedsPerson)
	}
	return l.MoveTo(lane.Pending)
}

// errNeedsPerson is wrapped by an error that waiting does not mend. It stops the lane until the person retries it.
var errNeedsPerson = errors.New("the lane is stopped")

// withHint puts an error and its fix on one line.
func withHint(err error) string {
	return strings.TrimSuffix(err.Error()+": "+fault.HintOf(err), ": ")
}

// byHand reports whether a person stopped the lane, as against the system, so
// that the conductor does not start it straight away.
func byHand(cause error) bool {
	interrupt, ok := errors.AsType[sandbox.Interrupt](cause)
	return errors.Is(cause, errStopped) || ok && interrupt.Signal != syscall.SIGTERM
}
