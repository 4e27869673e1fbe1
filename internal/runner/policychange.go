package runner

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/rule"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/plain"
)

// PolicyResult is what an Allow or Revoke did.
type PolicyResult struct {
	lane.PolicyChange
	// StillAllowedBy is an entry that covers the revoked one.
	StillAllowedBy string `json:"still_allowed_by,omitempty"`
	// Secrets names those of the person's secrets that are bound to the allowed entry.
	Secrets []string `json:"secrets,omitempty"`
	// Warning says why the change may not do what was meant.
	Warning string `json:"warning,omitempty"`
}

// String says what was done, and where unless that is a lane.
func (r *PolicyResult) String() string {
	text := "revoked " + r.Entry
	switch {
	case r.StillAllowedBy != "":
		return r.Entry + " is still allowed by " + r.StillAllowedBy + "; revoke that entry"
	case r.Allowed:
		text = "allowed " + r.Entry
	}
	if r.Lane == "" {
		text += " for " + cmp.Or(plain.Line(r.Checkout), "every repository")
	}
	if len(r.Secrets) > 0 {
		text += "; the next run can use " + strings.Join(r.Secrets, ", ") + " there"
	}
	return text
}

// SetAllowed allows or revokes an entry, on behalf of by. Lanes that are
// running follow within pollInterval. A broken settings file stops an allow,
// but never a revoke.
func (r *Runner) SetAllowed(ctx context.Context, scope Scope, entry string, allowed bool, by string) (*PolicyResult, error) {
	entry, err := rule.Normalize(entry)
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	l, err := r.subject(ctx, scope)
	if err != nil {
		return nil, err
	}
	change := lane.PolicyChange{Time: time.Now().UTC(), Checkout: l.Checkout, Lane: l.ID, Entry: entry, Allowed: allowed, By: by}
	if allowed {
		return r.allowEntry(ctx, l, change)
	}
	return r.revokeEntry(ctx, l, change)
}

func (r *Runner) allowEntry(ctx context.Context, l *lane.Lane, change lane.PolicyChange) (*PolicyResult, error) {
	settings, err := r.readableSettings(l)
	if err != nil {
		return nil, err
	}
	// A preset that cannot be expanded would stop every later run.
	hosts, err := r.expand(ctx, l, settings, registries{}, []string{change.Entry})
	if err != nil {
		return nil, err
	}
	if err := r.writeChange(change); err != nil {
		return nil, err
	}
	if err := r.store.RecordPolicy(ctx, change); err != nil {
		return nil, err
	}

	if settings, err = r.readableSettings(l); err != nil {
		return nil, err
	}
	entries, err := r.entries(ctx, l, settings)
	if err != nil {
		return nil, err
	}
	result := &PolicyResult{PolicyChange: change}
	if !slices.Contains(entries, change.Entry) {
		result.Warning = "ALLOWED_DOMAINS is set, and replaces the repository's list until you unset it"
		return result, nil
	}
	result.Secrets = secretsAt(settings, hosts)
	return result, nil
}

func secretsAt(settings config.Settings, hosts []string) (names []string) {
	for _, b := range settings.Secrets {
		if len(rule.Intersect(b.Domains, hosts)) > 0 {
			names = append(names, b.Name)
		}
	}
	return names
}

func (r *Runner) revokeEntry(ctx context.Context, l *lane.Lane, change lane.PolicyChange) (*PolicyResult, error) {
	settings, _ := r.readableSettings(l) // reported below
	before, err := r.entries(ctx, l, settings)
	if err != nil {
		return nil, err
	}
	// On record even if the person's file is too broken to edit: running lanes
	// then read it again, fail to, and lose all that the files allowed.
	writeErr := r.writeChange(change)
	if writeErr != nil && !fault.IsInput(writeErr) {
		return nil, writeErr
	}
	if err := r.store.RecordPolicy(ctx, change); err != nil {
		return nil, err
	}
	if writeErr != nil {
		return nil, fault.Input("the revoke is not saved: %w", writeErr).
			Hint("running lanes reach nothing that your settings list while the file is broken; take %s out as you mend it, then revoke it again", change.Entry)
	}

	settings, loadErr := r.readableSettings(l)
	entries, err := r.entries(ctx, l, settings)
	if err != nil {
		return nil, err
	}
	result, known := &PolicyResult{PolicyChange: change}, registries{}
	for _, other := range entries {
		// A preset that cannot be expanded allows nothing.
		if hosts, _ := r.expand(ctx, l, settings, known, []string{other}); covers(hosts, change.Entry) {
			result.StillAllowedBy = other
		}
	}
	switch {
	case loadErr != nil:
		result.Warning = unreadableWarning(loadErr)
	// Otherwise a typing mistake, or a missing port, would pass for a closed door.
	case result.StillAllowedBy == "" && !slices.Contains(before, change.Entry):
		result.Warning = change.Entry + " was not in the list, which holds " + cmp.Or(strings.Join(before, ", "), "nothing")
	}
	return result, nil
}

// writeChange puts a change in the person's file. That of one lane is kept in the store alone.
func (r *Runner) writeChange(c lane.PolicyChange) error {
	source := r.Settings(c.Checkout)
	switch {
	case c.Lane != "":
		return nil
	case c.Checkout == "":
		return source.SetAllowedEverywhere(c.Entry, c.Allowed)
	}
	return source.SetAllowed(c.Entry, c.Allowed)
}

// covers reports whether entries allow what entry stands for, or a typical part of it.
func covers(entries []string, entry string) bool {
	host := strings.Replace(entry, "*", "any", 1)
	target, err := rule.ParseTarget(host)
	if err != nil {
		target, err = rule.ParseTarget(host + ":443")
	}
	set, setErr := rule.NewSet(entries)
	_, ok := set.Match(target)
	return ok && err == nil && setErr == nil
}
