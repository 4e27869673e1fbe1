package allowlist

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/poll"
)

// An Update gives a gate its new policy. version is the last change that the policy includes.
type Update func(policy netgate.Policy, version int64) error

// A Follower keeps the gates of one subject up to date with `allow` and `revoke`, made in any process.
type Follower struct {
	lists   *Lists
	subject lane.Subject
	ctx     context.Context // ends at Stop
	stop    func()

	mu      sync.Mutex // held for a whole update
	updates []Update
	known   Registries
	version int64 // of the policy that the gates have
	// unreadable says that the gates lack the entries of a broken settings file, until that is mended.
	unreadable bool
}

// Follow returns a Follower for gates that start out with the policy in from. Add
// the gates, and then Start it.
func (a *Lists) Follow(subject lane.Subject, from Resolved) *Follower {
	ctx, cancel := context.WithCancel(context.Background())
	return &Follower{lists: a, subject: subject, ctx: ctx, stop: cancel, known: maps.Clone(from.Registries), version: from.Version}
}

// Add adds a gate.
func (f *Follower) Add(update Update) { f.updates = append(f.updates, update) }

// Start follows changes until Stop. The gates have each within poll.Interval.
func (f *Follower) Start() {
	versions, stopWatching := f.lists.Store.WatchPolicy()
	var following sync.WaitGroup
	following.Go(func() {
		for version := range versions {
			// Nothing announces that a broken settings file has been mended, so keep trying.
			for !f.has(version) {
				f.CatchUp()
				if f.has(version) || poll.Pause(f.ctx, poll.Interval) != nil {
					break
				}
			}
		}
	})
	cancel := f.stop
	f.stop = func() {
		cancel()
		stopWatching()
		following.Wait()
	}
}

// Stop returns once no update is under way.
func (f *Follower) Stop() { f.stop() }

// has reports whether the gates have all that this version of the policy allows.
func (f *Follower) has(version int64) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return version <= f.version && !f.unreadable
}

// CatchUp updates the gates now, if the policy has changed. If the store cannot be read, the next call tries again.
func (f *Follower) CatchUp() {
	f.mu.Lock()
	defer f.mu.Unlock()
	a := f.lists
	version, err := a.Store.PolicyVersion(context.Background())
	if err != nil || version == f.version && !f.unreadable {
		return
	}
	settings, loadErr := config.LoadReadableFor(a.Dirs, f.subject)
	if loadErr != nil && version == f.version {
		return // still broken
	}
	list, err := a.Of(context.Background(), f.subject, settings)
	if err != nil {
		return
	}
	f.version, f.unreadable = version, loadErr != nil
	slog.Debug("policy changed", "lane", f.subject.Lane, "version", version, "settings_unreadable", f.unreadable)

	// First without the presets that are new, since a revoke must not wait for a registry to answer.
	ready := list
	ready.Entries = slices.DeleteFunc(slices.Clone(list.Entries), func(entry string) bool {
		return rule.IsPreset(entry) && f.known[entry].Allowed == nil
	})
	err = f.apply(settings, ready)
	if len(ready.Entries) < len(list.Entries) {
		err = f.apply(settings, list)
	}
	if loadErr != nil {
		a.Progress.Warn(f.subject.Lane, unreadableWarning(loadErr))
	}
	if err != nil && f.ctx.Err() == nil {
		a.Progress.Warn(f.subject.Lane, "updating its network policy: "+err.Error())
	}
}

// apply updates the gates even if a preset cannot be expanded; that preset then allows nothing.
func (f *Follower) apply(settings config.Settings, list List) error {
	policy, failures := f.lists.policyOf(f.ctx, f.subject, settings, f.known, list)
	for _, update := range f.updates {
		failures = errors.Join(failures, update(policy, f.version))
	}
	return failures
}
