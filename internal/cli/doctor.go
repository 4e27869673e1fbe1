package cli

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/host"
)

var findingMarks = map[string]mark{host.OK: good, host.Warn: caution, host.Fail: bad}

func (in *invocation) doctor() *cli.Command {
	return &cli.Command{
		Name: "doctor", Category: groupSetup, Flags: []cli.Flag{jsonFlag},
		Usage: "say what works here, what does not, and the fix; exits 1 if lanes cannot run",
		Action: func(c *cli.Context) error {
			findings := host.Doctor(c.Context)
			err := in.result(c, findings, func() {
				width := 0
				for _, f := range findings {
					width = max(width, len(f.Name))
				}
				for _, f := range findings {
					in.out.row(findingMarks[f.Status], width, f.Name, f.Detail)
					if f.Fix != "" {
						in.out.row(mark{sign: " "}, width, "", "fix: "+f.Fix)
					}
				}
			})
			if err == nil && slices.ContainsFunc(findings, func(f host.Finding) bool { return f.Stuck }) {
				return exitCode(exitInternal)
			}
			if err == nil && slices.ContainsFunc(findings, func(f host.Finding) bool { return f.Status == host.Fail }) {
				return exitCode(exitFailed)
			}
			return err
		},
	}
}
