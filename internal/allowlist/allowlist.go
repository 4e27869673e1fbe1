// Package allowlist works out which hosts a lane may reach, and keeps a running
// gate up to date with `allow` and `revoke`.
//
// A lane's list is that of its settings, plus its own flags, amended by the
// changes in the store. Call Lists.Resolve for a gate's policy, and then
// Lists.Follow while the gate runs.
package allowlist

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/store"
	"github.com/laneward/laneward/internal/util/nonnil"
	"github.com/laneward/laneward/internal/util/progress"
)

// Lists reads and changes one person's allowlists.
type Lists struct {
	Dirs     home.Dirs
	Store    *store.Store
	Progress progress.Reporter
	// AskImage runs a package tool in the subject's image and returns its output. It
	// finds the registry for a preset such as @npm when the host lacks that tool.
	AskImage func(ctx context.Context, subject lane.Subject, settings config.Settings, argv []string) ([]byte, error)
	// Deliver, if set, takes a change that has been recorded to the remote lanes that it bears on.
	Deliver func(ctx context.Context, change lane.PolicyChange) error

	// taken is set only in a pod; see Take.
	taken atomic.Pointer[Snapshot]
}

// Scope is how a person names an allowlist: by a lane, or else every repository, or else the one that holds Dir.
type Scope struct {
	Lane, Dir  string
	Everywhere bool
}

// Subject looks up what a scope names.
func (a *Lists) Subject(ctx context.Context, scope Scope) (lane.Subject, error) {
	if scope.Lane != "" {
		l, err := a.Store.Get(ctx, scope.Lane)
		if err != nil {
			return lane.Subject{}, err
		}
		return l.Subject(), nil
	}
	version, err := a.Store.PolicyVersion(ctx)
	if err != nil || scope.Everywhere {
		return lane.Subject{PolicyBase: version}, err
	}
	repo, err := files.FindCheckout(ctx, a.Dirs, scope.Dir)
	if err != nil {
		return lane.Subject{}, err
	}
	return lane.Subject{Checkout: repo.Root, Repository: repo.CommonDir, PolicyBase: version}, nil
}

// List is what a subject may reach, with presets such as @npm as they are written.
type List struct {
	Entries []string
	// Trusted are those of Entries that the person allowed, or accepted with
	// `trust`. The others come from the repository alone.
	Trusted []string
	// API is what the agent may send to its preset's API, which needs no entry.
	API netgate.API
}

// Of returns the subject's list, given its settings.
func (a *Lists) Of(ctx context.Context, subject lane.Subject, settings config.Settings) (List, error) {
	if taken := a.taken.Load(); taken != nil {
		return taken.List, nil
	}
	changes, err := a.Store.PolicyChanges(ctx, subject)
	own := FromFlags(subject.Spec)
	return List{
		Entries: lane.AllowedEntries(settings.AllowedDomains, own, changes),
		Trusted: lane.AllowedEntries(settings.TrustedDomains(), own, changes),
		API:     apiOf(subject, settings, changes),
	}, err
}

// FromFlags lists what a lane's flags allow: --allow, and the domains of --secret.
func FromFlags(spec lane.Spec) []string {
	own := slices.Clone(spec.Allow)
	for _, binding := range secrets.FlagBindings(spec.Secrets) {
		own = append(own, binding.Domains...)
	}
	return own
}

// History returns the changes of policy, oldest first: all of them, or those that bear on one lane.
func (a *Lists) History(ctx context.Context, laneID string) ([]lane.PolicyChange, error) {
	if laneID == "" {
		changes, err := a.Store.PolicyHistory(ctx)
		return nonnil.List(changes), err
	}
	l, err := a.Store.Get(ctx, laneID)
	if err != nil {
		return nil, err
	}
	changes, err := a.Store.PolicyChanges(ctx, l.Subject())
	return nonnil.List(changes), err
}

func unreadableWarning(err error) string {
	return "what the broken settings allow is blocked until you mend them: " + err.Error()
}
