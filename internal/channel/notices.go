package channel

import (
	"context"
	"math"
	"time"

	"github.com/laneward/laneward/internal/conductor/notify"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/report/wording"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/plain"
)

const (
	pollInterval = time.Second
	// A message shows this many characters of a lane's question, and of any other quoted text.
	maxQuestion = 3500
	maxDetail   = 400
)

// announceLanes announces each lane that ends, asks a question or is out of quota, whichever process runs it.
func (s *session) announceLanes(ctx context.Context) {
	wanted := []lane.Status{lane.WaitingApproval, lane.Failed, lane.Completed, lane.Pending}
	err := notify.Follow(ctx, s.Runner, wanted, func(l *lane.Lane, m notify.Message) { s.announce(ctx, laneNotice(l, m)) })
	if err != nil && ctx.Err() == nil {
		s.warn(err)
	}
}

// announceHostsAndCalls announces blocked hosts and tool calls that wait for approval. It has
// to poll, because neither writes an event. A read that fails is tried again at the next tick.
func (s *session) announceHostsAndCalls(ctx context.Context) {
	blocked := &blockWatch{read: report.TrafficSince, lastPoll: time.Now()}
	announced := map[string]bool{}
	tick := time.Tick(pollInterval)
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
		now := time.Now()
		if running, err := s.Runner.Store.In(ctx, lane.Running); err == nil {
			for _, m := range blocked.poll(running, now) {
				s.announce(ctx, m)
			}
		}
		if calls, err := s.Runner.Tools.Approvals(ctx); err == nil {
			announced = s.announceCalls(ctx, calls, announced)
		}
	}
}

// announceCalls announces the calls whose ids are not in announced, and returns the ids of all calls.
func (s *session) announceCalls(ctx context.Context, calls []tools.Approval, announced map[string]bool) map[string]bool {
	waiting := map[string]bool{}
	for _, call := range calls {
		waiting[call.ID] = true
		if !announced[call.ID] {
			s.announce(ctx, toolNotice(call))
		}
	}
	return waiting
}

// laneNotice expands a lane's desktop notification with its question, findings and blocked hosts.
func laneNotice(l *lane.Lane, short notify.Message) Message {
	m := Message{}.say("%s:", short.Summary)
	switch {
	case l.AsksForBudget():
		m = m.budgetQuestion(l.Question(), l.ApprovalID())
	case l.Status == lane.WaitingApproval:
		m = m.question(l.Question(), l.ApprovalID())
	case notify.MetQuota(l):
		m = m.wait(short.Body, l.ID)
	default:
		m = m.quote(short.Body, maxDetail)
	}
	for _, row := range wording.Usage(report.UsageOf(l.Usage), report.BudgetOf(l)) {
		m = m.say("Its %s: %s", row.Label, row.Text)
	}
	if l.Verdict == nil {
		return m
	}
	m = m.findings(l)
	var list blockedList
	for _, b := range l.Verdict.Blocked {
		if b.Entry != "" || b.Reason != "" {
			list.add(b)
		}
	}
	if list.shown != nil {
		m = m.say("It was blocked on these hosts. To allow one:").blocked(l.ID, list)
	}
	return m
}

// findings adds what a verdict holds beyond its headline.
func (m Message) findings(l *lane.Lane) Message {
	v := l.Verdict
	if l.Status == lane.Pending { // the verdict is that of an earlier attempt
		return m
	}
	if l.AsksAboutTests() {
		if len(v.Tests.Reasons) > 0 {
			reason := v.Tests.Reasons[0]
			m = m.say("Without those edits:").quote(reason.Detail+"\n"+reason.Output, maxDetail)
		}
	} else if len(v.Tests.Paths) > 0 {
		m = m.say("It changed these tests:").quote(plain.Some(v.Tests.Paths), maxDetail)
	}
	if len(v.Ignored) > 0 {
		m = m.say("Not in the change, since git ignores them:").quote(plain.Some(v.Ignored), maxDetail)
	}
	for _, reason := range l.Reasons() {
		if reason.Fix != "" {
			return m.say("To let it pass, in a terminal:").quote(reason.Fix, maxDetail)
		}
	}
	return m
}

// toolNotice asks for approval of a tool call. It never shortens the arguments, because the
// person must see all that they approve.
func toolNotice(call tools.Approval) (m Message) {
	return m.say("A tool call by %s waits for approval, for %.0f minutes:", call.Caller, time.Until(call.Expires).Minutes()).
		quote(call.Question(), math.MaxInt).answers(call.ID)
}

func (m Message) question(text, id string) Message { return m.quote(text, maxQuestion).answers(id) }

// budgetQuestion does not quote text, since the words are Laneward's and not the agent's.
func (m Message) budgetQuestion(text, id string) Message {
	return m.say("%s", text).say("Its work is unfinished, and nothing was checked.").answers(id)
}

// wait adds the sentence of a lane that waits for the API, and the commands that end the wait.
func (m Message) wait(sentence, laneID string) Message {
	return m.literal("%s", sentence).say("That has cost it no attempt. To try now, or to pause it:").
		literal("/retry %s", laneID).literal("/stop %s", laneID)
}

// answers adds the commands that answer the approval id.
func (m Message) answers(id string) Message {
	return m.literal("/approve %s", id).literal("/reject %s", id)
}
