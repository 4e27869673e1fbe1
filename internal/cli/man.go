package cli

import (
	_ "embed" // for go:embed
	"io"
	"strings"
	"text/template"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/util/lazyregexp"
)

//go:embed man.roff
var manText string

func (in *invocation) man() *cli.Command {
	return &cli.Command{
		Name: "man", Category: groupSetup,
		Usage:       "print the manual page",
		Description: "To read it: laneward man | man -l -",
		Action:      func(c *cli.Context) error { return writeMan(in.out, c.App) },
	}
}

// A manEntry is a command that has no subcommands. Path is its full name, such as "laneward secret set".
type manEntry struct {
	*cli.Command
	Path string
}

func writeMan(w io.Writer, app *cli.App) error {
	page, err := template.New("man").Funcs(template.FuncMap{"roff": roff, "flag": manFlag}).Parse(manText)
	if err != nil {
		return err
	}
	groups := map[string][]manEntry{}
	for _, c := range app.VisibleCommands() {
		if c.Name != "help" {
			groups[c.Category] = append(groups[c.Category], manEntries(app.Name, c)...)
		}
	}
	return page.Execute(w, map[string]any{"App": app, "Groups": groups})
}

func manEntries(parent string, c *cli.Command) (entries []manEntry) {
	path := parent + " " + c.Name
	if len(c.Subcommands) == 0 {
		return []manEntry{{c, path}}
	}
	for _, sub := range c.VisibleCommands() {
		entries = append(entries, manEntries(path, sub)...)
	}
	return entries
}

// manFlag turns a flag's line in --help into a tagged paragraph of roff.
func manFlag(f cli.Flag) string {
	names, usage, _ := strings.Cut(f.String(), "\t")
	return ".TP\n.B " + roff(names) + "\n" + roff(usage)
}

// midSentenceBreak matches a line break that is there only to keep --help narrow.
var midSentenceBreak = lazyregexp.New(`\n([a-z0-9])`)

// roff escapes text, so that man neither obeys any of it nor prints its quotes and hyphens
// as typographic ones.
func roff(text string) string {
	text = midSentenceBreak.ReplaceAllString(text, " $1")
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, `"`, `\(dq`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n", "\n.br\n\\&").Replace(text)
}
