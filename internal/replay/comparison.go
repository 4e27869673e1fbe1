package replay

import (
	"cmp"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/util/plain"
)

// Comparison compares one part of the recorded verdict with that part of the
// reproduced one. The verdicts are the same if every part is.
type Comparison struct {
	// Name is verdict, agent, ownership, install, setup, "base's tests", or "check" and a check's name.
	Name       string `json:"name"`
	Recorded   string `json:"recorded"`
	Reproduced string `json:"reproduced"`
	Same       bool   `json:"same"`
	// Command is what this part ran. For ownership it names the owned paths.
	Command string `json:"command,omitempty"`
	// Detail says why this part failed in the replay.
	Detail     string `json:"detail,omitempty"`
	DurationMS int64  `json:"duration_ms"`
}

// compareOutcomes compares each part that applies to the lane, in the order that they are shown.
func compareOutcomes(recorded, reproduced Outcome, record *bundle.Record, rerun bool) []Comparison {
	all := []Comparison{{Name: "verdict", Recorded: string(recorded.Status), Reproduced: string(reproduced.Status)}}
	if rerun {
		all = append(all, Comparison{
			Name: "agent", Recorded: recorded.agentSummary(), Reproduced: reproduced.agentSummary(),
			Command: cmp.Or(plain.Command(record.Command), record.Agent), Detail: explain(reproduced.Reasons, agentKinds...),
		})
	}
	all = append(all, Comparison{
		Name: "ownership", Recorded: recorded.ownershipSummary(), Reproduced: reproduced.ownershipSummary(),
		Command: describeOwned(record), Detail: explain(reproduced.Reasons, lane.KindOwnership),
	})

	all = append(all, comparePreparation(recorded, reproduced, &record.RunConfig, rerun)...)
	for _, name := range checkNames(recorded, reproduced) {
		all = append(all, compareCheck(name, recorded, reproduced, record.RunConfig.Checks))
	}
	for i, c := range all {
		all[i].Same = c.Recorded == c.Reproduced
	}
	if len(recorded.ChangedTests)+len(reproduced.ChangedTests) > 0 {
		all = append(all, compareBaseTests(recorded, reproduced, rerun))
	}
	return all
}

func describeOwned(record *bundle.Record) string {
	if len(record.Owned) == 0 || record.ReadOnly {
		return "owns no path"
	}
	return "owns " + plain.Some(record.Owned)
}

// comparePreparation compares the install steps, and then setup with the migrations. It leaves out a part that did not run.
func comparePreparation(recorded, reproduced Outcome, config *lane.RunConfig, rerun bool) (parts []Comparison) {
	install := stepNames(lane.InstallCommands(config.Install))
	setup := stepNames(slices.Concat(config.Setup, config.Migrations()))
	checksRan := slices.ContainsFunc(reproduced.Checks, func(c lane.Check) bool { return c.Status != lane.CheckSkipped })
	anyFailed := recorded.hasReason(lane.KindSetup) || reproduced.hasReason(lane.KindSetup)
	if !rerun && !checksRan && !anyFailed {
		return nil
	}
	installDetail, setupDetail := "", explain(reproduced.Reasons, lane.KindSetup)
	if reproduced.failedIn(install) {
		installDetail, setupDetail = setupDetail, ""
	}
	if len(install) > 0 {
		parts = append(parts, Comparison{
			Name: "install", Recorded: recorded.installSummary(install), Reproduced: reproduced.installSummary(install),
			Command: plain.Some(install), Detail: installDetail,
		})
	}
	// A forged record may have a failure of a command that it does not declare.
	failedLater := func(o Outcome) bool { return o.hasReason(lane.KindSetup) && !o.failedIn(install) }
	if len(setup) > 0 || failedLater(recorded) || failedLater(reproduced) {
		parts = append(parts, Comparison{
			Name: "setup", Recorded: recorded.setupSummary(install, setup), Reproduced: reproduced.setupSummary(install, setup),
			Command: plain.Some(setup), Detail: setupDetail,
		})
	}
	return parts
}

// stepNames returns each command as lane.Reason.Step names it.
func stepNames(commands [][]string) (names []string) {
	for _, argv := range commands {
		names = append(names, plain.Command(argv))
	}
	return names
}

// checkNames names the checks of both outcomes, since a forged record may have a result for a check that it does not declare.
func checkNames(recorded, reproduced Outcome) (names []string) {
	for _, c := range slices.Concat(reproduced.Checks, recorded.Checks) {
		if !slices.Contains(names, c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

func compareCheck(name string, recorded, reproduced Outcome, declared []lane.CheckConfig) Comparison {
	check, _ := reproduced.check(name) // one that is absent took no time
	c := Comparison{Name: "check " + name, Recorded: recorded.checkSummary(name), Reproduced: reproduced.checkSummary(name), DurationMS: check.DurationMS}
	if i := slices.IndexFunc(declared, func(d lane.CheckConfig) bool { return d.Name == name }); i >= 0 {
		c.Command = plain.Command(declared[i].Command)
	}
	ownReasons := slices.DeleteFunc(slices.Clone(reproduced.Reasons), func(r lane.Reason) bool { return r.Step != name })
	c.Detail = explain(ownReasons, lane.KindCheck)
	return c
}

// compareBaseTests compares the runs of the checks in which the tests that the lane edited were put back as the base has them.
func compareBaseTests(recorded, reproduced Outcome, rerun bool) Comparison {
	c := Comparison{
		Name: "base's tests", Recorded: recorded.baseTestsSummary(), Reproduced: reproduced.baseTestsSummary(),
		Command: "it edits " + cmp.Or(plain.Some(reproduced.ChangedTests), "none"),
		Detail:  explain(reproduced.BaseTestReasons, lane.KindCheck, lane.KindSetup),
	}
	if rerun {
		// An agent that runs again need not edit the same tests, so only a failure counts.
		c.Same = (recorded.BaseTests == lane.CheckFailed) == (reproduced.BaseTests == lane.CheckFailed)
	} else {
		c.Same = c.Recorded == c.Reproduced && len(recorded.ChangedTests) == len(reproduced.ChangedTests)
	}
	return c
}
