package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/plain"
)

// Outcome is one verdict, with the names that a report.Lane has.
type Outcome struct {
	Status       lane.Status   `json:"status"`
	ExitCode     *int          `json:"exit_code"`
	Tree         string        `json:"judged_tree"`
	DurationMS   int64         `json:"duration_ms"`
	Changed      []string      `json:"changed_paths"`
	Reasons      []lane.Reason `json:"reasons"`
	Checks       []lane.Check  `json:"checks"`
	BlockedHosts []string      `json:"blocked_hosts"`

	NothingChecked  bool             `json:"nothing_checked"`
	ChangedTests    []string         `json:"changed_tests"`
	BaseTests       lane.CheckStatus `json:"base_tests"`
	BaseTestReasons []lane.Reason    `json:"base_test_reasons"`
}

// Comparison is one part of both verdicts. They are the same if every part is.
type Comparison struct {
	// Name is verdict, agent, ownership, setup, "base's tests", or "check" and a check's name.
	Name       string `json:"name"`
	Recorded   string `json:"recorded"`
	Reproduced string `json:"reproduced"`
	Same       bool   `json:"same"`
	// Command is what this part ran or, for ownership, went by; Detail, why this part failed here.
	Command    string `json:"command,omitempty"`
	Detail     string `json:"detail,omitempty"`
	DurationMS int64  `json:"duration_ms"`
}

func outcome(status lane.Status, agent lane.AgentResult, v *lane.Verdict) Outcome {
	return Outcome{
		Status: status, ExitCode: agent.ExitCode, Tree: v.Tree, DurationMS: v.Took.Milliseconds(),
		Changed: nonnil.List(v.Changed), Reasons: nonnil.List(v.Reasons), Checks: nonnil.List(v.Checks), BlockedHosts: v.BlockedHosts(),
		NothingChecked: v.NothingChecked(), ChangedTests: nonnil.List(v.Tests.Paths), BaseTests: v.Tests.Result(), BaseTestReasons: nonnil.List(v.Tests.Reasons),
	}
}

// failures returns the reasons of some kinds, each with its output.
func (o Outcome) failures(kinds ...lane.Kind) (texts []string) {
	for _, r := range o.Reasons {
		if slices.Contains(kinds, r.Kind) {
			texts = append(texts, strings.TrimSpace(plain.Line(r.Detail)+"\n"+r.Output))
		}
	}
	return texts
}

func (o Outcome) check(name string) (result string, durationMS int64) {
	for _, c := range o.Checks {
		if c.Name == name && c.Status == lane.CheckFailed && c.ExitCode != nil {
			return fmt.Sprintf("failed (exit %d)", *c.ExitCode), c.DurationMS
		} else if c.Name == name {
			return fmt.Sprintf("%.20s", c.Status), c.DurationMS
		}
	}
	return "absent", 0
}

var agentKinds = []lane.Kind{lane.KindAgent, lane.KindTimeout, lane.KindGit, lane.KindRejected}

// agent says how the agent ended. Like setup, it tells one way to fail from another.
func (o Outcome) agent() string {
	var ways []string
	for _, kind := range agentKinds {
		switch {
		case len(o.failures(kind)) == 0:
		case kind == lane.KindAgent && o.ExitCode != nil:
			ways = append(ways, fmt.Sprintf("exit %d", *o.ExitCode))
		default:
			ways = append(ways, string(kind))
		}
	}
	return resultOf(ways != nil, ways...)
}

// setup says which of steps failed, and how.
func (o Outcome) setup(steps []string) string {
	i := slices.IndexFunc(o.Reasons, func(r lane.Reason) bool { return r.Kind == lane.KindSetup })
	if i < 0 {
		return resultOf(false)
	}
	reason := o.Reasons[i]
	n := slices.Index(steps, reason.Step)
	if n < 0 {
		return resultOf(true)
	}
	how := fmt.Sprint("exit ", reason.ExitCode)
	switch {
	case reason.TimedOut:
		how = "timed out"
	case reason.SandboxEnded:
		how = "ended its sandbox"
	}
	return resultOf(true, fmt.Sprint("step ", n+1), how)
}

