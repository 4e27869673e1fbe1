package replay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/plain"
)

// Result is a replay as scripts see it. Its lists are never null, and its
// text is the bundle's or the lane's, as it was written.
type Result struct {
	// ID is the recorded one. KeptAs is the lane that was left, if any.
	ID     string `json:"lane_id"`
	KeptAs string `json:"kept_as"`
	Same   bool   `json:"same_verdict"`
	Rerun  bool   `json:"rerun"`
	Base   string `json:"base_commit"`

	Recorded   Outcome      `json:"recorded"`
	Reproduced Outcome      `json:"reproduced"`
	Results    []Comparison `json:"results"`
	// Trusted names what was taken from the record, and not seen again.
	Trusted []string `json:"taken_from_record"`
	// Differing lists the paths where the change is not the recorded one.
	Differing []string `json:"differing_paths"`
	Allowed   []string `json:"allowed_domains"`
	Drift     []Drift  `json:"drift"`
	// Log is the end of what was printed in the lane.
	Log string `json:"-"`
}

// Drift is something that is not here as it was where the lane was judged.
type Drift struct {
	What   string `json:"what"`
	Detail string `json:"detail"`
}

const replayLogTail = 256 << 10

func (x *replay) compare(ctx context.Context) (_ *Result, err error) {
	rec, l := x.record, x.locked.Lane
	r := &Result{
		ID: rec.ID, Rerun: x.options.Rerun, Base: rec.Base, Allowed: nonnil.List(l.Verdict.RunConfig.Allowed), Differing: []string{},
		Recorded: outcome(rec.Status, rec.AgentResult, &rec.Verdict), Reproduced: outcome(l.Status, l.AgentResult, l.Verdict),
	}
	if x.options.Keep {
		r.KeptAs = l.ID
	}
	r.Results = compareOutcomes(r.Recorded, r.Reproduced, rec, x.options.Rerun)
	r.Same = !slices.ContainsFunc(r.Results, func(c Comparison) bool { return !c.Same })
	if r.Trusted, err = x.trusted(ctx); err != nil {
		return nil, err
	}
	if l.Verdict.Tree != "" {
		differing, err := x.locked.Tree.ChangedPaths(ctx, rec.Verdict.Tree, l.Verdict.Tree)
		if r.Differing = nonnil.List(differing); err != nil {
			return nil, err
		}
	}
	hosts, err := contacted(l, 0, func(host string) string { return host })
	if err != nil {
		return nil, err
	}
	r.Drift = drift(rec, l.Verdict.RunConfig, hosts, x.options.Rerun)
	end := l.Verdict.Marks.Output
	log, err := logs.Read(logs.Of(l).Output(), max(0, end-replayLogTail), end)
	r.Log = string(log)
	return r, err
}

// trusted says what the replay could not see for itself.
func (x *replay) trusted(ctx context.Context) ([]string, error) {
	rec, facts := x.record, []string{}
	if !x.options.Rerun {
		facts = trustedOfAgent(rec.AgentResult)
	}
	facts = append(facts, trustedRules(x.locked.Lane)...)
	if len(rec.Masked) > 0 {
		facts = append(facts, "the content of "+plain.Some(slices.Sorted(maps.Keys(rec.Masked))))
	}
	earlier, err := x.locked.Tree.ChangedPaths(ctx, rec.Origin, rec.Base)
	if len(earlier) > 0 {
		facts = append(facts, fmt.Sprintf("what earlier lanes made of commit %.12s, in %s", rec.Origin, plain.Some(earlier)))
	}
	return facts, err
}

