package store

import (
	"context"
	"encoding/json"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/filelock"
)

// DefaultSlots is how many lanes run at once unless MAX_ACTIVE_LANES says otherwise.
const DefaultSlots = 3

// Conductor describes the process that starts pending lanes. That process keeps
// a file locked, and this is the file's content.
type Conductor struct {
	PID   int    `json:"pid"`
	Slots int    `json:"max_active_lanes"`
	URL   string `json:"url"`
}

// ClaimConductor makes this process the only conductor of this state, until release.
func (s *Store) ClaimConductor(ctx context.Context, c Conductor) (release func(), err error) {
	// Another process may have the lock for a moment, only to see whether anyone does.
	release, err = filelock.TryFor(ctx, s.dirs.ConductorLock(), time.Second)
	if err != nil {
		if first := s.Conductor(); first != nil {
			return nil, fault.Input("a conductor is running already: process %d, at %s", first.PID, first.URL).Hint("use that one, or stop it first")
		}
		return nil, err
	}
	data, _ := json.Marshal(c) // numbers and a string always encode
	if err := os.WriteFile(s.dirs.ConductorLock(), data, 0o600); err != nil {
		release()
		return nil, err
	}
	return release, nil
}

// Conductor returns the running conductor, or nil.
func (s *Store) Conductor() *Conductor {
	if !filelock.IsTaken(s.dirs.ConductorLock()) {
		return nil
	}
	c := &Conductor{Slots: DefaultSlots}
	if data, err := os.ReadFile(s.dirs.ConductorLock()); err == nil {
		_ = json.Unmarshal(data, c) // it may be only just starting
	}
	return c
}

// HubPort returns the port that the hub listens on now, or 0.
func (s *Store) HubPort() uint16 {
	c := s.Conductor()
	if c == nil {
		return 0
	}
	address, _ := netip.ParseAddrPort(strings.TrimPrefix(c.URL, "http://")) // there is none until it listens
	return address.Port()
}

// IsUnfollowed reports whether l has a Job that no process follows, which one does under the lane's lock. A conductor
// counts even without that lock: it takes up every Job that nobody follows, and tries again after an error.
func (s *Store) IsUnfollowed(l *lane.Lane) bool {
	return l.Job != nil && s.Conductor() == nil && !filelock.IsTaken(LockPath(s.dirs, l.ID))
}
