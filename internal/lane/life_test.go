package lane_test

import (
	"encoding/json"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/laneward/laneward/internal/lane"
)

// TestEveryLifeOfALaneKeepsTheRules gives one lane a random series of commands,
// cuts them short at random points, and checks the rules after each call of a method.
// To search further: go test -run EveryLife -rapid.seed=0 -rapid.checks=50000
func TestEveryLifeOfALaneKeepsTheRules(t *testing.T) {
	defaultFlag(t, "rapid.seed", "1")
	defaultFlag(t, "rapid.checks", "800")
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		t.Repeat(map[string]func(*rapid.T){
			"run":       w.when(w.run, lane.Pending, lane.Failed, lane.Completed),
			"conductor": w.when(w.runQueued, lane.Pending),
			"check":     w.when(w.check),
			"answer":    w.when(w.answer, lane.WaitingApproval),
			"retry":     w.when(w.retry, lane.Pending, lane.Failed),
			"revise":    w.when(w.revise),
			"rebase":    w.when(w.rebase),
			"stop":      w.when(w.stop),
			"reboot":    w.when(w.reboot),
		})
	})
}

// defaultFlag sets a flag for one test, unless the command line has set it.
func defaultFlag(t *testing.T, name, value string) {
	f := flag.Lookup(name)
	if f.Value.String() != f.DefValue {
		return
	}
	if err := f.Value.Set(value); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
}

// A world calls a lane's methods in the order that the packages runner, attempt and recovery do.
type world struct {
	t           *rapid.T
	maxAttempts int
	// budget is in model calls, or 0 for none.
	budget int64
	// calm makes it rare for a command to be cut short, so that the lane gets further.
	calm bool

	lane  *lane.Lane
	truth truth
	// A kill takes the lane and the truth back to what was last saved.
	savedLane  []byte
	savedTruth truth

	guardLog []lane.Refusal
	// agentRuns counts every start of the agent, also those that a kill or a power cut undid.
	agentRuns int
	// questions holds what each approval id has stood for.
	questions map[string]string
}

// truth is what has really happened to the lane, kept apart from the lane's own account.
type truth struct {
	// ended says that the current attempt came to its own end, and was not cut short.
	ended bool
	// finished says that its agent exited with code 0 and asked nothing.
	finished bool
	gaveUp   bool
	// triedGit and leftHazard are the rules that it broke and that the person has not excused.
	triedGit, leftHazard bool
	// spent counts the attempts since the person last gave the lane a full set.
	spent int
	// final says that the last of those allowed no retry.
	final bool

	// calls counts the model's answers, and granted those that it had given when the budget was last renewed.
	calls, granted int64
	// atBudget says that the agent's latest run ended at a refused call, and that the person has not answered.
	atBudget bool
	// hasSession says that a model has answered on the present brief, and heard how many revisions it has worked through there.
	hasSession bool
	heard      int
}

func newWorld(t *rapid.T) *world {
	w := &world{
		t: t, maxAttempts: rapid.IntRange(1, 3).Draw(t, "attempts"), calm: rapid.Bool().Draw(t, "calm"), questions: map[string]string{},
		budget: rapid.Int64Range(0, 2).Draw(t, "budget"), lane: &lane.Lane{ID: "a", Seed: "seed", Status: lane.Pending},
	}
	w.save()
	return w
}

// when makes an action of a command that applies in those statuses, or in all if none is given.
func (w *world) when(command func(), statuses ...lane.Status) func(*rapid.T) {
	return func(t *rapid.T) {
		if len(statuses) > 0 && !slices.Contains(statuses, w.lane.Status) {
			t.Skip()
		}
		w.t = t
		command()
		w.want(w.lane.Status != lane.Running, "the lane is left running")
	}
}

func pick[T any](w *world, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(w.t, label)
}

// sometimes is true one time in four. It tosses two coins, because rapid draws small integers more often than large ones.
func (w *world) sometimes(label string) bool {
	return rapid.Bool().Draw(w.t, label) && rapid.Bool().Draw(w.t, label+", second coin")
}

// The commands.

func (w *world) run() {
	w.recoverRefusals()
	w.do("RenewAttempts", (*lane.Lane).RenewAttempts)
	w.truth.spent, w.truth.final = 0, false
	if w.sometimes("another task") {
		w.do("SetSpec", func(l *lane.Lane) { l.SetSpec(l.Spec.With(lane.Spec{Brief: l.Spec.Brief + "More. "})) })
		w.do("ChangeTask", (*lane.Lane).ChangeTask)
		w.truth.hasSession = false
	}
	w.start()
	w.runAttempts()
}

