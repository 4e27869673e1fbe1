package channel

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/conductor/notify"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// A request is a trusted sender's command.
type request struct {
	// name is the command, such as /allow. by is the name under which the sender's action is recorded.
	name, by string
	// first is the word after the name, and rest all that follows that.
	first, rest string
}

type action func(*session, context.Context, request) (Message, error)

type command struct {
	name, usage, help string
	// slow makes the command run in the background, so that later ones need not wait for it.
	slow bool
	run  action
}

// entryUsage is that of /allow and /revoke. METHODS is one word, such as GET,HEAD.
const entryUsage = "[METHODS] DOMAIN[/PATH] [LANE]"

var commands = []command{
	{name: "/lanes", help: "what runs, and what waits for you", run: (*session).lanes},
	{name: "/allow", usage: entryUsage, help: "for one lane, or else for every repository", run: (*session).setAllowed},
	{name: "/revoke", usage: entryUsage, help: "take an entry away", run: (*session).setAllowed},
	{name: "/approve", usage: "ID [TEXT…]", help: "answer a question, renew a budget, or let a tool call run", slow: true, run: (*session).decide},
	{name: "/reject", usage: "ID [TEXT…]", help: "refuse it; a lane then fails", run: (*session).decide},
	{name: "/stop", usage: "LANE", help: "interrupt a lane, and keep its work", slow: true, run: (*session).stop},
	{name: "/retry", usage: "LANE", help: "queue a lane again, or end its wait", run: (*session).retry},
	{name: "/revise", usage: "LANE TEXT…", help: "send a correction to its agent", slow: true, run: (*session).revise},
	{name: "/tools", help: "list the tools", run: withToolbox((*session).listTools)},
	{name: "/tool", usage: "NAME [KEY=VALUE…]", help: "call one", slow: true, run: withToolbox((*session).callTool)},
}

func (c command) String() string { return strings.TrimSpace(c.name + " " + c.usage) }

// matchesUsage reports whether r has as many words as the command takes.
func (c command) matchesUsage(r request) bool {
	given := len(strings.Fields(r.first + " " + r.rest))
	if c.usage == "" {
		return given == 0
	}
	// Only the first word is asked for here, and "…" allows any number.
	return given > 0 && (given <= len(strings.Fields(c.usage)) || strings.Contains(c.usage, "…"))
}

func nextWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if i := strings.IndexFunc(text, unicode.IsSpace); i >= 0 {
		return text[:i], strings.TrimSpace(text[i:])
	}
	return text, ""
}

// runCommand runs the command that a trusted sender wrote, and replies.
func (s *session) runCommand(ctx context.Context, in Incoming) {
	r := request{by: s.Name + ":" + in.Sender}
	r.name, r.rest = nextWord(in.Text)
	r.name, _, _ = strings.Cut(strings.ToLower(r.name), "@") // a chat app's menu sends /lanes@BOT
	r.first, r.rest = nextWord(r.rest)
	i := slices.IndexFunc(commands, func(c command) bool { return c.name == r.name })
	if i < 0 {
		s.reply(ctx, in.Sender, help())
		return
	}
	c := commands[i]
	run := func() {
		m, err := c.run(s, ctx, r)
		if err != nil {
			m = Message{}.say("%s did not work:", c.name).quote(fault.Line(err, "\n"), maxDetail)
		}
		s.reply(ctx, in.Sender, m)
	}
	switch {
	case !c.matchesUsage(r):
		s.reply(ctx, in.Sender, Message{}.say("Write it as:").literal("%s", c))
	case !c.slow:
		run()
	case len(s.background) == cap(s.background):
		s.reply(ctx, in.Sender, Message{}.say("%d commands are still running. Send it again when one has answered.", maxBackground))
	default:
		s.background <- struct{}{}
		s.work.Go(func() {
			run()
			<-s.background
		})
	}
}

func help() (m Message) {
	for _, c := range commands {
		m = m.say("%s: %s", c, c.help)
	}
	return m
}

func (s *session) setAllowed(ctx context.Context, r request) (m Message, err error) {
	entry, rest := config.CutEntry(strings.Fields(r.first + " " + r.rest))
	if len(rest) > 1 {
		return m.say("Write it as:").literal("%s %s", r.name, entryUsage), nil
	}
	if entry, err = config.ParseEntry(entry); err != nil {
		return nil, err
	}
	scope := allowlist.Scope{Everywhere: true}
	if len(rest) == 1 {
		scope = allowlist.Scope{Lane: rest[0]}
	}
	result, err := s.Runner.Allowlists.Set(ctx, scope, entry, r.name == "/allow", r.by)
	if err != nil {
		return nil, err
	}
	text := result.String()
	if result.Lane != "" {
		text = "Lane " + result.Lane + ": " + text
	}
	m = m.literal("%s", text)
	if result.Warning != "" {
		m = m.literal("warning: %s", result.Warning)
	}
	return m, nil
}

