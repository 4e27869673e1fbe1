package runner

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/rule"
)

// Scope is what a policy belongs to: a lane, or else every repository, or else the one that holds Dir.
type Scope struct {
	Lane, Dir  string
	Everywhere bool
}

// subject returns the lane of a scope; for a repository, one with no
// id and no flags; for every repository, one with no checkout either.
func (r *Runner) subject(ctx context.Context, scope Scope) (*lane.Lane, error) {
	if scope.Lane != "" {
		return r.store.Get(ctx, scope.Lane)
	}
	version, err := r.store.PolicyVersion(ctx)
	if err != nil || scope.Everywhere {
		return &lane.Lane{PolicyBase: version}, err
	}
	repo, err := r.Repo(ctx, scope.Dir)
	if err != nil {
		return nil, err
	}
	return &lane.Lane{Checkout: repo.Root, Repository: repo.CommonDir, PolicyBase: version}, nil
}

// readableSettings returns the settings that decide l's network. With an error
// it returns only those that can be read, never earlier ones.
func (r *Runner) readableSettings(l *lane.Lane) (config.Settings, error) {
	if l.Pin != nil {
		return r.load(l)
	}
	return r.Settings(l.Checkout).LoadReadable()
}

func unreadableWarning(err error) string {
	return "what the broken settings allow is blocked until you mend them: " + err.Error()
}

// An allowlist is what a lane may reach, with presets such as @npm as they are written.
type allowlist struct {
	entries []string
	// trusted are those of entries that the person allowed, or accepted with `trust`.
	trusted []string
}

func (r *Runner) allowlistOf(ctx context.Context, l *lane.Lane, settings config.Settings) (allowlist, error) {
	changes, err := r.store.PolicyChanges(ctx, l)
	own := ownEntries(l.Spec)
	return allowlist{
		entries: lane.AllowedEntries(settings.AllowedDomains, own, changes),
		trusted: lane.AllowedEntries(settings.TrustedDomains(), own, changes),
	}, err
}

// entries lists what l may reach, with presets as they are written.
func (r *Runner) entries(ctx context.Context, l *lane.Lane, settings config.Settings) ([]string, error) {
	list, err := r.allowlistOf(ctx, l, settings)
	return list.entries, err
}

// ownEntries lists what a lane's flags allow, outright or by implication.
func ownEntries(spec lane.Spec) []string {
	own := slices.Clone(spec.Allow)
	for _, b := range flagBindings(spec) {
		own = append(own, b.Domains...)
	}
	if preset := presetOf(spec); preset != nil {
		own = append(own, preset.Domains...)
	}
	return own
}

// policy resolves what l may reach, and adds the presets that it expands to known.
func (r *Runner) policy(ctx context.Context, l *lane.Lane, settings config.Settings, known registries) (netgate.Policy, error) {
	list, err := r.allowlistOf(ctx, l, settings)
	if err != nil {
		return netgate.Policy{}, err
	}
	policy, err := r.resolve(ctx, l, settings, known, list)
	for _, preset := range known.withholdTokens(list) {
		r.progress.Warn(l.ID, "the lane's tools are not pointed at your registry for "+preset+
			", whose URL may hold a token; to hand it over, review "+config.ProjectFile+", then run `laneward trust`")
	}
	return policy, err
}

func (r *Runner) resolve(ctx context.Context, l *lane.Lane, settings config.Settings, known registries, list allowlist) (netgate.Policy, error) {
	hosts, err := r.expand(ctx, l, settings, known, list.entries)
	// A preset leads to the mirror that the person's own tool uses, whoever lists it.
	presets := slices.DeleteFunc(slices.Clone(list.entries), func(entry string) bool { return !rule.IsPreset(entry) })
	chosen := known.chosenHosts(l, settings, slices.Concat(list.trusted, presets))

	policy := netgate.Policy{Allowed: hosts, Private: settings.PrivateDomains, MapHosts: slices.Concat(settings.MapHosts, l.Spec.MapHosts)}
	policy.Untrusted = netgate.Untrusted{
		Entries:  slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return slices.Contains(chosen, host) }),
		Private:  settings.ForCheckout.PrivateDomains,
		MapHosts: slices.Concat(settings.ForCheckout.MapHosts, l.Spec.MapHosts),
	}
	return policy, err
}

// Policy returns what a lane may reach now; with no id, what a new lane of the
// repository that holds dir could.
func (r *Runner) Policy(ctx context.Context, laneID, dir string) (netgate.Policy, error) {
	l, err := r.subject(ctx, Scope{Lane: laneID, Dir: dir})
	if err != nil {
		return netgate.Policy{}, err
	}
	if policy, ok := r.policyInForce(ctx, l); ok {
		return policy, nil
	}
	settings, err := r.readableSettings(l)
	switch {
	case err != nil && l.ID == "":
		return netgate.Policy{}, err // no new lane could start
	case err != nil:
		r.progress.Warn(l.ID, unreadableWarning(err))
	}
	for _, warning := range settings.Warnings {
		r.progress.Warn(l.ID, warning)
	}
	return r.policy(ctx, l, settings, registries{})
}

// PolicyHistory returns the changes of policy, oldest first: all, or those that bear on a lane.
func (r *Runner) PolicyHistory(ctx context.Context, laneID string) ([]lane.PolicyChange, error) {
	if laneID == "" {
		changes, err := r.store.PolicyHistory(ctx)
		return list(changes), err
	}
	l, err := r.store.Get(ctx, laneID)
	if err != nil {
		return nil, err
	}
	changes, err := r.store.PolicyChanges(ctx, l)
	return list(changes), err
}

// NetLog opens the lane's network log.
func (r *Runner) NetLog(ctx context.Context, id string) (io.ReadCloser, error) {
	l, err := r.store.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	f, err := os.Open(logPath(l, netLog))
	if errors.Is(err, fs.ErrNotExist) {
		return io.NopCloser(strings.NewReader("")), nil // the lane has not run yet
	}
	return f, err
}

// TrafficSince adds up the next stretch of a lane's network log, and returns the offset to go on from.
func (r *Runner) TrafficSince(l *lane.Lane, offset int64) ([]netgate.Traffic, int64, error) {
	const stretch = 1 << 20
	f, err := os.Open(logPath(l, netLog))
	if err != nil {
		return nil, offset, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.NewSectionReader(f, offset, stretch))
	if err != nil {
		return nil, offset, err
	}
	whole := data[:bytes.LastIndexByte(data, '\n')+1]
	summary, err := netgate.Summarize(bytes.NewReader(whole))
	return summary.Hosts, offset + int64(len(whole)), err
}