func (w *world) runQueued() {
	if w.lane.Paused {
		return
	}
	w.start()
	if w.cutShort("while planning") {
		return
	}
	w.recoverRefusals()
	w.runAttempts()
}

func (w *world) check() {
	if w.lane.HasUnreadRevision() {
		return
	}
	w.recoverRefusals()
	accept := pick(w, "accept", "", "", lane.AcceptGit, lane.AcceptTests)
	w.do("Accept", func(l *lane.Lane) { l.Accept([]string{accept}) })
	if accept == lane.AcceptGit {
		w.truth.triedGit = false
	}
	w.do("BeginJudging", (*lane.Lane).BeginJudging)
	w.start()
	if w.cutShort("in a check") {
		return
	}
	verdict := w.judge()
	w.try("Conclude", func(l *lane.Lane) error { return l.Conclude(verdict) })
	w.save()
}

func (w *world) answer() {
	id, aboutTests := w.lane.ApprovalID(), w.lane.AsksAboutTests()
	approved := rapid.Bool().Draw(w.t, "approved")
	w.try("Decide", func(l *lane.Lane) error {
		decision, err := l.Decide(lane.Decision{Approved: approved})
		w.want(decision.ID == id, "the answer is on record under another id")
		return err
	})
	w.questions[id] = "answered"
	if approved && w.truth.atBudget {
		w.truth.granted = w.truth.calls
	}
	w.truth.atBudget = false
	switch {
	case !approved:
		w.want(w.lane.Status == lane.Failed, "a rejected lane has not failed")
	case aboutTests:
		w.want(w.lane.Status == lane.Completed, "approving its edits to tests did not complete the lane")
	default:
		w.want(w.lane.Status == lane.Pending, "an answered agent is not queued")
		w.truth.spent, w.truth.final = 0, false
	}
	w.save()
}

func (w *world) retry() {
	w.try("Requeue", (*lane.Lane).Requeue)
	w.truth.spent, w.truth.final = 0, false
	w.want(!w.lane.Paused, "a retried lane is still paused")
	w.save()
}

func (w *world) revise() {
	w.try("Requeue", (*lane.Lane).Requeue)
	w.truth.spent, w.truth.final = 0, false
	w.do("SetRevisions", func(l *lane.Lane) {
		if l.Attempts == l.Begun {
			l.ChangeTask()
		}
		l.SetRevisions(append(l.Revisions, lane.Revision{Text: revisionText(len(l.Revisions)), After: l.Begun}))
	})
	w.save()
}

func revisionText(index int) string { return fmt.Sprintf("<revision %d>", index) }

// rebase moves the lane, and leaves the judging to a later command.
func (w *world) rebase() {
	if w.lane.FailedInSetup() { // the new base may let it start
		w.truth.spent, w.truth.final = 0, false
	}
	w.try("BeginRebase", func(l *lane.Lane) error { return l.BeginRebase(lane.Base{Commit: l.Base + "+"}, nil, time.Time{}) })
	w.do("EndRebase", (*lane.Lane).EndRebase)
	w.save()
}

func (w *world) stop() {
	if w.sometimes("with a reason") {
		w.do("PauseFor", func(l *lane.Lane) { l.PauseFor("its settings differ") })
	} else {
		w.do("Pause", (*lane.Lane).Pause)
	}
	w.save()
}

func (w *world) reboot() {
	if !w.calm && w.sometimes("after a power cut") {
		w.cutPower()
	}
}

// cutPower is a power cut that loses some of the lane's work.
func (w *world) cutPower() {
	w.load()
	switch {
	case w.lane.Begun == 0:
	case w.lane.Verdict != nil:
		w.truth.spent = 0
	case w.lane.Attempts == w.lane.Begun:
		w.truth.spent = max(0, w.truth.spent-1)
	}
	w.truth.ended, w.truth.finished, w.truth.gaveUp, w.truth.final = false, false, false, false
	w.truth.atBudget, w.truth.hasSession = false, false
	w.try("LoseAttempt", (*lane.Lane).LoseAttempt)
	w.save()
}

// The steps of a run.

func (w *world) start() {
	w.try("Start", (*lane.Lane).Start)
	w.want(w.lane.Wait == nil, "a lane that has started still waits")
	w.save()
}

