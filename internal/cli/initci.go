package cli

import (
	"fmt"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/propose/workflow"
)

// workflowReport is the workflow that init proposed, and the file that it wrote.
type workflowReport struct {
	Path    string   `json:"path"`
	Bundles string   `json:"bundles"`
	Text    string   `json:"text"`
	Written []string `json:"written"`
}

func (in *invocation) initCI(c *cli.Context, checkout string) error {
	if c.Bool("mounts-only") {
		return misuse("init", "--ci writes only the workflow, so it does not go with --mounts-only")
	}
	w, err := workflow.For(c.String("ci"))
	if err != nil {
		return err
	}
	output := workflowReport{Path: w.Path, Bundles: w.Bundles, Text: w.Text, Written: []string{}}
	if c.Bool("dry-run") {
		return in.result(c, output, func() { fmt.Fprint(in.out, w.Text) })
	}
	if err := w.Write(checkout, c.Bool("force")); err != nil {
		return err
	}
	file := filepath.Join(checkout, w.Path)
	output.Written = []string{file}
	return in.result(c, output, func() {
		in.out.row(good, len("wrote"), "wrote", file)
		fmt.Fprintf(in.out, `
Tell runners where to get Laneward: an archive from its "make dist", and that file's checksum.
  gh variable set LANEWARD_ARCHIVE --body URL_OR_PATH_IN_THIS_REPOSITORY
  gh variable set LANEWARD_SHA256 --body CHECKSUM

Then commit the workflow, and push bundles on any branch:
  mkdir -p %[1]s
  laneward bundle ID --thin -o %[1]s/ID.lane.tar.gz
`, w.Bundles)
	})
}
