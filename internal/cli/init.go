package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/plan"
	"github.com/laneward/laneward/internal/propose"
	"github.com/laneward/laneward/internal/propose/toolchain"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// initReport is what init proposed, and the files that it wrote.
type initReport struct {
	Found    []propose.Found `json:"found"`
	Project  propose.Project `json:"project"`
	Mounts   []string        `json:"mounts"`
	Env      []string        `json:"env"`
	Notes    []string        `json:"notes"`
	Problems []string        `json:"problems"`
	Written  []string        `json:"written"`
}

func (in *invocation) initialize() *cli.Command {
	return &cli.Command{
		Name: "init", Category: groupSetup,
		Usage: "propose and write " + config.ProjectFile + " for this repository",
		Flags: []cli.Flag{
			boolFlag("dry-run", "show the proposal and write nothing"),
			boolFlag("force", "replace the file, and toolchain mounts that differ"),
			boolFlag("mounts-only", "leave the file alone and add only this host's toolchains, as after a clone"),
			boolFlag("no-baseline", "do not end by running setup and the checks, as init does at a terminal"),
			&cli.StringFlag{Name: "ci", Usage: "write only a workflow that replays bundles on `SYSTEM`: github"},
			jsonFlag,
		},
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			repo, err := r.Repo(c.Context, ".")
			if err != nil {
				return err
			}
			if c.IsSet("ci") {
				return in.initCI(c, repo.Root)
			}
			output, err := in.proposeAndWrite(c, r, repo)
			if err != nil {
				return err
			}
			if err := in.result(c, output, func() { in.showProposal(output, !c.Bool("mounts-only")) }); err != nil {
				return err
			}
			if len(output.Written) == 0 || c.Bool("json") {
				return nil
			}
			if c.Bool("no-baseline") || !isTerminal(os.Stdout) {
				in.out.say("", "\nTo see whether your checks pass in a lane: laneward baseline")
				return nil
			}
			return in.firstBaseline(c.Context, r)
		}),
	}
}

// proposeAndWrite works out the settings for repo, and writes what the flags ask for.
func (in *invocation) proposeAndWrite(c *cli.Context, r *runner.Runner, repo *gitrepo.Repo) (initReport, error) {
	settings := r.Settings(repo.Root)
	thisHost := propose.Host{
		Toolchains: toolchain.ThisHost(plan.ProtectedPaths(r.Dirs, repo.Root, repo.CommonDir)),
		MountsOnly: c.Bool("mounts-only"),
		HasImage: func(ctx context.Context, name string) bool {
			images, err := r.Containers.Images("init")
			if err != nil {
				return true // Podman is not set up yet, so nothing speaks against the image
			}
			in.step("init", "looking for the image "+name)
			return images.Available(ctx, name)
		},
	}
	if thisHost.MountsOnly {
		current, _ := settings.Load() // a broken file may be the reason to run init
		thisHost.Image = current.Image.Base
	}
	p, err := propose.For(c.Context, repo, thisHost)
	if err != nil {
		return initReport{}, err
	}
	output := initReport{Found: p.Found, Project: p.Project, Mounts: p.Mounts, Env: p.Env, Notes: p.Notes, Problems: p.Problems, Written: []string{}}
	switch {
	case c.Bool("dry-run"):
		return output, nil
	case thisHost.MountsOnly:
		err = p.WriteMounts(settings, c.Bool("force"))
	default:
		err = p.Write(settings, c.Bool("force"))
		output.Written = append(output.Written, filepath.Join(repo.Root, config.ProjectFile))
	}
	output.Notes = p.Notes // writing may add some
	if len(p.Mounts) > 0 {
		output.Written = append(output.Written, settings.UserFile)
	}
	return output, err
}

// firstBaseline shows whether the settings that init wrote work. They are written
// whatever it finds, so only a signal changes init's exit code.
func (in *invocation) firstBaseline(ctx context.Context, r *runner.Runner) error {
	in.out.say("", "\nRunning setup and the checks as a lane would. Ctrl-C stops this, and the settings stay.")
	result, err := r.Baseline(ctx, runner.Request{Dir: ".", By: person()})
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case err != nil:
		in.fail(err)
	default:
		in.out.baseline(result)
	}
	if err != nil || result.Status != lane.CheckPassed {
		in.out.say("", "\nWhen you have mended that or "+config.ProjectFile+", try again: laneward baseline")
	}
	return nil
}

func (in *invocation) showProposal(r initReport, withProject bool) {
	const width = len("missing")
	if withProject {
		fmt.Fprintf(in.out, "%s\n%s\n", in.out.paint(bold, config.ProjectFile), plain.Text(string(r.Project.Text())))
	}
	for _, found := range r.Found {
		mark := good
		if !found.Ready {
			mark = bad
		}
		in.out.row(mark, width, found.Language, found.Manifest)
	}
	for _, mount := range r.Mounts {
		in.out.row(note, width, "mount", mount)
	}
	for _, variable := range r.Env {
		in.out.row(note, width, "env", variable)
	}
	for _, text := range r.Notes {
		in.out.row(caution, width, "note", text)
	}
	for _, text := range r.Problems {
		in.out.row(bad, width, "missing", text)
	}
	for _, path := range r.Written {
		in.out.row(good, width, "wrote", path)
	}
	if len(r.Written) == 0 {
		in.out.row(note, width, "wrote", "nothing")
	}
	if len(r.Mounts) > 0 {
		in.out.say("", "\nMounts reach into this host, so they go in your own config, not the repository's.\nIn another clone: laneward init --mounts-only")
	}
}