func (w *world) runAttempts() {
	for again := true; again; {
		if !w.lane.Judging && !w.attempt() {
			return
		}
		w.save()
		if w.cutShort("in the checks") {
			return
		}
		verdict := w.judge()
		w.try("EndAttempt", func(l *lane.Lane) (err error) {
			again, err = l.EndAttempt(verdict, w.maxAttempts)
			return err
		})
		w.want(again == (w.lane.Status == lane.Running), "the lane must stay running exactly if it is tried again")
		if w.lane.HasUnreadRevision() {
			w.want(again, "a revision is left unread")
			w.truth.spent, w.truth.final = 0, false
		} else {
			w.want(!again || len(verdict.Reasons) > 0, "work that passed is tried again")
		}
	}
	w.save()
}

// attempt runs setup and the agent, and reports false if it was cut short.
func (w *world) attempt() bool {
	if w.cutShort("before the attempt") {
		return false
	}
	w.want(w.truth.spent < w.maxAttempts, "the lane gets more attempts than it was given")
	w.want(!w.truth.final, "the agent runs again after an attempt that allows no retry")
	previous, verdictUnseen := w.lane.Begun, w.lane.VerdictUnseen
	w.truth.ended, w.truth.finished, w.truth.gaveUp, w.truth.atBudget = false, false, false, false
	w.do("BeginAttempt", (*lane.Lane).BeginAttempt)
	if w.lane.Begun > previous && !verdictUnseen {
		w.truth.triedGit, w.truth.leftHazard = false, false
	}
	w.save()
	if w.cutShort("in setup") {
		return false
	}
	if w.sometimes("slow setup") && w.sometimes("setup fails") {
		w.do("FailSetup", func(l *lane.Lane) { l.FailSetup(lane.SetupFailure([]string{"install"}, lane.Exit{Code: 1})) })
		w.truth.ended, w.truth.gaveUp = true, true
	} else if !w.runAgent() {
		return false
	}
	w.do("BeginJudging", (*lane.Lane).BeginJudging)
	return true
}

func (w *world) runAgent() bool {
	w.agentRuns++
	resume := w.lane.CanResume()
	w.checkPrompt(resume)
	w.do("StartAgent", func(l *lane.Lane) { l.StartAgent(int64(len(w.guardLog)), resume) })
	w.do("SetBudget", func(l *lane.Lane) { l.SetBudget(w.budget) })
	w.save()
	overBudget := w.budget > 0 && w.truth.calls >= w.truth.granted+w.budget
	isAnswered := !overBudget && !w.sometimes("no model answers")
	if isAnswered {
		w.callModel(resume)
	}
	if w.sometimes("calls git") {
		refusal := pick(w, "call", lane.Refusal{Argv: []string{"commit"}}, lane.Refusal{Argv: []string{"remote"}, ReadIntent: true})
		w.guardLog = append(w.guardLog, refusal)
		if !refusal.ReadIntent {
			w.truth.triedGit, w.savedTruth.triedGit = true, true // the log outlives a kill
		}
	}
	if w.cutShort("in the agent") {
		return false
	}
	if !overBudget && w.sometimes("calls too often") && w.sometimes("meets a limit") {
		w.meetLimit()
		return false
	}
	w.endAgent(overBudget)
	if isAnswered {
		w.do("LeaveSession", (*lane.Lane).LeaveSession)
		w.truth.heard = len(w.lane.Revisions)
	}
	if w.sometimes("adds files") && w.sometimes("leaves a repository") {
		w.do("RecordHazard", func(l *lane.Lane) { l.RecordHazard("sub/.git", "sub/.git is a repository") })
		w.truth.leftHazard = true
	}
	if w.cutShort("as the container closes") {
		return false
	}
	w.recordRefusals()
	return true
}

func (w *world) callModel(resumed bool) {
	w.do("AddTokens", func(l *lane.Lane) { l.AddTokens(l.Begun, "model", lane.Tokens{Input: 1}) })
	w.do("EnterSession", func(l *lane.Lane) { l.EnterSession("id", resumed) })
	w.truth.calls++
	if !resumed {
		w.truth.hasSession, w.truth.heard = true, 0
	}
	w.save()
}

func (w *world) meetLimit() {
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	w.do("BeginWait", func(l *lane.Lane) { l.BeginWait(lane.Wait{Cause: "overload"}, false, now) })
	w.recordRefusals()
	w.try("Interrupt", func(l *lane.Lane) error { return l.Interrupt("") })
	w.want(w.lane.Waiting(now) != nil && w.lane.Waiting(now.Add(time.Hour)) == nil, "a limit must hold the lane, and not for ever")
	w.save()
}

