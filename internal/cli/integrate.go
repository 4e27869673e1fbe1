package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

// integrateFlags names the lane flags that affect setup and the checks.
var integrateFlags = []string{"allow", "map-host", "secret", "env", "mount", "db", "no-db", "image", "timeout", "memory", "cpus", "pids"}

func (in *invocation) integrate() *cli.Command {
	return &cli.Command{
		Name: "integrate", Category: groupResults, ArgsUsage: "[ID...]",
		Flags: append([]cli.Flag{boolFlag("apply", "copy a passing result into this checkout, uncommitted"), jsonFlag}, someLaneFlags(integrateFlags...)...),
		Usage: "merge lanes onto HEAD, run the checks on the result, and find those that clash",
		Description: "With no ID it takes all completed lanes of this repository that are not applied.\n" +
			"Exits 0 if they pass together, and 1, with nothing applied, if they do not.",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			surviveClosedPipes()
			req, err := in.request(c)
			if err != nil {
				return err
			}
			result, err := r.Integrate(c.Context, runner.IntegrateRequest{
				Dir: req.Dir, Lanes: c.Args().Slice(), Apply: c.Bool("apply"), Flags: req.Spec, Progress: r.Progress,
			})
			if err != nil && c.Err() != nil {
				in.step("integrate", "stopped; the lanes are as they were")
			}
			if err != nil {
				return err
			}
			hasFlags := slices.ContainsFunc(integrateFlags, c.IsSet)
			if err := in.result(c, result, func() { in.out.integration(result, hasFlags) }); err != nil {
				return err
			}
			if result.Status == lane.CheckFailed {
				return exitCode(exitFailed)
			}
			return nil
		}),
	}
}

// integration prints a result. hasFlags says that the command was given flags for the checks.
func (s screen) integration(r *report.Integration, hasFlags bool) {
	s.say("integrate", s.integrationHeadline(r))
	for _, skipped := range r.Skipped {
		s.finding(caution, "skipped", "%s: %s", skipped.ID, skipped.Why)
	}
	if len(r.InCheckout) > 0 {
		s.finding(note, "also", "judged with what is applied and not committed: %s", strings.Join(r.InCheckout, ", "))
	}
	if r.BaseFails {
		s.finding(bad, "HEAD", "fails the checks without any lane; mend that first, or integrate a lane that does")
		s.integrationReasons(r.Reasons)
	}
	for _, clash := range r.Clashes {
		s.clash(clash)
	}
	for _, flaky := range r.Flaky {
		s.finding(caution, "flaky", "%s", flaky.Detail)
		s.integrationReasons(flaky.Reasons)
	}
	if len(r.Passing) > 0 && r.NothingChecked {
		s.finding(note, "merge", "%s", strings.Join(r.Passing, ", "))
	} else if len(r.Passing) > 0 {
		s.finding(good, "pass", "%s", strings.Join(r.Passing, ", "))
	}
	if r.Status == lane.CheckPassed && r.Tree != "" {
		s.checks(r.Checks)
	}
	s.blocked(r.Blocked)
	if len(r.Withheld) > 0 {
		s.finding(caution, "withheld", "%s; the lanes do not share that, so the checks get it only if you give it to integrate", describeWithheld(r.Withheld))
	}
	if r.Problem != "" {
		s.finding(bad, "problem", "%s", r.Problem)
	}
	if len(r.Differences) > 0 {
		s.finding(caution, "unjudged", "the checks did not see what is uncommitted in %s; to check the checkout as it is: laneward baseline --dirty", plain.Some(r.Differences))
	}
	if r.Log != "" && (r.BaseFails || len(r.Clashes) > 0 || len(r.Flaky) > 0) {
		s.finding(note, "output", "in full: %s", r.Log)
	}
	// While a lane in the checkout fails, nothing can pass on top of it.
	checkoutFails := slices.ContainsFunc(r.Clashes, func(clash report.Clash) bool { return slices.Contains(r.InCheckout, clash.ID) })
	if len(r.Passing) > 0 && !r.Applied && r.Problem == "" && !checkoutFails {
		command := "laneward integrate " + strings.Join(r.Passing, " ") + " --apply"
		if hasFlags {
			command += ", with the same flags"
		}
		s.finding(note, "take it", "%s", command)
	}
}

func (s screen) clash(clash report.Clash) {
	mark, label, advice := bad, "clash", "mend it"
	if !clash.Confirmed {
		mark, label, advice = caution, "unsure", "settle it"
	}
	s.finding(mark, label, "%s %s", clash.ID, clash.Detail)
	s.integrationReasons(clash.Reasons)
	s.finding(note, advice, "%s", clash.Fix)
}

func describeWithheld(all []report.Withheld) string {
	var flags []string
	for _, withheld := range all {
		flags = append(flags, withheld.Flag+" ("+plain.Some(withheld.Lanes)+")")
	}
	return strings.Join(flags, ", ")
}

func (s screen) integrationHeadline(r *report.Integration) string {
	if len(r.Lanes)+len(r.InCheckout) == 0 {
		return "nothing to integrate: no completed lane here has a change to add"
	}
	status := s.paint(red, string(r.Status))
	if r.Status == lane.CheckPassed {
		status = s.paint(green, string(r.Status))
	}
	headline := fmt.Sprintf("%s on %.12s after %s, with %s of the checks", status, r.Base, wording.Duration(r.DurationMS), plain.Count(r.CheckRuns, "run"))
	if r.Applied {
		headline += "; applied to " + plain.Line(r.Checkout) + ", uncommitted"
	} else {
		headline += "; nothing applied"
	}
	if r.Status == lane.CheckPassed && r.NothingChecked {
		headline += s.paint(yellow, ", but NOTHING WAS CHECKED")
	}
	return headline
}

// integrationReasons prints why a run failed. A clash's own line has named its conflicts.
func (s screen) integrationReasons(reasons []lane.Reason) {
	for _, reason := range reasons {
		if reason.Kind != lane.KindConflict {
			s.failures([]lane.Reason{reason})
		}
	}
}
