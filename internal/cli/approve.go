package cli

import (
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/plain"
)

func (in *invocation) approve() *cli.Command {
	return in.decision("approve", "[ID] [TEXT...]", "answer a lane's question, renew its budget, or let a tool call run; with no id, list what waits", true)
}

func (in *invocation) reject() *cli.Command {
	return in.decision("reject", "ID [TEXT...]", "refuse a tool call, or what a lane asks, which fails it", false)
}

func (in *invocation) decision(name, args, usage string, approved bool) *cli.Command {
	return &cli.Command{
		Name: name, Category: groupQueue, ArgsUsage: args, Usage: usage, Flags: []cli.Flag{jsonFlag},
		Action: in.withRunner(func(c *cli.Context, r *runner.Runner) error {
			if !c.Args().Present() {
				return in.listWaiting(c, r)
			}
			d, err := r.Decide(c.Context, c.Args().First(), approved, strings.Join(c.Args().Tail(), " "), person())
			if err != nil {
				return err
			}
			err = in.result(c, d, func() {
				id, _, _ := strings.Cut(d.ID, ":") // a lane's approval id starts with the lane's id
				switch {
				case d.Result != nil:
					in.err.say(d.ID, "approved "+d.Question)
					in.showResult(*d.Result)
				case tools.IsApprovalID(d.ID):
					in.out.say(d.ID, "rejected, so it will not run")
				case d.Status == lane.Completed:
					in.out.say(id, "approved, so it is completed: laneward apply "+id)
				case approved && d.Budget:
					in.out.say(id, "granted its budget again; "+nextStepWhenPending(r, id))
				case d.Budget:
					in.out.say(id, "granted no more tokens, so it has failed, with its work kept: laneward diff "+id)
				case approved:
					in.out.say(id, "approved; "+nextStepWhenPending(r, id))
				default:
					in.out.say(id, "rejected, so it has failed; to have its agent try again: laneward retry "+id)
				}
			})
			if err == nil && d.Result != nil {
				return exitOf(*d.Result)
			}
			return err
		}),
	}
}

// listWaiting prints the lanes' questions, then the tool calls with their exact arguments.
func (in *invocation) listWaiting(c *cli.Context, r *runner.Runner) error {
	lanes, err := r.Store.In(c.Context, lane.WaitingApproval)
	if err != nil {
		return err
	}
	calls, err := r.Tools.Approvals(c.Context)
	if err != nil {
		return err
	}
	questions := []map[string]any{}
	for _, l := range lanes {
		questions = append(questions, map[string]any{"id": l.ApprovalID(), "lane_id": l.ID, "question": l.Question(), "asks_for_budget": l.AsksForBudget()})
	}
	return in.result(c, map[string]any{"waiting_approval": questions, "tool_calls": calls}, func() {
		for _, l := range lanes {
			lines := strings.Split(l.Question(), "\n")
			in.out.say(l.ID, plain.Line(lines[0]))
			for _, line := range lines[1:] {
				in.out.say("", "    "+plain.Line(line))
			}
		}
		for _, call := range calls {
			in.out.say(call.ID, fmt.Sprintf("%s asks, until %s, to run %s", plain.Line(call.Caller), call.Expires.Local().Format(time.TimeOnly), call.Question()))
		}
		if len(lanes)+len(calls) == 0 {
			in.step("", "nothing waits for approval")
		}
	})
}

// nextStepWhenPending tells the person what to run for a lane that has just become pending.
func nextStepWhenPending(r *runner.Runner, id string) string {
	if r.Store.Conductor() != nil {
		return "queued: laneward logs -f " + id
	}
	return "pending: laneward run " + id + ", or: laneward serve"
}
