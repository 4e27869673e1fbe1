package cli

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/util/plain"
)

// replayLaneFlags returns the lane flags that replay takes. With them the person grants what
// a bundle is not trusted to ask for, such as a mount or a secret, or changes its limits.
func replayLaneFlags() []cli.Flag {
	const recorded = "as recorded"
	flags := someLaneFlags("allow", "map-host", "secret", "env", "mount", "image", "timeout", "budget", "memory", "cpus", "pids", "json")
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
			boolFlag("rerun", "run the agent again from the base, with your key if it is a preset, and compare the changes"),
			boolFlag("keep", "leave the lane, to open with laneward shell"),
			&cli.StringFlag{Name: "checkout", Usage: "take the base of a thin bundle from `DIR`", DefaultText: "the current directory"},
			boolFlag("toolchains", "mount this host's toolchains, for each language that the lane had mounted"),
			boolFlag("build", "let the bundle's Containerfile be built, outside the gate"),
			boolFlag("pull", "let the bundle's image be pulled"),
			boolFlag("offline", "build Laneward's own images, if they are missing, without a registry"),
		}, replayLaneFlags()...),
		Action: in.runReplay,
	}
}

func (in *invocation) runReplay(c *cli.Context) error {
	req, err := in.request(c)
	if err != nil {
		return err
	}
	if c.IsSet("budget") && !c.Bool("rerun") {
		return misuse("replay", "--budget goes with --rerun, since no other replay runs the agent")
	}
	dirs, err := home.Find()
	if err != nil {
		return err
	}
	files, err := openCIFiles(c.String("junit"), c.Args().First())
	if err != nil {
		return err
	}
	if os.Getenv("GITHUB_ACTIONS") == "true" {
		// GitHub's runner obeys lines such as ::add-mask::, which a bundle could make us print. This turns that off.
		fmt.Fprintln(in.err, "::stop-commands::"+rand.Text())
	}
	in.signals.forCommand() // so that a closed pipe does not end us before we have cleaned up
	result, err := replay.Run(c.Context, replay.Options{
		File: c.Args().First(), Checkout: c.String("checkout"), Spec: req.Spec, Toolchains: c.Bool("toolchains"),
		Rerun: c.Bool("rerun"), Keep: c.Bool("keep"), Build: c.Bool("build"), Pull: c.Bool("pull"), Offline: c.Bool("offline"),
		Dirs: dirs, Version: c.App.Version, Progress: in.reporter(), Output: os.Stderr,
	})
	if result == nil {
		writeErr := files.writeError(err)
		return errors.Join(err, writeErr)
	}
	// A result is reported in every way that works, even if something else has failed.
	writeErr := files.write(result)
	printErr := in.result(c, result, func() { in.out.replayed(result) })
	err = errors.Join(err, writeErr, printErr)
	if err == nil && !result.Same {
		return exitCode(exitFailed)
	}
	return err
}

func replayHeadline(r *replay.Result) string {
	was, is := r.Recorded.Status, r.Reproduced.Status
	switch {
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
	s.say(r.ID, s.paint(markOf(r.Same).style, replayHeadline(r))+" ("+wording.Duration(r.Reproduced.DurationMS)+")")
	width, column := labelWidth, len("reproduced")
	for _, c := range r.Results {
		width = max(width, utf8.RuneCountInString(plain.Line(c.Name)))
		column = max(column, len(c.Recorded), len(c.Reproduced))
	}
	width = min(width, 40)
	fmt.Fprintf(s, "    %*s  %s\n", width, "", s.paint(dim, fmt.Sprintf("%-*s  reproduced", column, "recorded")))
	for _, c := range r.Results {
		s.row(markOf(c.Same), width, plain.Line(c.Name), strings.TrimSpace(fmt.Sprintf("%-*s  %-*s  %s", column, c.Recorded, column, c.Reproduced, c.Command)))
		s.quote(c.Detail)
	}
	s.replayNotes(r, width)
}

// replayNotes prints the rest of a result: the change, the network, and how this host differs.
func (s screen) replayNotes(r *replay.Result, width int) {
	files := plain.Count(len(r.Reproduced.Changed), "file")
	if r.Recorded.Tree == r.Reproduced.Tree {
		s.row(note, width, "change", fmt.Sprintf("%s, the same as recorded (tree %.12s, base %.12s)", files, r.Recorded.Tree, r.Base))
	} else {
		s.row(caution, width, "change", fmt.Sprintf("%s, not as recorded in %.500s", files, strings.Join(r.Differing, ", ")))
	}
	for _, row := range wording.Usage(r.Recorded.Usage, r.Recorded.Budget) {
		s.row(note, width, row.Label, "recorded: "+row.Text)
	}
	for _, row := range wording.Usage(r.Reproduced.Usage, r.Reproduced.Budget) {
		s.row(note, width, row.Label, "this run: "+row.Text)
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
