package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) du() *cli.Command {
	return &cli.Command{
		Name: "du", Category: groupSetup, Flags: []cli.Flag{jsonFlag},
		Usage: "show what lanes, caches and images take on the disk, and what gc would free",
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			usage, err := r.Remover.Usage(c.Context)
			if c.Err() != nil {
				return err // the sizes are incomplete
			}
			// Without Podman, the rest is still worth seeing.
			printErr := in.result(c, usage, func() { in.printUsage(usage) })
			return errors.Join(err, printErr)
		}),
	}
}

// printUsage prints a table for each repository, and then one of all else. Each has its largest item first.
func (in *invocation) printUsage(usage *removal.Usage) {
	groups := map[string][]removal.Item{}
	for _, item := range usage.Items {
		groups[item.Repository] = append(groups[item.Repository], item)
	}
	for _, repository := range slices.Sorted(maps.Keys(groups)) {
		if repository != "" {
			in.printItems(plain.Line(repository), groups[repository])
		}
	}
	in.printItems("Shared", groups[""])
	total := disk.FormatSize(usage.TotalBytes) + " in all; laneward gc would free "
	if usage.FreeableBytes == 0 {
		in.out.say("", total+"nothing")
	} else {
		in.out.say("", total+disk.FormatSize(usage.FreeableBytes))
	}
}

func (in *invocation) printItems(title string, items []removal.Item) {
	slices.SortStableFunc(items, func(a, b removal.Item) int { return cmp.Compare(b.Bytes, a.Bytes) })
	in.out.say("", in.out.paint(bold, title))
	table := tabwriter.NewWriter(in.out, 0, 0, 2, ' ', 0)
	for _, item := range items {
		fmt.Fprintf(table, "%11s\t%s\t%s\n", disk.FormatSize(item.Bytes), plain.Line(item.Name), plain.Line(describeFate(item)))
	}
	table.Flush()
	in.out.say("", "")
}

// describeFate says whether gc removes an item, and if not, why.
func describeFate(item removal.Item) string {
	switch {
	case item.Freeable:
		return "gc frees it"
	case item.Kind != removal.KindLane && len(item.Lanes) > 0:
		return "needed by " + plain.Some(item.Lanes)
	}
	return item.Reason
}