func (w *world) endAgent(overBudget bool) {
	end := lane.AgentEnd{OverBudget: overBudget}
	end.Exit = pick(w, "exit", lane.Exit{}, lane.Exit{Code: lane.ExitApproval}, lane.Exit{}, lane.Exit{Code: 1},
		lane.Exit{Code: lane.ExitNoRetry}, lane.Exit{TimedOutAfter: 1}, lane.Exit{SandboxEnded: true})
	if w.sometimes("asks") {
		end.Question = "APPROVAL REQUIRED"
	}
	if end.Exit.Code == 1 && w.sometimes("has a wrong key") {
		end.RefusedKey = "KEY"
	}
	w.do("EndAgent", func(l *lane.Lane) { l.EndAgent(end) })
	w.truth.ended, w.truth.atBudget = true, overBudget
	w.truth.finished = end.Exit.Passed() && end.Question == "" && !overBudget
	w.truth.gaveUp = end.Exit.Code == lane.ExitNoRetry || end.RefusedKey != "" || overBudget
}

func (w *world) recordRefusals() {
	w.do("RecordRefusals", func(l *lane.Lane) { l.RecordRefusals(w.guardLog[*l.GuardFrom:]) })
}

func (w *world) recoverRefusals() {
	if w.lane.GuardFrom != nil {
		w.recordRefusals()
		w.save()
	}
}

// judge returns a verdict as package judge would, on a tree that the person may have edited.
func (w *world) judge() *lane.Verdict {
	l := w.lane
	tree := pick(w, "tree", "edits tests", "strays", "passes", "fails", "edits other tests")
	v := &lane.Verdict{Tree: tree, Reasons: slices.Clone(l.AgentResult.Reasons)}
	switch {
	case tree == "strays":
		v.Reasons = append(v.Reasons, lane.UnownedPath("README"))
	case tree == "fails" && l.AgentResult.Finished():
		v.Reasons = append(v.Reasons, lane.CheckFailure("test", lane.Exit{Code: 1}))
	case tree == "edits tests", tree == "edits other tests":
		tried := len(v.Reasons) == 0 && l.AgentResult.Finished() && !slices.Contains(l.Spec.Accept, lane.AcceptTests)
		v.Tests = lane.TestEdits{Paths: []string{"a_test.go"}, Digest: tree, Tried: tried, Needed: tried}
	}
	brokeARule := w.truth.triedGit || w.truth.leftHazard
	w.want(hasKind(v.Reasons, lane.KindGit) == brokeARule, "a broken git rule must count exactly until it is accepted")
	return v
}

func hasKind(reasons []lane.Reason, kind lane.Kind) bool {
	return slices.ContainsFunc(reasons, func(r lane.Reason) bool { return r.Kind == kind })
}

// cutShort sometimes ends the command at that point, settles or recovers the lane, and reports whether it did.
func (w *world) cutShort(point string) bool {
	if !w.sometimes("cut short "+point) || w.calm && !w.sometimes("although calm") {
		return false
	}
	how := pick(w, "by", "kill", "SIGTERM", "stop", "error", "power cut")
	switch how {
	case "kill":
		w.load()
		w.try("SupervisorDied", (*lane.Lane).SupervisorDied)
	case "power cut":
		w.cutPower()
		w.try("SupervisorDied", (*lane.Lane).SupervisorDied)
	case "error": // as when a container will not end, which leaves its refusals in the log
		w.try("Interrupt", func(l *lane.Lane) error { return l.Interrupt("an error") })
	default:
		w.recoverRefusals()
		w.try("Interrupt", func(l *lane.Lane) error { return l.Interrupt("") })
	}
	if how == "stop" {
		w.do("Pause", (*lane.Lane).Pause)
	}
	w.save()
	return true
}

// The store.

func (w *world) save() {
	w.savedLane, w.savedTruth = w.encode(), w.truth
	w.checkBudget()
	w.checkRefusedEvents()
}

func (w *world) load() {
	w.decode(w.savedLane)
	w.truth = w.savedTruth
}

func (w *world) encode() []byte {
	record, err := json.Marshal(w.lane)
	if err != nil {
		w.t.Fatal(err)
	}
	return record
}

func (w *world) decode(record []byte) {
	w.lane = new(lane.Lane)
	if err := json.Unmarshal(record, w.lane); err != nil {
		w.t.Fatal(err)
	}
}

// The rules.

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
