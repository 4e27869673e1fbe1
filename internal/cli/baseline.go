package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose/advice"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

// baselineFlags names the lane flags that affect setup and the checks.
var baselineFlags = []string{"base", "dirty", "allow", "map-host", "secret", "env", "mount", "db", "no-db", "image", "timeout", "memory", "cpus", "pids", "json"}

func (in *invocation) baseline() *cli.Command {
	return &cli.Command{
		Name: "baseline", Category: groupSetup, Flags: someLaneFlags(baselineFlags...),
		Usage:       "run install, setup and the checks on your last commit as a lane would, with no agent",
		Description: "Exits 0 if they pass and 1 if they do not.",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			req, err := in.request(c)
			if err != nil {
				return err
			}
			result, err := r.Baseline(c.Context, req)
			if err != nil {
				return err
			}
			if err := in.result(c, result, func() { in.out.baseline(result) }); err != nil {
				return err
			}
			if result.Status == lane.CheckFailed {
				return exitCode(exitFailed)
			}
			return nil
		}),
	}
}

func (s screen) baseline(b *report.Baseline) {
	passed := b.Status == lane.CheckPassed
	status := s.paint(red, string(b.Status))
	if passed {
		status = s.paint(green, string(b.Status))
	}
	headline := fmt.Sprintf("%s on %.12s after %s", status, b.Base, wording.Duration(b.DurationMS))
	if passed && b.NothingChecked {
		headline += s.paint(yellow, ", but NOTHING WAS CHECKED")
	}
	s.say("baseline", headline)
	s.failures(b.Reasons)
	s.checks(b.Checks)
	s.blocked(b.Blocked)
	if !passed {
		s.finding(note, "output", "in full: %s", b.Log)
	}
	for _, move := range b.InstallAdvice {
		s.installAdvice(move)
	}
}

// installAdvice prints how to replace a setup command, with the JSON to paste.
func (s screen) installAdvice(move advice.Move) {
	s.finding(note, "faster", "lanes could share the result of %s. Take it out of \"setup\", and add to \"install\":", plain.Command(move.Replaces))
	printEntries(s, move.Install)
	if len(move.Setup) > 0 {
		fmt.Fprintln(s, `      Put the part that needs your sources in its place in "setup":`)
		printEntries(s, move.Setup)
	}
	for _, argv := range move.Overtakes {
		fmt.Fprintf(s, "      Do so only if it does not need %s, which would then run after it.\n", plain.Line(plain.Command(argv)))
	}
}

// printEntries prints entries of a JSON list, one to a line.
func printEntries[T any](s screen, entries []T) {
	var lines []string
	for _, entry := range entries {
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(entry) // steps and commands hold only strings
		lines = append(lines, "        "+plain.Text(strings.TrimSpace(text.String())))
	}
	fmt.Fprintln(s, strings.Join(lines, ",\n"))
}
