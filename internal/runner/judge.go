package runner

import (
	"context"
	"errors"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree"
)

// judge reads the evidence and runs the checks. No container may hold the worktree.
func (s *session) judge(ctx context.Context, began time.Time) (*lane.Verdict, error) {
	if err := s.enter("evidence"); err != nil {
		return nil, err
	}
	v, judging := &lane.Verdict{Checks: s.skippedChecks()}, sizeOf(s.logs.net)
	protected := protectedIn(s.lane, nil)
	evidence, err := s.tree.Evidence(ctx)
	if errors.Is(err, worktree.ErrTooLarge) {
		v.Reasons = append(s.lane.Judge(nil, nil), lane.Reason{Kind: lane.KindOwnership, Detail: err.Error()})
		err = nil
	} else if err == nil {
		protected, err = s.judgeChange(ctx, evidence, v)
	}
	if err != nil {
		return nil, err
	}
	for _, b := range s.blocked() {
		v.Blocked = append(v.Blocked, lane.Blocked(b))
	}
	v.RunConfig, v.Marks = s.terms(context.WithoutCancel(ctx)), s.logs.marks(judging)
	v.RunConfig.Protected = protected
	v.Took = time.Since(began)
	return v, nil
}

// judgeChange fills v in from the evidence, and returns the protected paths that it went by.
func (s *session) judgeChange(ctx context.Context, evidence *worktree.Evidence, v *lane.Verdict) (lane.Protected, error) {
	v.Tree, v.Fingerprint = evidence.Tree, evidence.Fingerprint
	v.Added, v.Deleted = evidence.Added, evidence.Deleted
	v.Unjudged, v.Ignored = evidence.Unjudged, evidence.Ignored
	for _, change := range evidence.Changes {
		v.Changed = append(v.Changed, change.Path)
	}
	change, err := s.tree.Compare(ctx, v.Tree)
	if err != nil {
		return nil, err
	}
	defer change.Close()
	edits, err := s.findTestEdits(ctx, change)
	if err != nil {
		return nil, err
	}
	protected := protectedIn(s.lane, change.BaseLinks)
	v.Reasons = s.lane.Judge(v.Changed, protected)
	v.EmptySubmodules = change.Submodules
	v.Tests = lane.TestEdits{Paths: edits.Paths, Digest: edits.Digest}
	if len(v.Checks) == 0 || !s.lane.AgentResult.Finished() {
		return protected, nil
	}

	if err := s.enter("checks"); err != nil {
		return nil, err
	}
	run, err := s.runChecks(ctx, v.Tree, "")
	if err != nil {
		return nil, err
	}
	if run.failedACheck() {
		s.warnOfEmptyDatabase()
		if err := s.compareWithBase(ctx, run, len(v.Changed) == 0); err != nil {
			return nil, err
		}
	}
	v.Checks = run.Checks
	v.Reasons = append(v.Reasons, run.Reasons...)
	if len(v.Reasons) == 0 {
		err = s.tryBaseTests(ctx, change, edits, &v.Tests)
	}
	return protected, err
}

// protectedIn returns what l owns only by naming it, given the links of its base.
func protectedIn(l *lane.Lane, links map[string]string) lane.Protected {
	if l.Pin != nil {
		return l.Pin.RunConfig.Protected
	}
	return lane.DefaultProtected.Through(links)
}
