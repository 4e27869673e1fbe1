package cli

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/host"
	"github.com/laneward/laneward/internal/remote"
	"github.com/laneward/laneward/internal/runner/apply"
)

var findingMarks = map[string]mark{host.OK: good, host.Warn: caution, host.Fail: bad}

func (in *invocation) doctor() *cli.Command {
	return &cli.Command{
		Name: "doctor", Category: groupSetup, Flags: []cli.Flag{
			jsonFlag,
			&cli.StringFlag{Name: "salvage", Usage: "check nothing, and write each lane's change to a patch in `DIR`; it needs no state database"},
		},
		Usage: "say what works here, what does not, and the fix; exits 1 if lanes cannot run",
		Action: func(c *cli.Context) error {
			dirs, err := home.Find()
			if err != nil {
				return err
			}
			apply.UndoAll(c.Context, dirs, in.reporter())
			if c.IsSet("salvage") {
				return in.salvage(c, dirs, c.String("salvage"))
			}
			findings := append(host.Doctor(c.Context), stateFinding(c.Context, dirs))
			if !slices.ContainsFunc(findings, func(f host.Finding) bool { return f.Status == host.Fail }) {
				findings = append(findings, in.clusterFindings(c, dirs)...)
			}
			if err := in.result(c, findings, func() { in.out.hostFindings(findings) }); err != nil {
				return err
			}
			if slices.ContainsFunc(findings, func(f host.Finding) bool { return f.Stuck }) {
				return exitCode(exitInternal)
			}
			if slices.ContainsFunc(findings, func(f host.Finding) bool { return f.Status == host.Fail }) {
				return exitCode(exitFailed)
			}
			return nil
		},
	}
}

// clusterFindings checks the cluster for remote lanes, if the person's settings name one.
func (in *invocation) clusterFindings(c *cli.Context, dirs home.Dirs) []host.Finding {
	reporter := in.reporter()
	containers := &container.Host{Dirs: dirs, Runtime: container.Podman(), Progress: reporter}
	executor := &remote.Executor{Version: c.App.Version, Dirs: dirs, Containers: containers, Progress: reporter}
	return executor.Doctor(c.Context)
}

// hostFindings prints a row for each finding, and beneath it the steps of its fix.
func (s screen) hostFindings(findings []host.Finding) {
	width := 0
	for _, f := range findings {
		width = max(width, len(f.Name))
	}
	for _, f := range findings {
		s.row(findingMarks[f.Status], width, f.Name, f.Detail)
		label := "fix: "
		for step := range strings.Lines(f.Fix) {
			s.row(mark{sign: " "}, width, "", label+strings.TrimSuffix(step, "\n"))
			label = "then "
		}
	}
}
