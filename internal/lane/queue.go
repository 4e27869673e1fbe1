package lane

import (
	"fmt"
	"slices"
)

// Queue is what decides whether a pending lane may start.
type Queue struct {
	Running []*Lane
	// Slots is how many lanes may run at once.
	Slots int
	// Status returns "" for an id that no lane has.
	Status func(id string) Status
}

// BlockedBy says what keeps l from starting, or returns "".
func (q Queue) BlockedBy(l *Lane) string {
	switch {
	case l.Status != Pending:
		return "it is " + string(l.Status)
	case l.Partial:
		return "it is being created"
	case l.Paused:
		return "it is stopped: laneward retry " + l.ID
	}
	if id, status := l.Awaits(q.Status); id != "" {
		return fmt.Sprintf("it comes after %s, which %s", id, status.Predicate())
	}
	if rival := l.Rival(q.Running); rival != nil {
		return fmt.Sprintf("its paths overlap those of %s, which is running", rival.ID)
	}
	if len(q.Running) >= q.Slots {
		return fmt.Sprintf("MAX_ACTIVE_LANES is %d, and that many are running", q.Slots)
	}
	return ""
}

// Troubled says why the conductor last could not run l, or returns "".
func (l *Lane) Troubled() string {
	switch {
	case l.Trouble == "":
		return ""
	case l.Paused:
		return fmt.Sprintf("it could not be run: %s; once that is mended: laneward retry %s", l.Trouble, l.ID)
	}
	return "it could not be run: " + l.Trouble
}

// Predicate ends a sentence about a lane in that status. "" stands for no lane.
func (s Status) Predicate() string {
	switch s {
	case "":
		return "is gone"
	case Failed:
		return "has failed"
	case WaitingApproval:
		return "waits for approval"
	}
	return "is " + string(s)
}

// Awaits returns the first lane that l comes after and that is not completed.
// Once l has started from them, what becomes of them no longer matters.
func (l *Lane) Awaits(status func(id string) Status) (string, Status) {
	for _, id := range l.Spec.After {
		if s := status(id); s != Completed && !l.Stacked {
			return id, s
		}
	}
	return "", ""
}

// Rival returns one of running that is in l's repository and owns overlapping paths, or nil.
func (l *Lane) Rival(running []*Lane) *Lane {
	i := slices.IndexFunc(running, func(other *Lane) bool {
		return other.ID != l.ID && other.Repository == l.Repository && other.Spec.Owned.Overlaps(l.Spec.Owned)
	})
	if i < 0 {
		return nil
	}
	return running[i]
}
