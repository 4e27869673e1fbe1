package lane_test

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

// The steps of a run in TestEveryLifeOfALaneKeepsTheRules.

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
