// Package conductor starts pending lanes as soon as they are free to run.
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
)

const (
	// pollInterval is how soon the conductor sees what other processes did.
	pollInterval = 40 * time.Millisecond
	// roundsInterval is how often it looks for stranded lanes, which write nothing.
	roundsInterval = time.Second
	// maxTroubles is how often in a row a lane may meet an error that is not its
	// own before it is stopped. The waits between double from a second.
	maxTroubles = 6
)

// Slots reads the value of MAX_ACTIVE_LANES.
func Slots(value string) (int, error) {
	if value = strings.TrimSpace(value); value == "" {
		return store.DefaultSlots, nil
	}
	n, err := strconv.Atoi(value)
	if err != nil || n < 1 || n > 256 {
		return 0, fault.Input("MAX_ACTIVE_LANES: %.20q is not a number from 1 to 256", value)
	}
	return n, nil
}

// Conductor runs the lanes of one Runner, whose conductor it must have claimed to be.
type Conductor struct {
	Runner *runner.Runner
	Slots  int
	// Ended hears of each run's end; its report may be nil. Warn hears of the conductor's own errors.
	Ended func(id string, report *report.Lane, err error)
	Warn  func(laneID, message string)

	active   map[string]*lane.Lane
	setbacks map[string]setback
	results  chan result
	// The last errors that Warn was told of, while they last.
	recoveryError, queueError string
}

// A setback keeps a lane that could not be run from being tried again at once.
type setback struct {
	count int
	until time.Time
	// recorded says that the lane's record tells of it, until the person queues the lane anew.
	recorded bool
}

type result struct {
	id     string
	report *report.Lane
	err    error
}

// Run conducts until ctx ends. Then it hands its lanes back as pending, which
// costs them no attempt, and waits for that.
func (c *Conductor) Run(ctx context.Context) error {
	c.active, c.setbacks, c.results = map[string]*lane.Lane{}, map[string]setback{}, make(chan result, c.Slots)
	turns, err := c.Runner.Store.WatchEvents(ctx, pollInterval)
	if err != nil {
		return err
	}
	// Whichever signal ends the conductor, nobody has stopped its lanes by hand.
	lanes, handBack := context.WithCancelCause(context.WithoutCancel(ctx))
	slog.Debug("conductor started", "slots", c.Slots)
	var lastRound time.Time
	var worked bool
	for events := range turns {
		due := slices.ContainsFunc(events, frees)
		for len(c.results) > 0 {
			c.finish(<-c.results)
			due, worked = true, true
		}
		if time.Since(lastRound) >= roundsInterval {
			_, err := c.Runner.Recovery.ResetStranded(ctx, recovery.Reset{})
			c.warn(ctx, &c.recoveryError, err)
			due = due || lastRound.IsZero() || len(c.setbacks) > 0 || c.queueError != ""
			lastRound = time.Now()
		}
		if due && ctx.Err() == nil {
			c.warn(ctx, &c.queueError, c.startFree(lanes))
		}
		if worked && len(c.active) == 0 {
			worked = false
			go debug.FreeOSMemory() // left to itself, an idle process keeps its garbage for minutes
		}
	}
	slog.Debug("conductor stopping", "active", len(c.active))
	handBack(sandbox.Interrupt{Signal: syscall.SIGTERM})
	for len(c.active) > 0 {
		c.finish(<-c.results)
	}
	return nil
}

// frees reports whether a lane may have become free to start by e.
func frees(e store.Event) bool { return e.Moved || e.Status == lane.Pending }

// startFree starts each lane that nothing holds back, oldest first.
func (c *Conductor) startFree(ctx context.Context) error {
	queue, err := c.Runner.Store.Queue(ctx, c.Slots)
	if err != nil {
		return err
	}
	// A lane that was started a moment ago is not running yet, and has its slot all the same.
	for id, l := range c.active {
		if !slices.ContainsFunc(queue.Running, func(other *lane.Lane) bool { return other.ID == id }) {
			queue.Running = append(queue.Running, l)
		}
	}
	if len(queue.Running) >= c.Slots {
		return nil
	}
	pending, err := c.Runner.Store.In(ctx, lane.Pending)
	if err != nil {
		return err
	}
	maps.DeleteFunc(c.setbacks, func(id string, s setback) bool {
		i := slices.IndexFunc(pending, func(l *lane.Lane) bool { return l.ID == id })
		return c.active[id] == nil && (i < 0 && queue.Status(id) != lane.Running || i >= 0 && s.recorded && pending[i].Trouble == "")
	})
	for _, l := range pending {
		if c.active[l.ID] != nil || time.Now().Before(c.setbacks[l.ID].until) || queue.BlockedBy(l) != "" {
			continue
		}
		c.active[l.ID], queue.Running = l, append(queue.Running, l)
		last := c.setbacks[l.ID].count+1 >= maxTroubles
		slog.Debug("conductor started a lane", "lane", l.ID, "active", len(c.active), "earlier_errors", c.setbacks[l.ID].count)
		go func() {
			report, err := c.Runner.RunQueued(ctx, l.ID, last)
			c.results <- result{l.ID, report, err}
		}()
	}
	return nil
}

func (c *Conductor) finish(r result) {
	delete(c.active, r.id)
	s := c.setbacks[r.id]
	_, interrupted := errors.AsType[sandbox.Interrupt](r.err)
	slog.Debug("conductor's run ended", "lane", r.id, "ok", r.err == nil, "interrupted", interrupted, "busy", errors.Is(r.err, store.ErrBusy))
	switch {
	case errors.Is(r.err, store.ErrBusy): // a run or a shell in a terminal
		c.setbacks[r.id] = setback{s.count, time.Now().Add(roundsInterval), s.recorded}
		return
	case r.err == nil || interrupted || r.report != nil && r.report.Stopped:
		delete(c.setbacks, r.id)
	default:
		wait := time.Second << min(s.count, maxTroubles-1)
		c.setbacks[r.id] = setback{s.count + 1, time.Now().Add(wait), r.report != nil && r.report.HeldBy != ""}
	}
	c.Ended(r.id, r.report, r.err)
}

// warn tells of an error once, however many rounds it lasts.
func (c *Conductor) warn(ctx context.Context, last *string, err error) {
	if err == nil {
		*last = ""
	} else if err.Error() != *last && ctx.Err() == nil {
		*last = err.Error()
		c.Warn("", *last)
	}
}
