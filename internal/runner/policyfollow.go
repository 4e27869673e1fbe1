package runner

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// A policyWatcher keeps one gate up to date with `allow` and `revoke`. It runs
// beside the lane's holder, so it keeps to copies.
type policyWatcher struct {
	runner *Runner
	lane   lane.Lane
	known  registries
	update func(netgate.Policy) error
	// version is that of the policy that the gate has.
	version int64
	// unreadable says that the gate lacks the entries of a broken file, until that is mended.
	unreadable bool
}

func (r *Runner) watchPolicy(l *lane.Lane, p *plan, update func(netgate.Policy) error) *policyWatcher {
	return &policyWatcher{runner: r, lane: *l, known: maps.Clone(p.registries), update: update, version: p.policyVersion}
}

// look updates the gate if the policy has changed. What fails to be read from
// the store is tried again at the next call.
func (w *policyWatcher) look(ctx context.Context) {
	r, l := w.runner, &w.lane
	version, err := r.store.PolicyVersion(context.WithoutCancel(ctx))
	if err != nil || version == w.version && !w.unreadable {
		return
	}
	settings, loadErr := r.readableSettings(l)
	if loadErr != nil && version == w.version {
		return // still broken
	}
	list, err := r.allowlistOf(context.WithoutCancel(ctx), l, settings)
	if err != nil {
		return
	}
	w.version, w.unreadable = version, loadErr != nil

	// First without presets that are new, since a revoke must not wait for a registry.
	ready := list
	ready.entries = slices.DeleteFunc(slices.Clone(list.entries), func(entry string) bool {
		return rule.IsPreset(entry) && w.known[entry].Allowed == nil
	})
	err = w.apply(ctx, settings, ready)
	if len(ready.entries) < len(list.entries) {
		err = w.apply(ctx, settings, list)
	}
	if loadErr != nil {
		r.progress.Warn(l.ID, unreadableWarning(loadErr))
	}
	if err != nil && ctx.Err() == nil {
		r.progress.Warn(l.ID, "updating its network policy: "+err.Error())
	}
}

// apply updates the gate even if a preset cannot be expanded, which then allows nothing.
func (w *policyWatcher) apply(ctx context.Context, settings config.Settings, list allowlist) error {
	policy, expandErr := w.runner.resolve(ctx, &w.lane, settings, w.known, list)
	updateErr := w.update(policy)
	return errors.Join(expandErr, updateErr)
}

// followPolicy returns a function that keeps the lane's own gate up to date.
// It notes each policy that the gate has, for `net check`: the files may have
// been edited since the gate read them.
func (r *Runner) followPolicy(l *lane.Lane, p *plan, update func(netgate.Policy) error) func(context.Context) {
	var w *policyWatcher
	w = r.watchPolicy(l, p, func(policy netgate.Policy) error {
		if err := update(policy); err != nil {
			return err
		}
		notePolicy(&w.lane, policyNote{w.version, policy})
		return nil
	})
	notePolicy(l, policyNote{p.policyVersion, p.policy})
	return w.look
}

// A policyNote is the policy that a lane's gate last had.
type policyNote struct {
	Version int64
	Policy  netgate.Policy
}

func policyNotePath(l *lane.Lane) string { return filepath.Join(l.Dir, "policy.json") }

// notePolicy does not fail the lane. A note that is missing or cut short does
// not decode, and `net check` then answers from the settings.
func notePolicy(l *lane.Lane, note policyNote) {
	text, _ := json.Marshal(note) // strings and a number always encode
	_ = os.WriteFile(policyNotePath(l), text, 0o600)
}

// policyInForce returns the policy of a running lane's gate, unless the gate
// is about to read its settings again.
func (r *Runner) policyInForce(ctx context.Context, l *lane.Lane) (policy netgate.Policy, ok bool) {
	if l.Status != lane.Running {
		return netgate.Policy{}, false
	}
	var note policyNote
	text, err := os.ReadFile(policyNotePath(l))
	if err != nil || json.Unmarshal(text, &note) != nil {
		return netgate.Policy{}, false
	}
	version, err := r.store.PolicyVersion(ctx)
	return note.Policy, err == nil && version == note.Version
}