// decide answers a question, given its approval id. Given only a lane's id, it shows the
// question and decides nothing, because the lane may ask something else by the time that a
// message arrives.
func (s *session) decide(ctx context.Context, r request) (m Message, err error) {
	id, _, isApprovalID := strings.Cut(r.first, ":")
	if !isApprovalID {
		l, err := s.Runner.Recovery.Get(ctx, id)
		if err != nil {
			return nil, err
		}
		if l.Status != lane.WaitingApproval {
			return m.say("Lane %s is %s, and asks nothing.", id, statusText(l.Status, l.Verdict.NothingChecked())), nil
		}
		if l.AsksForBudget() {
			return m.say("Nothing was decided: an answer names its question. Lane %s is at its budget:", id).budgetQuestion(l.Question(), l.ApprovalID()), nil
		}
		return m.say("Nothing was decided: an answer names its question. Lane %s asks:", id).question(l.Question(), l.ApprovalID()), nil
	}
	d, err := s.Runner.Decide(ctx, r.first, r.name == "/approve", r.rest, r.by)
	switch {
	case err != nil:
		return nil, err
	case d.Result != nil:
		return toolResult(*d.Result), nil
	case d.Status == lane.Completed:
		return m.say("Approved. Lane %s is completed.", id), nil
	case d.Approved && d.Budget:
		return m.say("Lane %s has its budget again, and is queued to go on.", id), nil
	case d.Approved:
		return m.say("Approved. Lane %s is queued to go on.", id), nil
	}
	return m.say("Rejected %s.", r.first), nil
}

func (s *session) stop(ctx context.Context, r request) (m Message, err error) {
	interrupted, err := s.Runner.Stop(ctx, r.first)
	if err != nil {
		return nil, err
	}
	// The lane may have come to its verdict first, and then nothing was stopped.
	l, err := s.Runner.Recovery.Get(ctx, r.first)
	switch {
	case interrupted && errors.Is(err, store.ErrNotFound):
		return m.say("Lane %s was stopped while it was being made.", r.first), nil
	case err != nil:
		return nil, err
	case !l.Paused:
		return m.say("Lane %s was not stopped: it is %s.", l.ID, statusText(l.Status, l.Verdict.NothingChecked())), nil
	case !interrupted:
		return m.say("Lane %s was not running, and will not start by itself.", l.ID), nil
	}
	return m.say("Lane %s is stopped, with its work kept. To go on:", l.ID).literal("/retry %s", l.ID), nil
}

func (s *session) retry(ctx context.Context, r request) (m Message, err error) {
	if err := s.Runner.Retry(ctx, r.first); err != nil {
		return nil, err
	}
	return m.say("Lane %s is queued.", r.first), nil
}

func (s *session) revise(ctx context.Context, r request) (m Message, err error) {
	revised, err := s.Runner.Revise(ctx, r.first, r.rest, r.by)
	if err != nil {
		return nil, err
	}
	if revised.Status == lane.Running {
		return m.say("Lane %s is running, and reads that at its next attempt.", r.first), nil
	}
	return m.say("Lane %s is queued with your revision.", r.first), nil
}

func statusText(status lane.Status, nothingChecked bool) string {
	if status == lane.Completed && nothingChecked {
		return string(status) + notify.ButNothingChecked
	}
	return string(status)
}

// maxListed bounds the lanes in each state, and the tool calls, that /lanes shows.
const maxListed = 8

func (s *session) lanes(ctx context.Context, _ request) (m Message, err error) {
	calls, err := s.Runner.Tools.Approvals(ctx)
	if err != nil {
		return nil, err
	}
	for _, call := range calls[:min(len(calls), maxListed)] {
		m = append(m, toolNotice(call)...).say("")
	}
	if more := len(calls) - maxListed; more > 0 {
		m = m.say("Further tool calls that wait: %d", more).say("")
	}
	groups, err := s.Runner.Reports.Board(ctx, "", func(lane.Status) int { return maxListed })
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		for _, card := range group.Lanes {
			m = m.card(card)
		}
		if more := group.Total - len(group.Lanes); more > 0 {
			m = m.say("…and %d more %s", more, group.Status)
		}
	}
	if m == nil {
		m = m.say("There are no lanes.")
	}
	return m, nil
}

// card adds one lane to the list of /lanes.
func (m Message) card(card report.Card) Message {
	status := statusText(card.Status, card.NothingChecked)
	if card.Remote {
		status += ", remote"
	}
	if state := wording.JobState(card.Job); state != "" {
		status += ", " + state
	}
	if card.Tokens > 0 {
		status += ", " + plain.Tokens(card.Tokens) + " tokens"
	}
	m = m.say("%s: %s", card.ID, status)
	switch {
	case card.AsksForBudget:
		return m.budgetQuestion(card.Note, card.ApprovalID)
	case card.ApprovalID != "":
		return m.question(card.Note, card.ApprovalID)
	case card.Job != nil && card.Job.HeldBy != "":
		return m.quote(card.Job.HeldBy, maxDetail)
	}
	return m.quote(cmp.Or(card.Note, card.Title), maxDetail)
}
