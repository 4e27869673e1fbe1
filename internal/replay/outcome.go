package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/plain"
)

// Outcome is one verdict, recorded or reproduced. Its JSON names match those of report.Lane.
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

	// Usage is nil if none is known, as when the agent was not run again. It is not compared.
	Usage  *report.Usage  `json:"usage"`
	Budget *report.Budget `json:"budget"`
}

func outcomeOf(status lane.Status, agent lane.AgentResult, v *lane.Verdict) Outcome {
	return Outcome{
		Status: status, ExitCode: agent.ExitCode, Tree: v.Tree, DurationMS: v.Took.Milliseconds(),
		Changed: nonnil.List(v.Changed), Reasons: nonnil.List(v.Reasons), Checks: nonnil.List(v.Checks), BlockedHosts: v.BlockedHosts(),
		NothingChecked: v.NothingChecked(), ChangedTests: nonnil.List(v.Tests.Paths), BaseTests: v.Tests.Result(), BaseTestReasons: nonnil.List(v.Tests.Reasons),
	}
}

// Each method below whose name ends in Summary puts one part of an outcome into a few
// words, such as "failed (exit 3)". Two outcomes agree on that part if their words are
// equal, so the words tell one way to fail from another.

// agentKinds are the kinds of reason that are about the agent itself.
var agentKinds = []lane.Kind{lane.KindAgent, lane.KindTimeout, lane.KindGit, lane.KindRejected}

func (o Outcome) agentSummary() string {
	var ways []string
	for _, kind := range agentKinds {
		switch {
		case !o.hasReason(kind):
		case kind == lane.KindAgent && o.ExitCode != nil:
			ways = append(ways, fmt.Sprintf("exit %d", *o.ExitCode))
		default:
			ways = append(ways, string(kind))
		}
	}
	if len(ways) == 0 {
		return "passed"
	}
	return "failed (" + strings.Join(ways, ", ") + ")"
}

func (o Outcome) ownershipSummary() string {
	if o.hasReason(lane.KindOwnership) {
		return "failed"
	}
	return "passed"
}

func (o Outcome) installSummary(install []string) string {
	if !o.failedIn(install) {
		return "passed"
	}
	return o.stepSummary(install)
}

func (o Outcome) setupSummary(install, setup []string) string {
	if o.failedIn(install) {
		return "skipped"
	}
	return o.stepSummary(setup)
}

// stepSummary says which of the commands in steps failed, and how.
func (o Outcome) stepSummary(steps []string) string {
	reason, failed := o.setupFailure()
	if !failed {
		return "passed"
	}
	step := slices.Index(steps, reason.Step)
	if step < 0 {
		return "failed"
	}
	how := fmt.Sprint("exit ", reason.ExitCode)
	switch {
	case reason.TimedOut:
		how = "timed out"
	case reason.SandboxEnded:
		how = "ended its sandbox"
	}
	return fmt.Sprintf("failed (step %d, %s)", step+1, how)
}

func (o Outcome) checkSummary(name string) string {
	check, found := o.check(name)
	switch {
	case !found:
		return "absent"
	case check.Status == lane.CheckFailed && check.ExitCode != nil:
		return fmt.Sprintf("failed (exit %d)", *check.ExitCode)
	}
	return fmt.Sprintf("%.20s", check.Status) // a bundle's status may be any text
}

func (o Outcome) baseTestsSummary() string {
	return fmt.Sprintf("%.20s", cmp.Or(o.BaseTests, lane.CheckSkipped))
}

func (o Outcome) check(name string) (_ lane.Check, found bool) {
	i := slices.IndexFunc(o.Checks, func(c lane.Check) bool { return c.Name == name })
	if i < 0 {
		return lane.Check{}, false
	}
	return o.Checks[i], true
}

// setupFailure returns the reason for the install step, setup command or migration that failed.
func (o Outcome) setupFailure() (_ lane.Reason, found bool) {
	i := slices.IndexFunc(o.Reasons, func(r lane.Reason) bool { return r.Kind == lane.KindSetup })
	if i < 0 {
		return lane.Reason{}, false
	}
	return o.Reasons[i], true
}

// failedIn reports whether one of the commands in steps failed.
func (o Outcome) failedIn(steps []string) bool {
	reason, failed := o.setupFailure()
	return failed && slices.Contains(steps, reason.Step)
}

func (o Outcome) hasReason(kind lane.Kind) bool {
	return slices.ContainsFunc(o.Reasons, func(r lane.Reason) bool { return r.Kind == kind })
}

// explain returns the sentence and the output of each of reasons that is of one of those kinds.
func explain(reasons []lane.Reason, kinds ...lane.Kind) string {
	var texts []string
	for _, r := range reasons {
		if slices.Contains(kinds, r.Kind) {
			texts = append(texts, strings.TrimSpace(plain.Line(r.Detail)+"\n"+r.Output))
		}
	}
	return strings.Join(texts, "\n")
}
