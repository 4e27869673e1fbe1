package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay"
	"github.com/laneward/laneward/internal/util/plain"
)

// lentFlags are the lane flags by which the person gives a replay what its bundle cannot ask for.
func lentFlags() []cli.Flag {
	const recorded = "as recorded"
	names := strings.Fields("allow map-host secret env mount image timeout memory cpus pids json")
	flags := slices.DeleteFunc(laneFlags(), func(f cli.Flag) bool { return !slices.Contains(names, f.Names()[0]) })
	for _, f := range flags {
		switch f := f.(type) {
		case *cli.StringFlag:
			f.DefaultText = recorded
		case *cli.IntFlag:
			f.DefaultText = recorded
		case *cli.Float64Flag:
			f.DefaultText = recorded
		}
	}
	return flags
}

func (in *invocation) replay() *cli.Command {
	return &cli.Command{
		Name: "replay", Category: groupResults, ArgsUsage: "FILE",
		Usage:       "judge a bundle's lane again, and compare with the recorded verdict",
		Description: "Exits 0 for the same verdict, 1 for a different one, 2 for bad usage or a bad bundle,\nand 125 if Laneward or the engine failed.",
		Flags: append([]cli.Flag{
			&cli.StringFlag{Name: "junit", Usage: "write the results to `FILE` as JUnit XML"},
			switchFlag("rerun", "run the agent again from the base, with your key if it is a preset, and compare the changes"),
			switchFlag("keep", "leave the lane, to open with laneward shell"),
			&cli.StringFlag{Name: "checkout", Usage: "take the base of a thin bundle from `DIR`", DefaultText: "the current directory"},
			switchFlag("toolchains", "mount this host's Go, Node, Python or Rust, where the lane had one mounted"),
			switchFlag("build", "let the bundle's Containerfile be built, outside the gate"),
			switchFlag("pull", "let the bundle's image be pulled"),
			switchFlag("offline", "build Laneward's own images, if they are missing, without a registry"),
		}, lentFlags()...),
		Action: in.runReplay,
	}
}

func (in *invocation) runReplay(c *cli.Context) error {
	req, err := in.request(c)
	if err != nil {
		return err
	}
	dirs, err := home.Find()
	if err != nil {
		return err
	}
	reports, err := openReports(c.String("junit"), c.Args().First())
	if err != nil {
		return err
	}
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		// The runner obeys lines such as ::add-mask::, which a bundle could have us print.
		fmt.Fprintln(in.err, "::stop-commands::"+rand.Text())
	}
	in.signals.forCommand() // so that a closed pipe does not end us before we have cleaned up
	result, err := replay.Run(c.Context, replay.Options{
		File: c.Args().First(), Checkout: c.String("checkout"), Spec: req.Spec, Toolchains: c.Bool("toolchains"),
		Rerun: c.Bool("rerun"), Keep: c.Bool("keep"), Build: c.Bool("build"), Pull: c.Bool("pull"), Offline: c.Bool("offline"),
		Dirs: dirs, Version: c.App.Version, Progress: in.reporter(), Output: os.Stderr,
	})
	if result == nil {
		return errors.Join(err, reports.refused(err))
	}
	err = errors.Join(err, reports.write(result), in.result(c, result, func() { in.out.replayed(result) }))
	if err == nil && !result.Same {
		return exitCode(exitFailed)
	}
	return err
}

func replayHeadline(r *replay.Result) string {
	switch was, is := r.Recorded.Status, r.Reproduced.Status; {
	case r.Same && is == lane.Completed && r.Reproduced.NothingChecked:
		return "reproduced: completed, as recorded, but NOTHING WAS CHECKED"
	case r.Same:
		return fmt.Sprintf("reproduced: %s, as recorded", is)
	case was == is:
		return fmt.Sprintf("NOT reproduced: %s as recorded, but not in the same way", is)
	default:
		return fmt.Sprintf("NOT reproduced: recorded as %s, here %s", was, is)
	}
}

// replayed prints both verdicts side by side.
func (s screen) replayed(r *replay.Result) {
	s.say(r.ID, s.paint(map[bool]style{true: green, false: red}[r.Same], replayHeadline(r))+" ("+duration(r.Reproduced.DurationMS)+")")
	width, column := labelWidth, len("reproduced")
	for _, c := range r.Results {
		width, column = max(width, utf8.RuneCountInString(plain.Line(c.Name))), max(column, len(c.Recorded), len(c.Reproduced))
	}
	width = min(width, 40)
	fmt.Fprintf(s, "    %*s  %s\n", width, "", s.paint(dim, fmt.Sprintf("%-*s  reproduced", column, "recorded")))
	for _, c := range r.Results {
		s.row(map[bool]mark{true: good, false: bad}[c.Same], width, plain.Line(c.Name), strings.TrimSpace(fmt.Sprintf("%-*s  %-*s  %s", column, c.Recorded, column, c.Reproduced, c.Command)))
		s.quote(c.Detail)
	}
	s.replayNotes(r, width)
}

// replayNotes prints all that is not a part of the verdict.
func (s screen) replayNotes(r *replay.Result, width int) {
	files := plain.Count(len(r.Reproduced.Changed), "file")
	if r.Recorded.Tree == r.Reproduced.Tree {
		s.row(note, width, "change", fmt.Sprintf("%s, the same as recorded (tree %.12s, base %.12s)", files, r.Recorded.Tree, r.Base))
	} else {
		s.row(caution, width, "change", fmt.Sprintf("%s, not as recorded in %.500s", files, strings.Join(r.Differing, ", ")))
	}
	if len(r.Trusted) > 0 {
		s.row(note, width, "on trust", "taken from the record: "+strings.Join(r.Trusted, "; "))
	}
	if len(r.Allowed) == 0 {
		s.row(note, width, "allowed", "no host")
	} else {
		s.row(note, width, "allowed", strings.Join(r.Allowed, ", "))
	}
	if hosts := r.Reproduced.BlockedHosts; len(hosts) > 0 {
		s.row(caution, width, "network", "blocked "+strings.Join(hosts, ", "))
	}
	for _, d := range r.Drift {
		s.row(caution, width, "drift", d.What+": "+d.Detail)
	}
	if r.KeptAs != "" {
		s.row(note, width, "kept", fmt.Sprintf("laneward shell %s; to remove it: laneward rm %[1]s", r.KeptAs))
	}
}
