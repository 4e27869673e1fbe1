package lane

import (
	"fmt"
	"slices"
	"time"
)

// Queue holds what is needed to decide whether a pending lane may start.
type Queue struct {
	Running []*Lane
	// Slots is how many lanes may run at once on this machine, and RemoteSlots how many on the
	// cluster. That is 0 if the person has none, and a remote lane then says so when it starts.
	Slots, RemoteSlots int
	// Status looks up the status of another lane. It returns "" if no lane has that id.
	Status func(id string) Status
}

// BlockedBy returns a sentence that says what keeps l from starting, or "" if it may start.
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
	if now := time.Now(); l.Waiting(now) != nil {
		return l.Wait.Sentence(now)
	}
	if rival := l.Rival(q.Running); rival != nil {
		return fmt.Sprintf("its paths overlap those of %s, which is running", rival.ID)
	}
	here, remote := q.countRunning()
	switch {
	case !l.Spec.IsRemote() && here >= q.Slots:
		return fmt.Sprintf("MAX_ACTIVE_LANES is %d, and that many are running", q.Slots)
	case l.Spec.IsRemote() && q.RemoteSlots > 0 && remote >= q.RemoteSlots:
		return fmt.Sprintf("kubernetes.max_active is %d, and that many are on the cluster", q.RemoteSlots)
	}
	return ""
}

// IsFull reports whether no slot is free, here or on the cluster.
func (q Queue) IsFull() bool {
	here, remote := q.countRunning()
	return here >= q.Slots && remote >= q.RemoteSlots
}

func (q Queue) countRunning() (here, remote int) {
	for _, l := range q.Running {
		if l.Spec.IsRemote() {
			remote++
		}
	}
	return len(q.Running) - remote, remote
}

// Troubled returns l.Trouble as a sentence for the person, or "" if there is none.
func (l *Lane) Troubled() string {
	switch {
	case l.Trouble == "":
		return ""
	case l.Paused:
		return fmt.Sprintf("it could not be run: %s; once that is mended: laneward retry %s", l.Trouble, l.ID)
	}
	return "it could not be run: " + l.Trouble
}

// Predicate returns the words that follow a lane's name to give its status, such as
// "has failed". The empty status stands for a lane that does not exist.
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

// Awaits returns the id and status of the first lane in l.Spec.After that is not
// completed, or "" if there is none. Once l has taken in their changes, it waits for none of them.
func (l *Lane) Awaits(statusOf func(id string) Status) (string, Status) {
	if l.Stacked {
		return "", ""
	}
	for _, id := range l.Spec.After {
		if status := statusOf(id); status != Completed {
			return id, status
		}
	}
	return "", ""
}

// Rival returns a lane among running that l must not run beside, because it is in
// the same repository and their owned paths overlap. It returns nil if there is none.
func (l *Lane) Rival(running []*Lane) *Lane {
	i := slices.IndexFunc(running, func(other *Lane) bool {
		return other.ID != l.ID && other.Repository == l.Repository && other.Spec.Owned.Overlaps(l.Spec.Owned)
	})
	if i < 0 {
		return nil
	}
	return running[i]
}
