// Package conductor starts pending lanes as soon as they are free to run.
// Claim the role with Store.ClaimConductor, fill in a Conductor, and call its Run.
package conductor

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/recovery"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/runner"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
)

const (
	// pollInterval is how soon the conductor sees what other processes did.
	pollInterval = 40 * time.Millisecond
	// recoveryInterval is how often it looks for lanes whose supervisor has died. That writes no event.
	recoveryInterval = time.Second
	// maxErrors is how many times in a row a lane may fail to run before it is stopped. This
	// counts errors such as a broken engine, and not failed verdicts. The wait between two tries
	// starts at a second, and doubles.
	maxErrors = 6
)

// Slots parses the value of MAX_ACTIVE_LANES: how many lanes may run at once.
func Slots(value string) (int, error) {
	value = strings.TrimSpace(value)
	if value == "" {
		return store.DefaultSlots, nil
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > 256 {
		return 0, fault.Input("MAX_ACTIVE_LANES: %.20q is not a number from 1 to 256", value)
	}
	return n, nil
}

// Conductor runs the pending lanes of one Runner.
type Conductor struct {
	Runner *runner.Runner
	// Slots is how many lanes run at once on this machine. The person's settings have the number for the cluster.
	Slots int
	// Ended is called at the end of each run of a lane. The result may be nil.
	Ended func(id string, result *report.Lane, err error)
	// Warn is called with the conductor's own errors.
	Warn func(laneID, message string)

	// active holds the lanes that this conductor is running.
	active   map[string]*lane.Lane
	backoffs map[string]backoff
	endings  chan ending
	// waitEnds is when the first of the pending lanes' waits for their API ends, or zero.
	waitEnds time.Time
	// othersFollow says that another process runs a remote lane. No event would announce its death.
	othersFollow bool
	// These hold the text of an error for as long as it keeps occurring; see warnOnce.
	recoveryError, queueError string
}

// A backoff keeps a lane that could not be run from being tried again at once.
type backoff struct {
	errorCount int
	until      time.Time
	// recorded says that the error is also in the lane's record, as Lane.Trouble. If it has
	// gone from there, the person has retried the lane, and the backoff ends.
	recorded bool
}

// An ending is what Runner.RunQueued returned for a lane.
type ending struct {
	id     string
	result *report.Lane
	err    error
}

// Run starts lanes until ctx ends. Then it interrupts those that are running, and waits
// until they are pending again. That costs them no attempt. Remote lanes go on in their Jobs.
func (c *Conductor) Run(ctx context.Context) error {
	c.active = map[string]*lane.Lane{}
	c.backoffs = map[string]backoff{}
	c.endings = make(chan ending, c.Slots)
	batches, err := c.Runner.Store.WatchEvents(ctx, pollInterval)
	if err != nil {
		return err
	}
	// Lanes get a context of their own, which always ends as if by SIGTERM. A lane that saw
	// the conductor's SIGINT would count as stopped by the person, and not start again.
	lanesCtx, interruptLanes := context.WithCancelCause(context.WithoutCancel(ctx))
	slog.Debug("conductor started", "slots", c.Slots)

	var lastRecovery time.Time
	var hasGarbage bool
	for events := range batches {
		checkQueue := slices.ContainsFunc(events, mayUnblock)
		if !c.waitEnds.IsZero() && time.Now().After(c.waitEnds) {
			checkQueue, c.waitEnds = true, time.Time{}
		}
		for len(c.endings) > 0 {
			c.finish(<-c.endings)
			checkQueue = true
			hasGarbage = true
		}
		if time.Since(lastRecovery) >= recoveryInterval {
			_, err := c.Runner.Recovery.ResetStranded(ctx, recovery.Reset{})
			c.warnOnce(ctx, &c.recoveryError, err)
			// No event announces the first pass, the end of a backoff, or that the queue can be read again.
			checkQueue = checkQueue || lastRecovery.IsZero() || len(c.backoffs) > 0 || c.queueError != "" || c.othersFollow
			lastRecovery = time.Now()
		}
		if checkQueue && ctx.Err() == nil {
			err := c.startReady(lanesCtx)
			c.warnOnce(ctx, &c.queueError, err)
		}
		if hasGarbage && len(c.active) == 0 {
			hasGarbage = false
			go debug.FreeOSMemory() // an idle process would keep that memory for minutes
		}
	}

	slog.Debug("conductor stopping", "active", len(c.active))
	interruptLanes(sandbox.Interrupt{Signal: syscall.SIGTERM})
	for len(c.active) > 0 {
		c.finish(<-c.endings)
	}
	return nil
}

// mayUnblock reports whether some lane may be able to start because of e.
func mayUnblock(e store.Event) bool { return e.Moved || e.Status == lane.Pending }

// startReady starts each pending lane that nothing blocks, oldest first.
func (c *Conductor) startReady(ctx context.Context) error {
	queue, err := c.Runner.Store.Queue(ctx, c.Slots)
	if err != nil {
		return err
	}
	// A lane that was started a moment ago takes a slot, though the store does not show it as running yet.
	for id, l := range c.active {
		if findLane(queue.Running, id) == nil {
			queue.Running = append(queue.Running, l)
		}
	}
	c.followJobs(ctx, queue.Running)
	if queue.IsFull() {
		return nil
	}
	pending, err := c.Runner.Store.In(ctx, lane.Pending)
	if err != nil {
		return err
	}
	c.dropStaleBackoffs(queue, pending)
	for _, l := range pending {
		if wait := l.Waiting(time.Now()); wait != nil && (c.waitEnds.IsZero() || wait.Until.Before(c.waitEnds)) {
			c.waitEnds = wait.Until
		}
		if c.active[l.ID] != nil || time.Now().Before(c.backoffs[l.ID].until) || queue.BlockedBy(l) != "" {
			continue
		}
		queue.Running = append(queue.Running, l)
		c.start(ctx, l)
	}
	return nil
}

// followJobs takes up each remote lane that an earlier process has left on the cluster.
func (c *Conductor) followJobs(ctx context.Context, running []*lane.Lane) {
	c.othersFollow = false
	for _, l := range running {
		switch {
		case !l.Spec.IsRemote() || c.active[l.ID] != nil:
		case l.Job == nil || filelock.IsTaken(store.LockPath(c.Runner.Dirs, l.ID)):
			c.othersFollow = true
		case time.Now().After(c.backoffs[l.ID].until):
			c.start(ctx, l)
		}
	}
}

// dropStaleBackoffs forgets the errors of lanes that the person has retried, and of those
// that are neither pending nor running.
func (c *Conductor) dropStaleBackoffs(queue lane.Queue, pending []*lane.Lane) {
	maps.DeleteFunc(c.backoffs, func(id string, b backoff) bool {
		if c.active[id] != nil {
			return false
		}
		if l := findLane(pending, id); l != nil {
			return b.recorded && l.Trouble == ""
		}
		return queue.Status(id) != lane.Running
	})
}

// findLane returns the lane with that id, or nil.
func findLane(lanes []*lane.Lane, id string) *lane.Lane {
	for _, l := range lanes {
		if l.ID == id {
			return l
		}
	}
	return nil
}

// start runs l in a goroutine, which sends to c.endings when it is done.
func (c *Conductor) start(ctx context.Context, l *lane.Lane) {
	c.active[l.ID] = l
	earlierErrors := c.backoffs[l.ID].errorCount
	lastTry := earlierErrors+1 >= maxErrors
	slog.Debug("conductor started a lane", "lane", l.ID, "active", len(c.active), "earlier_errors", earlierErrors)
	go func() {
		result, err := c.Runner.RunQueued(ctx, l.ID, lastTry)
		c.endings <- ending{id: l.ID, result: result, err: err}
	}()
}

// finish frees a lane's slot, and sets a backoff if the lane could not be run.
func (c *Conductor) finish(e ending) {
	delete(c.active, e.id)
	_, interrupted := errors.AsType[sandbox.Interrupt](e.err)
	busy := errors.Is(e.err, store.ErrBusy)
	stopped := e.result != nil && e.result.Stopped
	slog.Debug("conductor's run ended", "lane", e.id, "ok", e.err == nil, "interrupted", interrupted, "busy", busy)

	b := c.backoffs[e.id]
	switch {
	case busy:
		// A run or a shell in some terminal has the lane. That is no error, so it is not counted or reported.
		b.until = time.Now().Add(recoveryInterval)
		c.backoffs[e.id] = b
		return
	case e.err == nil || interrupted || stopped:
		delete(c.backoffs, e.id)
	default:
		wait := time.Second << min(b.errorCount, maxErrors-1)
		c.backoffs[e.id] = backoff{errorCount: b.errorCount + 1, until: time.Now().Add(wait), recorded: e.result != nil && e.result.HeldBy != ""}
	}
	c.Ended(e.id, e.result, e.err)
}

// warnOnce passes err to Warn, unless it is the same as the previous one, whose text is in last.
func (c *Conductor) warnOnce(ctx context.Context, last *string, err error) {
	if err == nil {
		*last = ""
	} else if err.Error() != *last && ctx.Err() == nil {
		*last = err.Error()
		c.Warn("", *last)
	}
}
