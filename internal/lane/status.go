package lane

import "fmt"

// Status is the state that a lane is in. docs/architecture.md has the diagram.
type Status string

// The states of a lane.
const (
	Pending         Status = "pending"
	Running         Status = "running"
	WaitingApproval Status = "waiting_approval"
	Completed       Status = "completed"
	Failed          Status = "failed"
)

// moveTo checks and makes every change of status. A lane can become running or
// pending from any other state. It can reach the rest only from running, by a
// verdict, or from waiting_approval, by an answer.
func (l *Lane) moveTo(next Status) error {
	startsOver := next == Running || next == Pending
	mayConclude := l.Status == Running || l.Status == WaitingApproval
	if next == l.Status || !startsOver && !mayConclude {
		return fmt.Errorf("lane %s cannot go from %s to %s", l.ID, l.Status, next)
	}
	if startsOver {
		l.Verdict = nil
	}
	if next == Running {
		l.Paused, l.Trouble, l.Wait = false, "", nil
	}
	l.Status, l.Dismissed = next, false
	return nil
}

// Start makes the lane running, which withdraws its verdict.
func (l *Lane) Start() error { return l.moveTo(Running) }

// Interrupt makes a running lane pending again, without a verdict. trouble is
// the error that caused it, or "" if the lane was only stopped.
func (l *Lane) Interrupt(trouble string) error {
	if l.Status != Running {
		return fmt.Errorf("lane %s is %s, and cannot be interrupted", l.ID, l.Status)
	}
	l.Trouble = trouble
	return l.moveTo(Pending)
}

// Pause keeps the conductor from starting a pending lane. It does nothing to any other.
func (l *Lane) Pause() {
	if l.Status == Pending {
		l.Paused = true
	}
}

// PauseFor is Pause with a reason for the person to read.
func (l *Lane) PauseFor(trouble string) {
	if l.Status == Pending {
		l.Paused, l.Trouble, l.Dismissed = true, trouble, false
	}
}

// Requeue makes a lane that is not running pending, with all its attempts ahead of it.
func (l *Lane) Requeue() error {
	if l.Status == Running {
		return fmt.Errorf("lane %s is running", l.ID)
	}
	l.RenewAttempts()
	l.Paused, l.Trouble, l.Dismissed = false, "", false
	if l.Status == Pending {
		return nil
	}
	return l.moveTo(Pending)
}

// RenewAttempts gives the lane all its attempts again. If it had failed, the next attempt is told why.
func (l *Lane) RenewAttempts() {
	if l.Status == Failed {
		l.LastFailure = union(l.LastFailure, l.Verdict.Reasons) // Conclude has kept only what the agent had no chance to mend
	}
	l.Failures = 0
	l.Judging = l.AwaitsVerdict()
}

// SupervisorDied records that the process which had locked the lane is gone.
// A running lane becomes pending, unless it goes on in its Job.
func (l *Lane) SupervisorDied() error {
	l.Published, l.Recovered = nil, true
	if l.Status != Running || l.Job != nil {
		return nil
	}
	return l.moveTo(Pending)
}

// StraysRemoved records that no container of a supervisor that died is left.
func (l *Lane) StraysRemoved() { l.Recovered = false }
