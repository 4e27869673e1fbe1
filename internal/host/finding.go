package host

import (
	"errors"
	"fmt"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

// The statuses of a Finding.
const (
	OK = "ok"
	// Warn means that lanes run but less well, or that the check could not be made.
	Warn = "warn"
	// Fail means that lanes do not run.
	Fail = "fail"
)

// Finding is the result of one check.
type Finding struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix"`
	// Stuck says that the check could not be finished, because Podman cannot go on.
	Stuck bool `json:"-"`
}

// A check is the name of one of Doctor's checks. Its methods make that check's
// Finding.
type check string

func (c check) ok(format string, args ...any) Finding   { return c.finding(OK, format, args) }
func (c check) warn(format string, args ...any) Finding { return c.finding(Warn, format, args) }
func (c check) fail(format string, args ...any) Finding { return c.finding(Fail, format, args) }

func (c check) failWith(err error) Finding {
	f := c.fail("%v", err).withFix(fault.HintOf(err))
	f.Stuck = errors.Is(err, engine.ErrStuck)
	return f
}

// skipped returns the Finding of a check that was not made because what it needs is
// missing.
func (c check) skipped(what string) Finding { return c.warn("not checked: it needs %s", what) }

func (c check) finding(status, format string, args []any) Finding {
	return Finding{Name: string(c), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func (f Finding) withFix(advice string) Finding {
	f.Fix = advice
	return f
}

// firstFailure turns the first finding that failed into an error.
func firstFailure(findings ...Finding) error {
	for _, f := range findings {
		if f.Status == Fail {
			return fault.Host("%s: %s", f.Name, f.Detail).Hint("%s", f.Fix)
		}
	}
	return nil
}
