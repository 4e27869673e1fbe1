package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) diff() *cli.Command {
	return &cli.Command{
		Name: "diff", Category: groupResults, ArgsUsage: "ID", Flags: []cli.Flag{jsonFlag},
		Usage: "print the lane's change as a patch",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			id := c.Args().First()
			var patch strings.Builder
			var to io.Writer = &patch
			if !c.Bool(jsonFlag.Name) && !isTerminal(os.Stdout) {
				to = in.out // a pipe or file gets the exact bytes, so that git apply takes them
			}
			evidence, err := r.Diff(c.Context, id, to)
			if err != nil {
				return err
			}
			if len(evidence.Placeholders) > 0 {
				in.warn(id, "the patch leaves out "+strings.Join(evidence.Placeholders, ", ")+
					", where the lane had placeholders for your values; read that edit in its worktree")
			}
			paths := []string{}
			for _, change := range evidence.Changes {
				paths = append(paths, change.Path)
			}
			value := map[string]any{"lane_id": id, "tree": evidence.Tree, "changed_paths": paths, "patch": patch.String()}
			return in.result(c, value, func() {
				if len(paths) == 0 {
					in.step(id, "changed nothing")
				}
				in.out.patch(patch.String())
			})
		}),
	}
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
