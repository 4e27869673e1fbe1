package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) diff() *cli.Command {
	return &cli.Command{
		Name: "diff", Category: groupResults, ArgsUsage: "ID",
		Flags: []cli.Flag{
			boolFlag("stat", "list the files, and count their lines"),
			&cli.IntFlag{Name: "attempt", Usage: "print the change as attempt `N` left it", DefaultText: "as it is now"},
			&cli.IntFlag{Name: "since", Usage: "print only what changed since attempt `N`", DefaultText: "since the base"},
			boolFlag("latest", "print only what changed since your last revision, or else since the attempt before"),
			jsonFlag,
		},
		Usage: "print the lane's change as a patch",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			id := c.Args().First()
			query, err := changeQuery(c)
			if err != nil {
				return err
			}
			change, err := r.Reports.Change(c.Context, id, query)
			if err != nil {
				return err
			}
			stat, err := change.Stat(c.Context)
			if err != nil {
				return err
			}
			in.explainChange(change, stat)
			if c.Bool("stat") {
				return in.result(c, stat.ForJSON(), func() { in.out.stat(stat) })
			}
			return in.printPatch(c, change, stat)
		}),
	}
}

// changeQuery reads the flags that choose a part of the lane's history.
func changeQuery(c *cli.Context) (query report.ChangeQuery, err error) {
	hasAttempt, hasSince := c.IsSet("attempt"), c.IsSet("since")
	switch {
	case c.Bool("latest") && (hasAttempt || hasSince):
		return query, misuse("diff", "--latest cannot go with --attempt or --since")
	case hasAttempt && hasSince && c.Int("since") >= c.Int("attempt"):
		return query, misuse("diff", "--since must name an earlier attempt than --attempt")
	case c.Bool("latest"):
		query.Since = report.BeforeLatest
	case hasSince:
		query.Since = report.AfterAttempt(c.Int("since"))
	}
	if hasAttempt {
		query.Until = report.AfterAttempt(c.Int("attempt"))
	}
	return query, nil
}

// explainChange says on stderr what the output cannot: what it is compared with, and what it leaves out.
func (in *invocation) explainChange(change *report.Change, stat *report.Stat) {
	id := stat.LaneID
	switch {
	case len(stat.Files) == 0 && stat.Since > 0:
		in.step(id, fmt.Sprintf("changed nothing since attempt %d", stat.Since))
	case len(stat.Files) == 0:
		in.step(id, "changed nothing")
	case stat.Rebased:
		in.step(id, fmt.Sprintf("since attempt %d, without the commits that a rebase brought", stat.Since))
	case stat.Since > 0:
		in.step(id, fmt.Sprintf("since attempt %d", stat.Since))
	}
	if change.Stale {
		in.warn(id, "this includes edits since the verdict; to judge them: laneward check "+id)
	}
	if len(change.Placeholders) > 0 {
		in.warn(id, "the patch leaves out "+strings.Join(change.Placeholders, ", ")+
			", where the lane had placeholders for your values; read that edit in its worktree")
	}
}

func (in *invocation) printPatch(c *cli.Context, change *report.Change, stat *report.Stat) error {
	if !c.Bool(jsonFlag.Name) && !isTerminal(os.Stdout) {
		return change.Patch(c.Context, in.out) // a pipe or file gets the exact bytes, so that git apply takes them
	}
	var patch strings.Builder
	if err := change.Patch(c.Context, &patch); err != nil {
		return err
	}
	value := map[string]any{"lane_id": stat.LaneID, "tree": stat.Tree, "changed_paths": stat.Paths(), "patch": patch.String()}
	return in.result(c, value, func() { in.out.patch(patch.String()) })
}

var patchStyles = map[byte]style{'+': green, '-': red, '@': cyan, 'd': bold}

// patch prints a patch in colour. It shows control characters as escapes, because removing
// them would hide part of the change.
func (s screen) patch(text string) {
	for line := range strings.Lines(text) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i, field := range fields {
			fields[i] = plain.Line(field)
		}
		fmt.Fprintln(s, s.paint(patchStyles[line[0]], strings.Join(fields, "\t")))
	}
}
