package lane_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
)

// The rules that TestEveryLifeOfALaneKeepsTheRules checks.

func (w *world) want(holds bool, complaint string) {
	if !holds {
		w.t.Fatalf("%s\nlane:  %s\ntruth: %+v", complaint, w.encode(), w.truth)
	}
}

var concluded = []lane.Status{lane.WaitingApproval, lane.Completed, lane.Failed}

// moves lists every change of status that a method may make. Other methods make none.
var moves = map[string]struct{ from, to []lane.Status }{
	"Start":          {append([]lane.Status{lane.Pending}, concluded...), []lane.Status{lane.Running}},
	"Interrupt":      {[]lane.Status{lane.Running}, []lane.Status{lane.Pending}},
	"SupervisorDied": {[]lane.Status{lane.Running}, []lane.Status{lane.Pending}},
	"EndAttempt":     {[]lane.Status{lane.Running}, concluded},
	"Conclude":       {[]lane.Status{lane.Running}, concluded},
	"Decide":         {[]lane.Status{lane.WaitingApproval}, []lane.Status{lane.Pending, lane.Completed, lane.Failed}},
	"Requeue":        {concluded, []lane.Status{lane.Pending}},
	"LoseAttempt":    {concluded, []lane.Status{lane.Pending}},
	"BeginRebase":    {concluded, []lane.Status{lane.Pending}},
}

func (w *world) do(method string, call func(*lane.Lane)) {
	w.try(method, func(l *lane.Lane) error {
		call(l)
		return nil
	})
}

// try calls a method that must succeed, checks the rules, and goes on with a lane that has been through JSON.
func (w *world) try(method string, call func(*lane.Lane) error) {
	before := *w.lane
	w.t.Log(method)
	if err := call(w.lane); err != nil {
		w.t.Fatalf("%s: %v", method, err)
	}
	w.checkStatus(method, before.Status)
	w.checkAttempts(method, &before)
	w.checkApprovalID()
	w.decode(w.encode())
}

func (w *world) checkStatus(method string, before lane.Status) {
	l, move := w.lane, moves[method]
	if l.Status != before {
		w.want(slices.Contains(move.from, before) && slices.Contains(move.to, l.Status), method+" moved the lane from "+string(before))
	}
	w.want((l.Verdict != nil) == slices.Contains(concluded, l.Status), "a verdict must exist exactly in the concluded states")
	w.want(!l.Paused || l.Status == lane.Pending, "a lane that is not pending is paused")
	if l.Verdict != nil {
		hasFailed := len(l.Verdict.Reasons) > 0 && !l.AsksForBudget()
		w.want(hasFailed == (l.Status == lane.Failed), "a verdict must have reasons exactly if the lane has failed, unless it is at its budget")
	}
	if l.Status == lane.Completed {
		w.want(w.truth.finished || l.Begun == 0, "the lane is completed, and its agent did not finish")
	}
}

func (w *world) checkAttempts(method string, before *lane.Lane) {
	l, judged := w.lane, method == "EndAttempt" || method == "Conclude"
	w.want(l.Attempts <= l.Begun && l.Begun <= l.Attempts+1, "Begun must be Attempts, or one more")
	w.want(l.Attempts >= before.Attempts || method == "LoseAttempt", "an attempt was taken back")
	w.want(judged == (len(l.NewVerdicts()) == 1), "each verdict must go to the history once")
	if l.Attempts <= before.Attempts && (l.Failures <= before.Failures || method == "BeginRebase") {
		return
	}
	w.want(judged && w.truth.ended, "an interruption cost an attempt")
	reasons := l.NewVerdicts()[0].Verdict.Reasons
	w.truth.spent++
	w.truth.final = len(reasons) == 0 || w.truth.gaveUp || hasKind(reasons, lane.KindGit) || hasKind(reasons, lane.KindOwnership)
}

func (w *world) checkBudget() {
	l, truth := w.lane, w.truth
	w.want(l.Usage.Tokens().Spent() == truth.calls, "tokens were lost, or counted twice")
	w.want(l.Budget.From == truth.granted, "the budget must be renewed exactly when the person grants that")
	mustAsk := l.Verdict != nil && truth.atBudget && !hasKind(l.Verdict.Reasons, lane.KindGit)
	w.want(l.AsksForBudget() == mustAsk, "a lane must ask for tokens exactly if its agent was stopped for want of them")
}

// checkPrompt looks at what the agent is about to be told.
func (w *world) checkPrompt(resume bool) {
	w.want(resume == w.truth.hasSession, "the agent must resume exactly if it has a session on this brief")
	prompt, heard := w.lane.Prompt(), 0
	if resume {
		prompt, heard = w.lane.News(), w.truth.heard
	}
	for i := range w.lane.Revisions {
		w.want(strings.Contains(prompt, revisionText(i)) == (i >= heard), "the agent must be told exactly the revisions that it has not worked through")
	}
}

func (w *world) checkApprovalID() {
	l := w.lane
	id := l.ApprovalID()
	w.want((id != "") == (l.Status == lane.WaitingApproval), "an approval id must exist exactly while the lane waits")
	if id == "" {
		return
	}
	w.want(l.Question() != "", "the lane waits, and has no question")
	question := fmt.Sprint("the question of run ", w.agentRuns)
	if l.AsksAboutTests() {
		question = "about the tree that " + l.Verdict.Tree
	}
	earlier, used := w.questions[id]
	w.want(!used || earlier == question, "the approval id was used for another question: "+earlier)
	w.questions[id] = question
}

// checkRefusedEvents calls every method that the lane's status rules out. The lane must just have been saved.
func (w *world) checkRefusedEvents() {
	l := w.lane
	if l.Status == lane.Running {
		w.want(l.Start() != nil, "a running lane started")
		w.want(l.Requeue() != nil, "a running lane was queued")
	} else {
		_, err := l.EndAttempt(new(lane.Verdict), w.maxAttempts)
		w.want(err != nil, "a lane that is not running ended an attempt")
		w.want(l.Conclude(new(lane.Verdict)) != nil, "a lane that is not running was concluded")
		w.want(l.Interrupt("an error") != nil, "a lane that is not running was interrupted")
	}
	if l.Status != lane.WaitingApproval {
		_, err := l.Decide(lane.Decision{Approved: true})
		w.want(err != nil, "a lane that does not wait took an answer")
	}
	w.want(slices.Equal(w.encode(), w.savedLane) && len(l.NewVerdicts()) == 0, "a refused event changed the lane")
}