func resultOf(failed bool, ways ...string) string {
	switch {
	case !failed:
		return "passed"
	case len(ways) == 0:
		return "failed"
	}
	return "failed (" + strings.Join(ways, ", ") + ")"
}

func compareOutcomes(was, is Outcome, rec *bundle.Record, rerun bool) []Comparison {
	terms := &rec.RunConfig
	results := []Comparison{{Name: "verdict", Recorded: string(was.Status), Reproduced: string(is.Status)}}
	add := func(name, command string, result func(Outcome) string, kinds ...lane.Kind) {
		results = append(results, Comparison{Name: name, Recorded: result(was), Reproduced: result(is), Command: command, Detail: strings.Join(is.failures(kinds...), "\n")})
	}
	if rerun {
		add("agent", cmp.Or(plain.Command(rec.Command), rec.Agent), Outcome.agent, agentKinds...)
	}
	owned := "no path"
	if len(rec.Owned) > 0 && !rec.ReadOnly {
		owned = plain.Some(rec.Owned)
	}
	add("ownership", "owns "+owned, func(o Outcome) string { return resultOf(len(o.failures(lane.KindOwnership)) > 0) }, lane.KindOwnership)

	var steps []string
	for _, argv := range terms.Setup {
		steps = append(steps, plain.Command(argv))
	}
	if db := terms.Database; db != nil && len(db.Migrate) > 0 {
		steps = append(steps, plain.Command(db.Migrate))
	}
	checked := slices.ContainsFunc(is.Checks, func(c lane.Check) bool { return c.Status != lane.CheckSkipped })
	if len(steps) > 0 && (rerun || checked) || len(was.failures(lane.KindSetup))+len(is.failures(lane.KindSetup)) > 0 {
		add("setup", plain.Some(steps), func(o Outcome) string { return o.setup(steps) }, lane.KindSetup)
	}

	var names []string
	for _, c := range slices.Concat(is.Checks, was.Checks) { // a record may claim a check that its terms lack
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	for _, name := range names {
		c := Comparison{Name: "check " + name}
		c.Recorded, _ = was.check(name)
		c.Reproduced, c.DurationMS = is.check(name)
		for _, check := range terms.Checks {
			if check.Name == name {
				c.Command = plain.Command(check.Command)
			}
		}
		for _, r := range is.Reasons {
			if r.Kind == lane.KindCheck && r.Step == name {
				c.Detail = cmp.Or(c.Detail, strings.TrimSpace(plain.Line(r.Detail)+"\n"+r.Output))
			}
		}
		results = append(results, c)
	}
	for i, c := range results {
		results[i].Same = c.Recorded == c.Reproduced
	}
	if len(was.ChangedTests)+len(is.ChangedTests) > 0 {
		results = append(results, compareBaseTests(was, is, rerun))
	}
	return results
}

// compareBaseTests compares the runs of the checks that had the base's versions of the tests that the lane edited.
func compareBaseTests(was, is Outcome, rerun bool) Comparison {
	result := func(o Outcome) string { return fmt.Sprintf("%.20s", cmp.Or(o.BaseTests, lane.CheckSkipped)) }
	c := Comparison{Name: "base's tests", Recorded: result(was), Reproduced: result(is), Command: "it edits " + cmp.Or(plain.Some(is.ChangedTests), "none")}
	c.Detail = strings.Join(Outcome{Reasons: is.BaseTestReasons}.failures(lane.KindCheck, lane.KindSetup), "\n")
	c.Same = c.Recorded == c.Reproduced && len(was.ChangedTests) == len(is.ChangedTests)
	if rerun { // an agent that runs again need not touch the same files
		c.Same = (was.BaseTests == lane.CheckFailed) == (is.BaseTests == lane.CheckFailed)
	}
	return c
}
