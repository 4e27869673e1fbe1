package remote

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/remote/wire"
	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree"
)

// takeVerdict adds to the lane's history a verdict after which the pod went on.
func (c *collector) takeVerdict(ctx context.Context, judged wire.Judged) error {
	r := c.run
	if err := r.lane.CheckAttempt(judged.Attempt); err != nil {
		return err
	}
	v, err := c.reviewEarlier(ctx, judged)
	if err != nil {
		return err
	}
	r.lane.TakeResult(judged.Attempt, judged.Result)
	if err := r.lane.TakeVerdict(v); err != nil {
		return err
	}
	return r.locked.Save()
}

// reviewEarlier judges a tree that the worktree need not hold.
func (c *collector) reviewEarlier(ctx context.Context, judged wire.Judged) (*lane.Verdict, error) {
	tree := judged.Verdict.Tree
	if tree == "" {
		return c.review(ctx, judged, "", nil)
	}
	err := c.fetch(ctx, wantedTree{id: tree})
	if refused, isRefused := errors.AsType[refusedTree](err); isRefused {
		return c.reviewWithoutTree(ctx, judged, refused.why)
	} else if err != nil {
		return nil, err
	}
	changed, err := c.run.locked.Tree.ChangedPaths(ctx, c.run.lane.Base, tree)
	if err != nil {
		return nil, err
	}
	return c.review(ctx, judged, tree, changed)
}

// reviewWithoutTree fails a change that has not come home.
func (c *collector) reviewWithoutTree(ctx context.Context, judged wire.Judged, why string) (*lane.Verdict, error) {
	judged.Verdict.Reasons = append(slices.Clip(judged.Verdict.Reasons), lane.Reason{Kind: lane.KindOwnership, Detail: why})
	return c.review(ctx, judged, "", nil)
}

// reviewLast judges the worktree at home, which has just been brought to the pod's last tree.
func (c *collector) reviewLast(ctx context.Context, claimed *lane.Verdict, evidence *worktree.Evidence) (*lane.Verdict, error) {
	l := c.run.lane
	changed := evidence.Paths()
	if evidence.Tree != l.Job.Tree && len(l.AgentResult.GitReasons()) == 0 {
		if err := c.recordLeftOut(ctx, changed); err != nil {
			return nil, err
		}
	}
	v, err := c.review(ctx, wire.Judged{Attempt: l.Begun, Result: l.AgentResult, Verdict: *claimed}, evidence.Tree, changed)
	if err != nil {
		return nil, err
	}
	v.Fingerprint = evidence.Fingerprint
	v.Renamed, v.Added, v.Deleted = evidence.Renamed, evidence.Added, evidence.Deleted
	return v, nil
}

// recordLeftOut fails the attempt if the pod's tree changes paths that the worktree does not. The two may
// also differ in a file that git converts each time it is read, such as one with odd line endings. That is no fault.
func (c *collector) recordLeftOut(ctx context.Context, changed []string) error {
	l := c.run.lane
	sent, err := c.run.locked.Tree.ChangedPaths(ctx, l.Base, l.Job.Tree)
	if err != nil {
		return err
	}
	isHere := lists.Set(changed)
	if leftOut := slices.DeleteFunc(sent, func(path string) bool { return isHere[path] }); len(leftOut) > 0 {
		l.RecordHazard("", "its pod sent files that a worktree must not hold, so they were left out: "+plain.Some(leftOut))
	}
	return nil
}

// review judges tree again, by the rules that the lane was sent with. It is "" if the change is not here to judge.
func (c *collector) review(ctx context.Context, judged wire.Judged, tree string, changed []string) (*lane.Verdict, error) {
	l, claimed := c.run.lane, &judged.Verdict
	sent := l.Job.Sent
	rules := judge.RulesOf(l.ID, l.Spec)
	rules.Agent, rules.Conflict = judged.Result, l.ConflictToJudge()
	rules.Checks, rules.TestPaths = l.Declared.Checks, l.Declared.TestPaths
	v, protected, err := (&judge.Judge{Rules: rules, Git: c.run.locked.Tree}).Review(ctx, claimed, tree, changed)
	if err != nil {
		return nil, err
	}

	v.RunConfig = c.runConfig(ctx, claimed.RunConfig)
	v.RunConfig.Protected = protected
	v.Marks = lane.Marks{
		Output:  sent.LogSizes[strconv.Itoa(judged.Attempt)] + max(claimed.Marks.Output, 0),
		Guard:   sent.LogSizes[lane.GuardLog] + max(claimed.Marks.Guard, 0),
		Net:     sent.LogSizes[lane.NetLog] + max(claimed.Marks.Net, 0),
		Judging: sent.LogSizes[lane.NetLog] + max(claimed.Marks.Judging, 0),
	}
	if l.Job.Verdicts == 0 {
		v.Took += sent.Delay
	}
	return v, nil
}

// runConfig returns what the lane was sent under, with the allowlist that it has by now. Of the
// pod's own record it takes only what home cannot know: its Podman, and whether it used the database.
func (c *collector) runConfig(ctx context.Context, claimed *lane.RunConfig) *lane.RunConfig {
	e, l := c.run.executor, c.run.lane
	config := *l.Job.Sent.RunConfig
	config.Laneward = e.Version
	known, _ := allowlist.NotedInForce(l.Dir) // without it, the presets are expanded again
	if now, err := e.Allowlists.Snapshot(ctx, l.Subject(), known.Registries); err == nil {
		config.Allowed, config.Hosts = now.List.Entries, now.Resolved.Policy.Allowed
	}
	if claimed == nil {
		return &config
	}
	config.Podman = claimed.Podman
	if config.Database != nil && claimed.Database != nil && claimed.Database.Image.ID != "" {
		config.Database = new(*config.Database)
		_, config.Database.Image.ID = e.Containers.Runtime.Describe(ctx, config.Database.Image.Name)
	}
	return &config
}
