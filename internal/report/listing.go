package report

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// A listing is what a lane's allowlist holds now.
type listing struct {
	entries rule.Set // with presets expanded
	api     netgate.API
	widened rule.Set // api.Widened
}

func (r *Reader) listingOf(ctx context.Context, l *lane.Lane) (listing, error) {
	settings, _ := config.LoadFor(r.Dirs, l.Subject()) // broken settings list nothing, and must not hide the log
	list, err := r.Allowlists.Of(ctx, l.Subject(), settings)
	if err != nil {
		return listing{}, err
	}
	expanded := r.expansion.get(l.ID, list.Entries, func() []string {
		// A preset that cannot be expanded allows nothing. The answer is kept, so a caller that leaves must not spoil it.
		entries, _ := r.Allowlists.Expand(context.WithoutCancel(ctx), l.Subject(), settings, allowlist.Registries{}, list.Entries)
		return entries
	})
	entries, err := rule.NewSet(expanded)
	if err != nil {
		return listing{}, err
	}
	widened, err := rule.NewSet(list.API.Widened)
	return listing{entries: entries, api: list.API, widened: widened}, err
}

// hasHost reports whether the lane may send anything at all to the host of t.
func (l listing) hasHost(t netlog.Traffic) bool {
	target := TargetOf(t)
	if _, ok := l.entries.Match(target); ok {
		return true
	}
	// Only the agent gets its API. If that was refused as unlisted, setup, a check or a tool asked.
	return target == l.api.Target() && !l.api.Revoked && !t.Unlisted()
}

// hasRequest reports whether an entry allows req.
func (l listing) hasRequest(t rule.Target, req rule.Request) bool {
	entries := l.entries
	if t.Host == l.api.Host {
		entries = l.widened
	}
	_, ok := rule.FirstAllowing(entries.Rules(t), req)
	return ok
}

// An expansionCache keeps each lane's expanded list for a minute. Expanding a preset
// runs a package tool, and the dashboard asks again and again.
type expansionCache struct {
	mu     sync.Mutex
	byLane map[string]expansion
	since  time.Time
}

type expansion struct{ entries, expanded []string }

// get calls expand unless it has a recent answer for these entries of the lane.
func (c *expansionCache) get(laneID string, entries []string, expand func() []string) []string {
	if !slices.ContainsFunc(entries, rule.IsPreset) {
		return entries
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.since) > time.Minute {
		c.byLane, c.since = map[string]expansion{}, time.Now()
	}
	if !slices.Equal(c.byLane[laneID].entries, entries) {
		c.byLane[laneID] = expansion{entries, expand()}
	}
	return c.byLane[laneID].expanded
}
