package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/toolhost"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/tools/convert"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

var toolLaneFlag = &cli.StringFlag{Name: "lane", Usage: "use the policy of the lane `ID`, not this repository's"}

func (in *invocation) tool() *cli.Command {
	return &cli.Command{
		Name: "tool", Category: groupNetwork, ArgsUsage: "[NAME] [KEY=VALUE...]", Flags: []cli.Flag{toolLaneFlag, jsonFlag},
		Usage:       "call a network tool in a container of its own; with no name, list the tools",
		Description: "Exits 1 if the call fails, and 10 if it waits for approval.",
		Action: in.withToolbox(person, func(c *cli.Context, box *toolhost.Toolbox) error {
			if !c.Args().Present() {
				return in.result(c, box.Tools.List(), func() { in.listTools(box.Tools.List()) })
			}
			tool, err := box.Tools.Find(c.Args().First())
			if err != nil {
				return err
			}
			args, err := tools.ParseArguments(tool, c.Args().Tail())
			if err != nil {
				return err
			}
			result := box.Tools.Call(c.Context, tool.Name, args)
			if c.Err() != nil {
				return context.Cause(c.Context)
			}
			return errors.Join(in.result(c, result, func() { in.showResult(result) }), exitOf(result))
		}),
	}
}

// withToolbox makes an action of a function that uses the tools. Outside a
// repository they have the policy that holds everywhere.
func (in *invocation) withToolbox(caller func() string, action func(*cli.Context, *toolhost.Toolbox) error) cli.ActionFunc {
	return in.withRunner(func(c *cli.Context, r *runner.Runner) error {
		scope := allowlist.Scope{Lane: c.String("lane"), Dir: "."}
		if c.IsSet("lane") && scope.Lane == "" {
			return misuse(c.Command.Name, "--lane needs a value")
		}
		if scope.Lane == "" {
			if _, err := r.Repo(c.Context, "."); fault.IsInput(err) {
				in.step("", fmt.Sprintf("%v, so only your own settings apply", err))
				scope.Everywhere = true
			}
		}
		box, err := r.Tools.Open(c.Context, scope, caller())
		if err != nil {
			return err
		}
		return errors.Join(action(c, box), box.Close())
	})
}

func (in *invocation) listTools(list []tools.Tool) {
	for _, t := range list {
		fmt.Fprintf(in.out, "%s%s\n    %s\n", in.out.paint(bold, t.Name), strings.TrimPrefix(t.Usage(), t.Name), plain.Line(t.Description))
	}
}

// showResult prints what came from the network, so as plain text.
func (in *invocation) showResult(result tools.Result) {
	if result.Result != "" {
		fmt.Fprintln(in.out, strings.TrimSuffix(plain.Text(result.Result), "\n"))
	}
	if !result.Success {
		in.fail(errors.New(result.Error))
	}
}

func exitOf(result tools.Result) error {
	switch {
	case result.Success:
		return nil
	case result.ApprovalID != "":
		return exitCode(exitApproval)
	}
	return exitCode(exitFailed)
}

// toolConvert and toolSearch are the processes that tools start for themselves.
func (in *invocation) toolConvert() *cli.Command {
	return &cli.Command{Name: convert.Command, Hidden: true, Action: func(*cli.Context) error { return convert.Work(os.Stdin, os.Stdout) }}
}

func (in *invocation) toolSearch() *cli.Command {
	return &cli.Command{Name: toolhost.SearchCommand, Hidden: true, Action: in.asHelper(func(c *cli.Context, r *runner.Runner, ready func(string)) error {
		return r.Tools.ServeSearch(c.Context, os.Stdin, func() { ready("") })
	})}
}
