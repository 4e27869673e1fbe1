package cli

import (
	"embed"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/util/fault"
)

// Each script asks `laneward __complete WORD...` what may follow the words so far.
//
//go:embed completion
var completionScripts embed.FS

func (in *invocation) completion() *cli.Command {
	return &cli.Command{
		Name: "completion", Category: groupSetup, ArgsUsage: "SHELL",
		Usage:       "print the completion script for bash, zsh or fish",
		Description: "In bash or zsh: source <(laneward completion bash)\nIn fish: laneward completion fish | source",
		Action: func(c *cli.Context) error {
			script, err := completionScripts.ReadFile("completion/laneward." + c.Args().First())
			if err != nil {
				return fault.Input("there is no completion for %q", c.Args().First()).Hint("choose bash, zsh or fish")
			}
			_, err = in.out.Write(script)
			return err
		},
	}
}

func (in *invocation) complete() *cli.Command {
	return &cli.Command{
		Name: "__complete", Hidden: true, SkipFlagParsing: true, HideHelp: true,
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			words := c.Args().Slice()
			if len(words) == 0 {
				return nil
			}
			current := words[len(words)-1]
			ids, err := r.Store.IDs(c.Context)
			presets, _ := config.Agents(r.Dirs) // with broken settings, these are the built-in ones
			for _, candidate := range candidates(c.App, words[:len(words)-1], current, ids, presets.Names()) {
				if strings.HasPrefix(candidate, current) {
					fmt.Fprintln(in.out, candidate)
				}
			}
			return err
		}),
	}
}

// candidates lists what may complete the word current, given the words before it. If it
// returns nothing, the shell offers file names.
func candidates(app *cli.App, before []string, current string, ids, presets []string) (names []string) {
	cmd, path, err := findCommand(app.Commands, before)
	if cmd == nil {
		cmd = &cli.Command{Subcommands: app.Commands, Flags: app.Flags}
	}
	previous := ""
	if len(before) > len(path) {
		previous = before[len(before)-1]
	}
	switch {
	case err != nil || slices.Contains(before, "--"):
		return nil
	case previous == "--lane":
		return ids
	case previous == "--agent":
		return presets
	case strings.HasPrefix(previous, "-") && takesValue(cmd, previous):
		return nil
	case strings.HasPrefix(current, "-"):
		for _, flag := range cmd.Flags {
			names = append(names, "--"+flag.Names()[0])
		}
	case strings.HasPrefix(strings.TrimPrefix(cmd.ArgsUsage, "["), "ID") && cmd.Name != "add":
		return ids
	case cmd.ArgsUsage == "SHELL":
		return []string{"bash", "fish", "zsh"}
	default:
		for _, sub := range cmd.VisibleCommands() {
			names = append(names, sub.Name)
		}
	}
	return names
}
