package runner

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree"
)

// Report is a lane as scripts see it. Its lists are never null.
type Report struct {
	ID         string      `json:"lane_id"`
	Status     lane.Status `json:"status"`
	Branch     string      `json:"branch"`
	Base       string      `json:"base_commit"`
	Checkout   string      `json:"repo"`
	Worktree   string      `json:"worktree_path"`
	LogDir     string      `json:"log_dir"`
	Created    time.Time   `json:"created_at"`
	Command    []string    `json:"command"`
	Agent      string      `json:"agent"`
	Owned      []string    `json:"owned_paths"`
	ReadOnly   bool        `json:"read_only"`
	Attempts   int         `json:"attempt_count"`
	ExitCode   *int        `json:"exit_code"`
	Question   string      `json:"question"`
	ApprovalID string      `json:"approval_id"`
	After      []string    `json:"after"`
	// HeldBy says why a pending lane has not started. Only show and ls give it.
	HeldBy       string   `json:"held_by"`
	Stopped      bool     `json:"stopped"`
	Unenforced   []string `json:"limits_not_enforced"`
	Tree         string   `json:"judged_tree"`
	Stale        bool     `json:"stale"`
	DurationMS   int64    `json:"duration_ms"`
	Changed      []string `json:"changed_paths"`
	Unjudged     []string `json:"unjudged_paths"`
	Added        int      `json:"lines_added"`
	Deleted      int      `json:"lines_deleted"`
	BlockedHosts []string `json:"blocked_hosts"`

	// NothingChecked says that the verdict was reached with no check declared.
	NothingChecked bool     `json:"nothing_checked"`
	Ignored        []string `json:"ignored_paths"`
	ChangedTests   []string `json:"changed_tests"`
	// EmptySubmodules had no files in the lane, nor in its checks.
	EmptySubmodules []string `json:"empty_submodules"`
	// BaseTests is how the checks did with the base's versions of ChangedTests, or "" if they did not run so.
	BaseTests lane.CheckStatus `json:"base_tests"`
	// BaseTestReasons say why they failed.
	BaseTestReasons []lane.Reason `json:"base_test_reasons"`
	// ChangedSettings names the checks and setup commands that have been edited since the lane was added.
	ChangedSettings []string `json:"changed_settings"`
	// Accepted has the values of --accept that bear on the verdict.
	Accepted []string `json:"accepted"`

	// Database is null until it has first started.
	Database *DatabaseReport `json:"database"`

	Reasons   []lane.Reason    `json:"reasons"`
	Checks    []lane.Check     `json:"checks"`
	Refusals  []lane.Refusal   `json:"git_refusals"`
	Blocked   []lane.Blocked   `json:"blocked"`
	Decisions []lane.Decision  `json:"decisions"`
	Timeline  []lane.Phase     `json:"timeline"`
	Published []lane.Published `json:"published"`
}

func (r *Runner) report(l *lane.Lane) *Report {
	v := cmp.Or(l.Verdict, new(lane.Verdict))
	report := &Report{
		ID: l.ID, Status: l.Status, Branch: l.Branch(), Base: l.Base, Checkout: l.Checkout,
		Worktree: r.worktree(l).Path(), LogDir: l.LogDir, Created: l.Created,
		Command: list(l.Spec.Command), Owned: list(l.Spec.Owned), ReadOnly: l.Spec.ReadOnly,
		Attempts: l.Attempts, ExitCode: l.AgentResult.ExitCode, Question: l.Question(),
		Unenforced: list(l.Unenforced), Refusals: list(l.AgentResult.Refusals),
		Tree: v.Tree, DurationMS: v.Took.Milliseconds(), Changed: list(v.Changed), Unjudged: list(v.Unjudged),
		Added: v.Added, Deleted: v.Deleted, Reasons: list(l.Reasons()), Checks: list(v.Checks),
		Blocked: list(v.Blocked), BlockedHosts: []string{}, Agent: l.Spec.Agent, Published: list(l.Published),
		Database: r.databaseReport(l), ApprovalID: l.ApprovalID(), After: list(l.Spec.After), Stopped: l.Paused,
		Decisions: list(l.Decisions), Timeline: list(l.Timeline),
		NothingChecked: l.Verdict.NothingChecked(), Ignored: list(v.Ignored), Accepted: list(l.Accepted()),
		ChangedTests: list(v.Tests.Paths), BaseTests: v.Tests.Result(), BaseTestReasons: list(v.Tests.Reasons),
		EmptySubmodules: list(v.EmptySubmodules), ChangedSettings: list(l.ChangedSettings),
	}
	for _, b := range v.Blocked {
		report.BlockedHosts = append(report.BlockedHosts, b.Host)
	}
	return report
}

func list[T any](items []T) []T { return append([]T{}, items...) }

// Show reports on one lane.
func (r *Runner) Show(ctx context.Context, id string) (*Report, error) {
	l, err := r.get(ctx, id)
	if err != nil {
		return nil, err
	}
	holdup, err := r.holdups(ctx)
	if err != nil {
		return nil, err
	}
	report := r.report(l)
	report.Stale, report.HeldBy = r.looksStale(ctx, l), holdup(l)
	if l.Status == lane.Pending && l.Trouble == "" {
		// Broken settings are reported when the lane starts, and must not hide it here.
		if settings, err := r.load(l); err == nil {
			if err := r.checkDeclared(ctx, l, settings, "retry"); err != nil {
				report.HeldBy = withHint(err)
			}
		}
	}
	return report, ctx.Err()
}

// get returns a lane to look at, after any recovery that is due.
func (r *Runner) get(ctx context.Context, id string) (*lane.Lane, error) {
	l, err := r.store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if l, err = r.refresh(ctx, l); l == nil && err == nil {
		return r.store.Get(ctx, id)
	}
	return l, err
}

// looksStale is stale for a caller that does not need the judged tree's objects, and is quicker if nothing has changed.
func (r *Runner) looksStale(ctx context.Context, l *lane.Lane) bool {
	return l.Verdict != nil && !r.worktree(l).Unchanged(ctx, l.Verdict.Fingerprint) && r.stale(ctx, l)
}

// stale reports whether the worktree cannot be shown to be what was judged.
func (r *Runner) stale(ctx context.Context, l *lane.Lane) bool {
	if l.Verdict == nil {
		return false
	}
	evidence, err := r.worktree(l).Evidence(ctx)
	if errors.Is(err, worktree.ErrTooLarge) {
		return l.Verdict.Tree != ""
	}
	return err != nil || evidence.Tree != l.Verdict.Tree
}