// trustedRules says where the record has spared a replayed lane one of the default rules.
func trustedRules(l *lane.Lane) (facts []string) {
	v := l.Verdict
	if checked := !v.NothingChecked(); checked && len(v.Changed) > 0 {
		if !v.RunConfig.DefaultTests {
			facts = append(facts, "which files are tests: "+cmp.Or(plain.Some(v.RunConfig.TestPaths), "none"))
		}
		if len(v.Tests.Paths) > 0 && l.Status == lane.Completed && v.Tests.Result() != lane.CheckPassed {
			facts = append(facts, "that a person accepted its edits to "+plain.Some(v.Tests.Paths))
		}
	}
	unnamed := slices.DeleteFunc(slices.Clone(v.Changed), func(file string) bool {
		return !v.RunConfig.Protected.Owns(l.Spec.Owned, file) || lane.DefaultProtected.Owns(l.Spec.Owned, file)
	})
	if len(unnamed) > 0 {
		facts = append(facts, "that it needed no entry that names "+plain.Some(unnamed))
	}
	return facts
}

func trustedOfAgent(c lane.AgentResult) []string {
	facts := []string{"that the agent did not run to its end"}
	if c.ExitCode != nil {
		facts[0] = fmt.Sprintf("the agent's exit code (%d)", *c.ExitCode)
	}
	if c.Question != "" {
		facts = append(facts, "its question")
	}
	if c.GitAccepted {
		facts = append(facts, "that a person accepted its refused git calls")
	} else if len(c.GitReasons()) == 0 {
		facts = append(facts, "that it kept to the git rules")
	}
	var reasons []string
	for _, r := range c.Reasons {
		told := r.Kind == lane.KindAgent && (c.ExitCode == nil || *c.ExitCode != 0 && *c.ExitCode != lane.ExitApproval)
		if !told && r.Kind != lane.KindSetup {
			reasons = append(reasons, r.Detail)
		}
	}
	if len(reasons) > 0 {
		facts = append(facts, plain.Some(reasons))
	}
	return facts
}

// drift compares the terms, and the hosts that were asked for.
func drift(rec *bundle.Record, is *lane.RunConfig, hosts []string, rerun bool) []Drift {
	was, all := &rec.RunConfig, []Drift{}
	differs := func(what, was, is string) {
		if was != is {
			all = append(all, Drift{what, fmt.Sprintf("was %.100s, here %s", cmp.Or(was, "unknown"), cmp.Or(is, "unknown"))})
		}
	}
	lacks := func(what, format string, these, in []string) {
		in = slices.Sorted(slices.Values(in))
		if only := slices.DeleteFunc(slices.Clone(these), func(s string) bool { _, found := slices.BinarySearch(in, s); return found }); len(only) > 0 {
			all = append(all, Drift{what, fmt.Sprintf(format, plain.Some(only))})
		}
	}
	differs("image", fmt.Sprintf("%.12s", was.Image.ID), fmt.Sprintf("%.12s", is.Image.ID))
	if was.Database != nil && is.Database != nil && was.Database.Image.ID != "" && is.Database.Image.ID != "" {
		differs("database image", was.Database.Image.ID[:12], is.Database.Image.ID[:12])
	}
	differs("podman", was.Podman, is.Podman)
	differs("laneward", was.Laneward, is.Laneward)
	differs("limits", was.Limits.String(), is.Limits.String())
	lacks("allowlist", "not allowed here: %s", was.Hosts, is.Hosts)
	lacks("allowlist", "allowed only here: %s", is.Hosts, was.Hosts)
	if lacks("hosts", "contacted only here: %s", hosts, rec.Contacted); rerun {
		lacks("hosts", "not contacted here: %s", rec.Contacted, hosts)
	} else {
		lacks("hosts", "not contacted here: %s", rec.ContactedWhileJudging, hosts)
	}
	lacks("mounts", "the lane had %s; only --toolchains or --mount gives one", was.HostInputs.Mounts, is.HostInputs.Mounts)
	lacks("secrets", "the lane had %s; only --secret gives one", was.HostInputs.Secrets, is.HostInputs.Secrets)
	lacks("variables", "the lane had %s; only --env gives one", was.HostInputs.Env, is.HostInputs.Env)
	lacks("mapped hosts", "the lane had %s; only --map-host gives one", was.HostInputs.MapHosts, is.HostInputs.MapHosts)
	return all
}
