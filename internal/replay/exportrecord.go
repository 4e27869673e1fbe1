package replay

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/judge"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/util/fault"
)

// newRecord describes the lane for its bundle. Text that a replay acts on, such as the
// brief, cannot be altered, so a secret in it stops the export. All other text is redacted.
func (e *exporter) newRecord(ctx context.Context) (*bundle.Record, error) {
	l, spec := e.lane, e.lane.Spec
	agentResult, err := e.agentResult(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.redactor.refuseSecrets("the brief", spec.Brief); err != nil {
		return nil, err
	}
	if err := e.redactor.refuseSecrets("the agent's command", spec.Command...); err != nil {
		return nil, err
	}
	envFiles, err := e.envFiles()
	if err != nil {
		return nil, err
	}
	refs, err := e.tree.RefNames(ctx)
	if err != nil {
		return nil, err
	}
	origin, err := e.origin(ctx)
	if err != nil {
		return nil, err
	}
	return &bundle.Record{
		ID: l.ID, Base: l.Base, Origin: origin, Dirty: l.Dirty, Refs: bundle.RefNames(refs), Masked: envFiles,
		Brief: spec.Brief, Command: spec.Command, Agent: spec.Agent, Model: spec.Model,
		Owned: spec.Owned, ReadOnly: spec.ReadOnly, Accept: spec.Accept,
		Attempts: l.Failures, Decisions: e.decisions(), Revisions: e.revisions(), Usage: e.usage(), Budget: l.Budget,
		RunConfig: *l.Verdict.RunConfig, Status: l.Status, AgentResult: agentResult, Verdict: e.verdict(),
	}, nil
}

// origin returns the newest commit beneath the lane's base that the person made, which other clones can have.
func (e *exporter) origin(ctx context.Context) (string, error) {
	if !e.lane.Dirty {
		return e.lane.AskedBase(), nil
	}
	return e.tree.Repo.Parent(ctx, e.lane.AskedBase())
}

// agentResult returns what a replay has to be told, because it cannot find it out from the judged tree.
func (e *exporter) agentResult(ctx context.Context) (lane.AgentResult, error) {
	result := e.lane.AgentResult
	// An exec may have added reasons since the verdict. They are no part of it.
	reasons := slices.DeleteFunc(slices.Clone(result.Reasons), func(r lane.Reason) bool { return !slices.Contains(e.lane.Verdict.Reasons, r) })
	unowned, err := e.unownedOutsideTree(ctx)
	if err != nil {
		return lane.AgentResult{}, err
	}
	outsideCone := slices.DeleteFunc(slices.Clone(e.lane.Verdict.Reasons), func(r lane.Reason) bool { return !r.OutsideCone })
	result.Reasons = e.redactReasons(slices.Concat(reasons, unowned, outsideCone))
	result.Question = e.redactor.redact(result.Question)
	result.Summary = ""   // the log has it, redacted
	result.Refusals = nil // the guard log has them all, and Reasons has those that fail the lane
	return result, nil
}

// unownedOutsideTree returns the reasons for changed paths that the lane does not
// own, and that are missing from the judged tree because git refuses to record them.
func (e *exporter) unownedOutsideTree(ctx context.Context) ([]lane.Reason, error) {
	l, v := e.lane, e.lane.Verdict
	recorded, err := e.tree.ChangedPaths(ctx, l.Base, v.Tree)
	if err != nil {
		return nil, err
	}
	inTree := map[string]bool{}
	for _, name := range recorded {
		// The conversion replaces bytes that are not UTF-8, as storing v.Changed as JSON has done.
		inTree[string([]rune(name))] = true
	}
	outside := slices.DeleteFunc(slices.Clone(v.Changed), func(name string) bool { return inTree[name] })
	submodules := slices.Concat(e.tree.Submodules().Paths(), v.EmptySubmodules)
	slices.Sort(submodules)
	return judge.RulesOf(l.ID, l.Spec).Ownership(outside, v.RunConfig.Protected, submodules), nil
}

// verdict returns the lane's verdict, redacted, and without what means something only on this host.
func (e *exporter) verdict() lane.Verdict {
	v := *e.lane.Verdict
	v.RunConfig = nil // the record has a field of its own for that
	v.Marks, v.Fingerprint = lane.Marks{}, ""
	v.Reasons = e.redactReasons(v.Reasons)
	v.Tests.Reasons = e.redactReasons(v.Tests.Reasons)
	v.Blocked = nil
	// Only hosts are named, since a lane can put anything into the path of a request.
	for _, blocked := range e.lane.Verdict.Blocked {
		host := e.redactor.redact(blocked.Host)
		if i := slices.IndexFunc(v.Blocked, func(b lane.Blocked) bool { return b.Host == host }); i >= 0 {
			v.Blocked[i].Count += blocked.Count
		} else {
			v.Blocked = append(v.Blocked, lane.Blocked{Host: host, Count: blocked.Count})
		}
	}
	return v
}

// decisions returns the person's answers, redacted, and without the name of who gave them.
func (e *exporter) decisions() (decisions []lane.Decision) {
	for _, d := range e.lane.Decisions {
		decisions = append(decisions, lane.Decision{
			Question: e.redactor.redact(d.Question), Answer: e.redactor.redact(d.Answer),
			Approved: d.Approved, At: d.At, TestEdits: d.TestEdits, Budget: d.Budget,
		})
	}
	return decisions
}

// revisions returns the text of each correction that the agent has read, redacted.
func (e *exporter) revisions() (texts []string) {
	for _, r := range e.lane.Revisions[:min(e.lane.RevisionsRead, len(e.lane.Revisions))] {
		texts = append(texts, e.redactor.redact(r.Text))
	}
	return texts
}

// usage returns the lane's usage with the names of its models redacted, since the lane chose those.
func (e *exporter) usage() (usage lane.Usage) {
	for _, attempt := range e.lane.Usage {
		models := map[string]lane.Tokens{}
		for model, tokens := range attempt.Models {
			name := fmt.Sprintf("%.*s", bundle.MaxModelName, e.redactor.redact(model))
			models[name] = models[name].Plus(tokens)
		}
		usage = append(usage, lane.AttemptUsage{Attempt: attempt.Attempt, Models: models, CostUSD: attempt.CostUSD})
	}
	return usage
}

// envFiles returns the lane's masked .env files by path, without any secret that the lane was allowed to see.
func (e *exporter) envFiles() (map[string]string, error) {
	given, err := e.tree.Given()
	if err != nil {
		return nil, err
	}
	files := map[string]string{}
	for name, file := range given {
		if !file.Copied {
			files[name] = e.redactor.redactSecrets(string(file.Data))
		}
	}
	return files, nil
}

// redactReasons returns a copy of reasons with no secret, host path or person's name in it.
func (e *exporter) redactReasons(reasons []lane.Reason) (redacted []lane.Reason) {
	for _, r := range reasons {
		for _, d := range e.lane.Decisions {
			if !d.Approved && r == d.Rejection() {
				d.By = ""
				r = d.Rejection()
			}
		}
		r.Output = e.redactor.redact(r.Output)
		r.Path = e.redactor.redact(r.Path)
		// The command of an install step or of setup stays as it is, because a replay looks it up in the recorded settings.
		// addRecord stops the export if it holds a secret.
		if r.Kind != lane.KindSetup {
			r.Detail = e.redactor.redact(r.Detail)
			r.Step = e.redactor.redact(r.Step)
		}
		redacted = append(redacted, r)
	}
	return redacted
}

// addRecord writes the finished record. It refuses one that a replay would refuse, or that still holds a secret.
func (e *exporter) addRecord() error {
	if err := e.record.Check(); err != nil {
		return fault.Input("lane %s cannot be bundled: %w", e.lane.ID, err)
	}
	if err := e.parts.PutJSON(bundle.RecordPart, e.record); err != nil {
		return err
	}
	text, err := os.ReadFile(e.parts.Path(bundle.RecordPart))
	if err != nil {
		return err
	}
	return e.redactor.refuseSecrets("the lane's install steps, setup, checks or other settings", string(text))
}
