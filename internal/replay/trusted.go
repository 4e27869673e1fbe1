package replay

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/plain"
)

// trustedFacts lists what the verdict rests on and the replay has not seen for
// itself. A forged bundle could lie about these, so the person is shown them.
func (rp *replayer) trustedFacts(ctx context.Context) ([]string, error) {
	record, facts := rp.record, []string{}
	if !rp.options.Rerun {
		facts = trustedOfAgent(record.AgentResult)
	}
	facts = append(facts, trustedOfRules(rp.locked.Lane)...)
	if len(record.Masked) > 0 {
		facts = append(facts, "the content of "+plain.Some(slices.Sorted(maps.Keys(record.Masked))))
	}
	changedEarlier, err := rp.locked.Tree.ChangedPaths(ctx, record.Origin, record.Base)
	if err != nil {
		return nil, err
	}
	if len(changedEarlier) > 0 {
		by := "earlier lanes"
		if record.Dirty {
			by = "uncommitted work"
		}
		facts = append(facts, fmt.Sprintf("what %s made of commit %.12s, in %s", by, record.Origin, plain.Some(changedEarlier)))
	}
	return facts, nil
}

// trustedOfRules lists where the record has replaced a default rule, or excused the lane from one.
func trustedOfRules(l *lane.Lane) (facts []string) {
	v := l.Verdict
	if !v.NothingChecked() && len(v.Changed) > 0 {
		if !v.RunConfig.DefaultTests {
			facts = append(facts, "which files are tests: "+cmp.Or(plain.Some(v.RunConfig.TestPaths), "none"))
		}
		if len(v.Tests.Paths) > 0 && l.Status == lane.Completed && v.Tests.Result() != lane.CheckPassed {
			facts = append(facts, "that a person accepted its edits to "+plain.Some(v.Tests.Paths))
		}
	}
	// The lane owns these files only because the record protects less than the default does.
	var unprotected []string
	for _, file := range v.Changed {
		if v.RunConfig.Protected.Owns(l.Spec.Owned, file) && !ownership.DefaultProtected.Owns(l.Spec.Owned, file) {
			unprotected = append(unprotected, file)
		}
	}
	if len(unprotected) > 0 {
		facts = append(facts, "that it needed no entry that names "+plain.Some(unprotected))
	}
	return facts
}

// trustedOfAgent lists what the record says of an agent that the replay does not run.
func trustedOfAgent(agent lane.AgentResult) []string {
	facts := []string{"that the agent did not run to its end"}
	if agent.ExitCode != nil {
		facts[0] = fmt.Sprintf("the agent's exit code (%d)", *agent.ExitCode)
	}
	if agent.OverBudget {
		facts = append(facts, "that its budget was spent")
	} else if agent.Question != "" {
		facts = append(facts, "its question")
	}
	if agent.GitAccepted {
		facts = append(facts, "that a person accepted its refused git calls")
	} else if len(agent.GitReasons()) == 0 {
		facts = append(facts, "that it kept to the git rules")
	}

	// The first fact covers the reason for an agent that failed, and the replay runs setup itself.
	agentFailed := agent.ExitCode == nil || *agent.ExitCode != 0 && *agent.ExitCode != lane.ExitApproval
	var otherReasons []string
	for _, r := range agent.Reasons {
		covered := r.Kind == lane.KindAgent && agentFailed || r.Kind == lane.KindSetup
		if !covered {
			otherReasons = append(otherReasons, r.Detail)
		}
	}
	if len(otherReasons) > 0 {
		facts = append(facts, plain.Some(otherReasons))
	}
	return facts
}
