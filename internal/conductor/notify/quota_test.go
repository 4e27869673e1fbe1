package notify

import (
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

func TestOfAllWaitsOnlyALanesOwnQuotaIsNews(t *testing.T) {
	pending, later := []lane.Status{lane.Pending}, time.Now().Add(time.Hour)
	for _, wait := range []*lane.Wait{
		nil, {Cause: "rate_limit", Until: later}, {Cause: "quota", Until: later, MetBy: "b"}, {Cause: "quota", Until: time.Now()},
	} {
		if isWanted(&lane.Lane{Status: lane.Pending, Wait: wait}, pending) {
			t.Errorf("%+v is news", wait)
		}
	}

	l := &lane.Lane{ID: "a", Status: lane.Pending, Wait: &lane.Wait{Cause: "quota", Until: later}}
	m := describe(l)
	if !isWanted(l, pending) || isWanted(l, []lane.Status{lane.Failed}) || m.Summary != "Lane a is out of quota" || !strings.Contains(m.Body, "waits until") {
		t.Errorf("got %q", m)
	}
	told := quotaNotices{}
	first, again := told.isNews(l), told.isNews(l)
	l.AddTokens(1, "m", lane.Tokens{Input: 1})
	if afterHeadway := told.isNews(l); !first || again || !afterHeadway {
		t.Errorf("news at first: %t; again: %t; after more calls: %t", first, again, afterHeadway)
	}
}

func TestALaneAtItsBudgetIsNamedSo(t *testing.T) {
	l := &lane.Lane{ID: "a", Status: lane.WaitingApproval, AgentResult: lane.AgentResult{OverBudget: true, Question: "more?"}}
	if got := describe(l); got != (Message{"Lane a is at its budget", "more?"}) {
		t.Errorf("got %q", got)
	}
}
