package cli

import (
	"fmt"

	"github.com/docker/go-units"
	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/replay"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) bundle() *cli.Command {
	return &cli.Command{
		Name: "bundle", Category: groupResults, ArgsUsage: "ID",
		Usage: "write a judged lane to one file, for another machine to replay",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "output", Aliases: []string{"o"}, Usage: "write to `FILE`", DefaultText: "ID.lane.tar.gz"},
			boolFlag("thin", "leave out the source, for a machine that has a checkout"),
			boolFlag("with-image", "add the image, for a machine that has no registry"),
			listFlag("not-secret", "let the value of the variable `NAME` into the bundle"),
			jsonFlag,
		},
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			id := c.Args().First()
			o := replay.ExportOptions{File: c.String("output"), Thin: c.Bool("thin"), WithImage: c.Bool("with-image"), NotSecret: c.StringSlice("not-secret")}
			if o.File == "" {
				o.File = id + ".lane.tar.gz"
			}
			b, err := replay.Export(c.Context, r, id, o)
			if err != nil {
				return err
			}
			return in.result(c, b, func() {
				command := "laneward replay " + plain.Line(b.File)
				if b.Toolchains {
					command += " --toolchains"
				}
				in.out.say(id, fmt.Sprintf("bundled as %s (%s): %s", b.Status, units.BytesSize(float64(b.Size)), command))
			})
		}),
	}
}
