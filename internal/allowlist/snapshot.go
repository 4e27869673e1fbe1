package allowlist

import (
	"context"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
)

// A Snapshot is a lane's allowlist as it was worked out at home. The lane's pod goes by
// that, since it has neither the person's settings nor their package tools.
type Snapshot struct {
	List     List
	Resolved Resolved
}

// Snapshot works out what a remote lane may reach now. known holds the presets that have been expanded
// already, so that a revoke waits for no registry. What cannot be read or expanded allows nothing.
func (a *Lists) Snapshot(ctx context.Context, subject lane.Subject, known Registries) (Snapshot, error) {
	version, err := a.Store.PolicyVersion(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	settings, loadErr := config.LoadReadableFor(a.Dirs, subject)
	if loadErr != nil {
		a.Progress.Warn(subject.Lane, unreadableWarning(loadErr))
	}
	list, err := a.Of(ctx, subject, settings)
	if err != nil {
		return Snapshot{}, err
	}
	registries := Registries{}
	for _, entry := range list.Entries {
		if found, ok := known[entry]; ok {
			registries[entry] = found
		}
	}
	policy, err := a.policyOf(ctx, subject, settings, registries, list)
	if err != nil && ctx.Err() == nil {
		a.Progress.Warn(subject.Lane, "updating its network policy: "+err.Error())
	}
	registries.withholdTokens(list)
	return Snapshot{List: list, Resolved: Resolved{Policy: policy, Version: version, Registries: registries}}, context.Cause(ctx)
}

// Take makes a snapshot the answer for every subject, and has the running gates follow it. It is for
// a pod, whose calls must not overlap. Several processes may send one, so it ignores any that is out of date.
func (a *Lists) Take(ctx context.Context, snapshot Snapshot) error {
	if have := a.taken.Load(); have != nil && have.Resolved.Version >= snapshot.Resolved.Version {
		return nil
	}
	a.taken.Store(&snapshot)
	// Followers look again after any change, and this one allows nothing by itself.
	return a.Store.RecordPolicy(ctx, lane.PolicyChange{Time: time.Now().UTC(), Allowed: true})
}
