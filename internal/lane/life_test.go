package lane_test

import (
	"flag"
	"fmt"
	"slices"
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
