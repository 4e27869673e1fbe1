package channel

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/conductor/notify"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/tools"
	"github.com/laneward/laneward/internal/util/plain"
)

const (
	pollInterval = time.Second
	// The characters that are shown of a lane's question, and of any other text.
	maxQuestion = 3500
	maxDetail   = 400
)

// watch starts to announce what needs a person, in whichever process it happens.
func (s *session) watch(ctx context.Context) {
	s.work.Go(func() {
		ends := []lane.Status{lane.WaitingApproval, lane.Failed, lane.Completed}
		if err := notify.Follow(ctx, s.Runner, ends, func(l *lane.Lane, m notify.Message) { s.announce(ctx, laneNotice(l, m)) }); err != nil && ctx.Err() == nil {
			s.trouble(err)
		}
	})
	s.work.Go(func() {
		blocked, told := &blockWatch{read: report.TrafficSince, looked: time.Now()}, map[string]bool{}
		for tick := time.Tick(pollInterval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
			}
			// A failed read is tried again at the next turn.
			now := time.Now()
			if running, err := s.Runner.Store.In(ctx, lane.Running); err == nil {
				for _, m := range blocked.look(running, now) {
					s.announce(ctx, m)
				}
			}
			if calls, err := s.Runner.Tools.Approvals(ctx); err == nil {
				told = s.announceCalls(ctx, calls, told)
			}
		}
	})
}

// announceCalls tells of the calls that are new, and returns the ids of all.
func (s *session) announceCalls(ctx context.Context, calls []tools.Approval, told map[string]bool) map[string]bool {
	waiting := map[string]bool{}
	for _, call := range calls {
		if waiting[call.ID] = true; !told[call.ID] {
			s.announce(ctx, toolNotice(call))
		}
	}
	return waiting
}

func laneNotice(l *lane.Lane, brief notify.Message) (m Message) {
	if m = m.say("%s:", brief.Summary); l.Status == lane.WaitingApproval {
		m = m.question(l.Question(), l.ApprovalID())
	} else {
		m = m.quote(brief.Body, maxDetail)
	}
	if l.Verdict == nil {
		return m
	}
	m = m.findings(l)
	var hosts hostList
	for _, b := range l.Verdict.Blocked {
		if !strings.HasPrefix(b.Fix, "laneward allow") {
			continue // such as a private address
		}
		if target, err := rule.ParseTarget(b.Host); err == nil {
			b.Host = target.Entry()
		}
		hosts.add(b.Host)
	}
	if hosts.entries != nil {
		m = m.say("It was blocked on these hosts. To allow one:").hosts(l.ID, hosts)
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
		for _, reason := range v.Tests.Reasons[:min(len(v.Tests.Reasons), 1)] {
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

// toolNotice never shortens the arguments, which are what is approved.
func toolNotice(call tools.Approval) (m Message) {
	return m.say("A tool call by %s waits for approval, for %.0f minutes:", call.Caller, time.Until(call.Expires).Minutes()).
		quote(call.Question(), math.MaxInt).answers(call.ID)
}

func (m Message) question(text, id string) Message { return m.quote(text, maxQuestion).answers(id) }

func (m Message) answers(id string) Message {
	return m.literal("/approve %s", id).literal("/reject %s", id)
}
