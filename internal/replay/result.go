package replay

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/nonnil"
)

// Result is the report on a replay, as `laneward replay --json` prints it. Its lists are
// never null. Its text comes from the bundle or the lane, and may hold control characters.
type Result struct {
	// ID is the lane's id in the bundle.
	ID string `json:"lane_id"`
	// KeptAs is the id of the lane that --keep has left, or "".
	KeptAs string `json:"kept_as"`
	// Same says that every one of Results is the same.
	Same  bool   `json:"same_verdict"`
	Rerun bool   `json:"rerun"`
	Base  string `json:"base_commit"`

	Recorded   Outcome      `json:"recorded"`
	Reproduced Outcome      `json:"reproduced"`
	Results    []Comparison `json:"results"`
	// Trusted names what the replay took from the record, and could not see for itself.
	Trusted []string `json:"taken_from_record"`
	// Differing lists the paths where the change is not the recorded one.
	Differing []string `json:"differing_paths"`
	Allowed   []string `json:"allowed_domains"`
	Drift     []Drift  `json:"drift"`
	// Log is the end of what was printed in the lane.
	Log string `json:"-"`
}

// maxLogBytes is the most of the lane's output that a Result holds.
const maxLogBytes = 256 << 10

// result compares the verdict that the lane has been given here with the recorded one.
func (rp *replayer) result(ctx context.Context) (*Result, error) {
	record, l, rerun := rp.record, rp.locked.Lane, rp.options.Rerun
	trusted, err := rp.trustedFacts(ctx)
	if err != nil {
		return nil, err
	}
	differing, err := rp.differingPaths(ctx)
	if err != nil {
		return nil, err
	}
	hosts, err := contactedHosts(l, 0)
	if err != nil {
		return nil, err
	}
	logEnd := l.Verdict.Marks.Output
	log, err := logs.Read(logs.Of(l).Output(), max(0, logEnd-maxLogBytes), logEnd)
	if err != nil {
		return nil, err
	}

	recorded := outcomeOf(record.Status, record.AgentResult, &record.Verdict)
	reproduced := outcomeOf(l.Status, l.AgentResult, l.Verdict)
	recorded.Usage, recorded.Budget = report.UsageOf(record.Usage), report.DescribeBudget(record.Budget)
	reproduced.Usage, reproduced.Budget = report.UsageOf(l.Usage), report.BudgetOf(l)
	comparisons := compareOutcomes(recorded, reproduced, record, rerun)
	result := &Result{
		ID: record.ID, Rerun: rerun, Base: record.Base,
		Recorded: recorded, Reproduced: reproduced, Results: comparisons,
		Same:    !slices.ContainsFunc(comparisons, func(c Comparison) bool { return !c.Same }),
		Trusted: trusted, Differing: nonnil.List(differing), Allowed: nonnil.List(l.Verdict.RunConfig.Allowed),
		Drift: findDrift(record, l.Verdict.RunConfig, hosts, rerun), Log: string(log),
	}
	if rp.options.Keep {
		result.KeptAs = l.ID
	}
	return result, nil
}

// differingPaths lists where the tree that was judged here differs from the recorded one.
func (rp *replayer) differingPaths(ctx context.Context) ([]string, error) {
	judged := rp.locked.Lane.Verdict.Tree
	if judged == "" {
		return nil, nil // the change was too large to judge
	}
	return rp.locked.Tree.ChangedPaths(ctx, rp.record.Verdict.Tree, judged)
}
