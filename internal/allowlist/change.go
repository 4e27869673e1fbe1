package allowlist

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

// Result is what an allow or a revoke did.
type Result struct {
	Time time.Time `json:"time"`
	// Checkout is empty for a change to every repository, and Lane for one to a whole repository.
	Checkout string `json:"repo"`
	Lane     string `json:"lane_id,omitempty"`
	Entry    string `json:"entry"`
	Allowed  bool   `json:"allowed"`
	By       string `json:"by"`
	// StillAllowedBy is an entry that covers the revoked one.
	StillAllowedBy string `json:"still_allowed_by,omitempty"`
	// StandsFor holds the entries that an allowed preset stands for.
	StandsFor []string `json:"stands_for,omitempty"`
	// Secrets names those of the person's secrets that are bound to the allowed entry.
	Secrets []string `json:"secrets,omitempty"`
	// Warning says why the change may not do what was meant.
	Warning string `json:"warning,omitempty"`
}

func resultOf(c lane.PolicyChange) *Result {
	return &Result{Time: c.Time, Checkout: c.Checkout, Lane: c.Lane, Entry: c.Entry, Allowed: c.Allowed, By: c.By}
}

// String says what was done, and for which repository if it was not for one lane.
func (r *Result) String() string {
	if r.StillAllowedBy != "" {
		return r.Entry + " is still allowed by " + r.StillAllowedBy + "; revoke that entry"
	}
	text := "revoked " + r.Entry
	if r.Allowed {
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

// Set allows or revokes an entry, on behalf of by. Lanes that are running follow
// within poll.Interval. A broken settings file stops an allow, but never a revoke.
func (a *Lists) Set(ctx context.Context, scope Scope, entry string, allowed bool, by string) (*Result, error) {
	entry, err := rule.Normalize(entry)
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	subject, err := a.Subject(ctx, scope)
	if err != nil {
		return nil, err
	}
	change := lane.PolicyChange{Time: time.Now().UTC(), Checkout: subject.Checkout, Lane: subject.Lane, Entry: entry, Allowed: allowed, By: by}
	set := a.revoke
	if allowed {
		set = a.allow
	}
	result, err := set(ctx, subject, change)
	if a.Deliver == nil || err != nil && allowed { // a revoke may be on record in spite of an error
		return result, err
	}
	undelivered := a.Deliver(ctx, change)
	switch {
	case undelivered == nil || err != nil:
		return result, err
	case !allowed:
		return nil, fault.Host("the revoke is saved, but %w", undelivered).
			Hint("run this again once the cluster answers; laneward serve also keeps trying")
	}
	result.Warning = cmp.Or(result.Warning, "it is saved, but "+undelivered.Error())
	return result, nil
}

func (a *Lists) allow(ctx context.Context, subject lane.Subject, change lane.PolicyChange) (*Result, error) {
	settings, err := config.LoadReadableFor(a.Dirs, subject)
	if err != nil {
		return nil, err
	}
	// A preset that cannot be expanded would stop every later run.
	hosts, err := a.Expand(ctx, subject, settings, Registries{}, []string{change.Entry})
	if err != nil {
		return nil, err
	}
	if err := a.writeToSettings(change); err != nil {
		return nil, err
	}
	if err := a.Store.RecordPolicy(ctx, change); err != nil {
		return nil, err
	}

	if settings, err = config.LoadReadableFor(a.Dirs, subject); err != nil {
		return nil, err
	}
	after, err := a.Of(ctx, subject, settings)
	if err != nil {
		return nil, err
	}
	result := resultOf(change)
	if rule.IsPreset(change.Entry) {
		result.StandsFor = hosts
	}
	if !slices.Contains(after.Entries, change.Entry) {
		result.Warning = "ALLOWED_DOMAINS is set, and replaces the repository's list until you unset it"
		return result, nil
	}
	if opensAnAPI(after.API, settings, change.Entry) {
		result.Warning = OpenAPIWarning(change.Entry)
	}
	for _, secret := range settings.Secrets {
		if len(rule.Intersect(secret.Domains, hosts)) > 0 {
			result.Secrets = append(result.Secrets, secret.Name)
		}
	}
	return result, nil
}

func (a *Lists) revoke(ctx context.Context, subject lane.Subject, change lane.PolicyChange) (*Result, error) {
	settings, _ := config.LoadReadableFor(a.Dirs, subject) // reported below
	before, err := a.Of(ctx, subject, settings)
	if err != nil {
		return nil, err
	}
	// The change is recorded even if the person's file is too broken to edit. Running
	// lanes then read the file again, fail to, and lose all that it allowed.
	writeErr := a.writeToSettings(change)
	if writeErr != nil && !fault.IsInput(writeErr) {
		return nil, writeErr
	}
	if err := a.Store.RecordPolicy(ctx, change); err != nil {
		return nil, err
	}
	if writeErr != nil {
		return nil, fault.Input("the revoke is not saved: %w", writeErr).
			Hint("running lanes reach nothing that your settings list while the file is broken; take %s out as you mend it, then revoke it again", change.Entry)
	}

	settings, loadErr := config.LoadReadableFor(a.Dirs, subject)
	after, err := a.Of(ctx, subject, settings)
	if err != nil {
		return nil, err
	}
	result, known := resultOf(change), Registries{}
	wasListed := slices.Contains(before.Entries, change.Entry)
	for _, other := range after.Entries {
		hosts, _ := a.Expand(ctx, subject, settings, known, []string{other}) // a preset that cannot be expanded allows nothing
		if stillAllows(hosts, change.Entry, wasListed) {
			result.StillAllowedBy = other
		}
	}
	if after.API.Revoked && isWholeAPI(after.API, change.Entry) {
		result.StillAllowedBy = "" // no entry applies to the agent there any more
	}
	result.Warning = turnsWarning(subject, settings, change.Entry, after.API)
	if loadErr != nil {
		result.Warning = unreadableWarning(loadErr)
	} else if result.Warning == "" && result.StillAllowedBy == "" && !wasListed {
		// Without this, a typing mistake or a missing port would look like a revoke that worked.
		result.Warning = change.Entry + " was not in the list, which holds " + cmp.Or(strings.Join(before.Entries, ", "), "nothing")
	}
	return result, nil
}

// stillAllows reports whether the person must be told that hosts undo their revoke of entry.
func stillAllows(hosts []string, entry string, wasListed bool) bool {
	if wasListed {
		return rule.Covers(hosts, entry) // narrower entries are meant to stay
	}
	// The person named a host, and may not know that a preset or an entry with a path opens part of it.
	return rule.Covers(hosts, entry) || !strings.Contains(entry, "*") && len(rule.Intersect(hosts, []string{entry})) > 0
}

// writeToSettings puts a change in the person's own settings file. A change to one lane is kept in the store alone.
func (a *Lists) writeToSettings(change lane.PolicyChange) error {
	source := config.SourceFor(a.Dirs, change.Checkout)
	switch {
	case change.Lane != "":
		return nil
	case change.Checkout == "":
		return source.SetAllowedEverywhere(change.Entry, change.Allowed)
	}
	return source.SetAllowed(change.Entry, change.Allowed)
}
