package lane

import "github.com/laneward/laneward/internal/util/fault"

// CheckDismiss returns an error if the lane is on its way to a verdict, and so asks nothing of the person.
func (l *Lane) CheckDismiss() error {
	queued := l.Status == Pending && l.Trouble == "" && !l.Paused
	if queued || l.Status == Running {
		return fault.Input("lane %s is %s, so there is nothing to dismiss", l.ID, l.Status).Hint("to stop it: laneward stop %s", l.ID)
	}
	return nil
}

// Dismiss takes the lane off the list of what needs the person, until its status next changes.
func (l *Lane) Dismiss() error {
	if err := l.CheckDismiss(); err != nil {
		return err
	}
	l.Dismissed = true
	return nil
}

// Undismiss takes Dismiss back.
func (l *Lane) Undismiss() { l.Dismissed = false }
