// Package report has the read-only views of lanes, and their JSON. The CLI, the
// hub and the channels all show these. Start with Reader.Show or Reader.List.
//
// The JSON names are a promise to scripts, and lists are never null.
package report

import (
	"cmp"
	"context"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/services"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/progress"
)

// Reader reports on one person's lanes. It changes nothing but by the recovery that is due.
type Reader struct {
	Dirs       home.Dirs
	Store      *store.Store
	Allowlists *allowlist.Lists
	Services   *services.Host
	Recovery   *recovery.Recoverer
	Progress   progress.Reporter

	expansion expansionCache
}

// Of reports on a lane at the end of an operation, also one that was interrupted.
// It does not read the worktree, so Stale is not set, and HeldBy only by a wait for the API.
func (r *Reader) Of(l *lane.Lane) *Lane {
	ctx, cancel := context.WithTimeout(context.Background(), standingTimeout)
	defer cancel()
	report := r.ofRecord(l)
	r.setStanding(ctx, report, l, r.standingOf(ctx, l))
	return report
}

// ofRecord reports on a lane as its record has it.
func (r *Reader) ofRecord(l *lane.Lane) *Lane {
	v := cmp.Or(l.Verdict, new(lane.Verdict))
	servers := r.Services.Statuses(l)
	return &Lane{
		ID: l.ID, Status: l.Status, Stopped: l.Paused, Dismissed: l.Dismissed, Dirty: l.Dirty, Created: l.Created,
		Branch: l.Branch(), Base: l.Base, Checkout: l.Checkout, Worktree: files.Worktree(r.Dirs, l).Path(), LogDir: l.LogDir,

		Command: nonnil.List(l.Spec.Command), Agent: l.Spec.Agent, After: nonnil.List(l.Spec.After),
		Owned: nonnil.List(l.Spec.Owned), ReadOnly: l.Spec.ReadOnly, Accepted: nonnil.List(l.Accepted()),

		Trouble: l.Trouble, Revisable: l.CheckRevisable() == nil, Summary: lane.CleanSummary(l.AgentResult.Summary),
		Attempts: l.Attempts, ExitCode: l.AgentResult.ExitCode, Refusals: nonnil.List(l.AgentResult.Refusals),
		Question: l.Question(), ApprovalID: l.ApprovalID(), Decisions: nonnil.List(l.Decisions), Revisions: nonnil.List(l.Revisions),
		Timeline: nonnil.List(l.Timeline), Published: nonnil.List(l.Published), Database: database(l, servers), Services: otherServices(servers),
		Unenforced: nonnil.List(l.Unenforced), ChangedSettings: nonnil.List(l.ChangedSettings),

		Usage: UsageOf(l.Usage), Budget: BudgetOf(l), AsksForBudget: l.AsksForBudget(),
		Waiting: waitingOf(l), HeldBy: waitSentence(l), Retrying: whyRetrying(l), Resumed: l.AgentResult.Resumed,

		Remote: l.Spec.IsRemote(), Job: r.jobOf(l),

		Tree: v.Tree, DurationMS: v.Took.Milliseconds(), Changed: nonnil.List(v.Changed), Files: v.FileCount(), Added: v.Added, Deleted: v.Deleted,
		Unjudged: nonnil.List(v.Unjudged), Ignored: nonnil.List(v.Ignored), EmptySubmodules: nonnil.List(v.EmptySubmodules),
		Reasons: nonnil.List(l.Reasons()), Checks: nonnil.List(v.Checks), NothingChecked: l.Verdict.NothingChecked(),
		ChangedTests: nonnil.List(v.Tests.Paths), BaseTests: v.Tests.Result(), BaseTestReasons: nonnil.List(v.Tests.Reasons),
		Blocked: nonnil.List(v.Blocked), BlockedHosts: v.BlockedHosts(),
	}
}

// Show reports on one lane in full.
func (r *Reader) Show(ctx context.Context, id string) (*Lane, error) {
	shown, err := r.ShowWithBrief(ctx, id)
	if err != nil {
		return nil, err
	}
	return shown.Lane, nil
}

// ShowWithBrief is Show, with the lane's brief.
func (r *Reader) ShowWithBrief(ctx context.Context, id string) (*WithBrief, error) {
	l, err := r.Recovery.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	heldBy, err := r.heldBy(ctx)
	if err != nil {
		return nil, err
	}
	report := r.ofRecord(l)
	report.Stale = files.LooksStale(ctx, r.Dirs, l)
	r.setStanding(ctx, report, l, r.standingOf(ctx, l))
	report.HeldBy = cmp.Or(r.missingSettings(ctx, l), heldBy(l))
	return &WithBrief{Lane: report, Brief: l.Spec.Brief, Begun: l.Begun}, ctx.Err()
}

// missingSettings says why a pending lane would be refused for checks or a cluster that the settings no longer have, or returns "".
func (r *Reader) missingSettings(ctx context.Context, l *lane.Lane) string {
	if l.Status != lane.Pending || l.Trouble != "" {
		return ""
	}
	settings, err := config.LoadFor(r.Dirs, l.Subject())
	if err != nil {
		return "" // broken settings are reported when the lane starts, and must not hide it here
	}
	if err := plan.CheckDeclared(ctx, r.Dirs, l, settings, "retry"); err != nil {
		return fault.Line(err, ": ")
	}
	if err := settings.Kubernetes.Check(); err != nil && l.Spec.IsRemote() {
		return fault.Line(err, ": ")
	}
	return ""
}
