package integrate

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/plain"
)

// A grant is a flag that gives a lane's code something of the person's. The code of all the lanes
// runs in one container, so the checks get only the entries that every one of those lanes had.
type grant struct {
	flag    string
	entries func(*lane.Spec) *[]string
	// name says what an entry sets. It leaves out a variable's value, which may be secret.
	name func(entry string) string
}

var grants = []grant{
	{"--env", func(s *lane.Spec) *[]string { return &s.Env }, environ.Name},
	{"--secret", func(s *lane.Spec) *[]string { return &s.Secrets }, strings.TrimSpace},
	{"--map-host", func(s *lane.Spec) *[]string { return &s.MapHosts }, environ.Name},
	{"--mount", func(s *lane.Spec) *[]string { return &s.Mounts }, mountTarget},
	{"--allow", func(s *lane.Spec) *[]string { return &s.Allow }, strings.TrimSpace},
}

func (g grant) describe(entry string) string { return g.flag + " " + plain.ShellWord(g.name(entry)) }

// flagsOf returns a lane's grants, as `allow` and `revoke` have left them.
func (j *Job) flagsOf(ctx context.Context, l *lane.Lane) (lane.Spec, error) {
	allowed, err := j.Supervisor.Allowlists.Of(ctx, l.Subject(), config.Settings{})
	secrets := slices.DeleteFunc(slices.Clone(l.Spec.Secrets), func(entry string) bool {
		_, domain, _ := strings.Cut(entry, "=")
		return !slices.Contains(allowed.Entries, domain)
	})
	return lane.Spec{
		Allow: allowed.Entries, Secrets: secrets,
		Env: lastOfEach(l.Spec.Env, environ.Name), MapHosts: lastOfEach(l.Spec.MapHosts, environ.Name), Mounts: l.Spec.Mounts,
	}, err
}

// lastOfEach keeps the last of the entries that have the same name, which is the one that counts.
func lastOfEach(entries []string, nameOf func(string) string) (kept []string) {
	for i, entry := range entries {
		if !slices.ContainsFunc(entries[i+1:], func(later string) bool { return nameOf(later) == nameOf(entry) }) {
			kept = append(kept, entry)
		}
	}
	return kept
}

// sharedEntries returns the entries of a flag that all the members had, and withholds
// the others. own has the flags of each member. An entry that given replaces is in neither group.
func (j *Job) sharedEntries(g grant, own []lane.Spec, given []string) (shared []string) {
	for i, m := range j.members {
		for _, entry := range *g.entries(&own[i]) {
			replacesEntry := func(other string) bool { return g.name(other) == g.name(entry) }
			lacksEntry := func(spec lane.Spec) bool { return !slices.Contains(*g.entries(&spec), entry) }
			switch {
			case slices.ContainsFunc(given, replacesEntry):
			case slices.ContainsFunc(own, lacksEntry):
				j.withhold(g.describe(entry), m)
			case !slices.Contains(shared, entry):
				shared = append(shared, entry)
			}
		}
	}
	return shared
}

// sharedImage returns the image that all the lanes name, or else "" for the project's.
func (j *Job) sharedImage() string {
	first := j.members[0].lane.Spec.Image
	if !slices.ContainsFunc(j.members, func(m *member) bool { return m.lane.Spec.Image != first }) {
		return first
	}
	for _, m := range j.members {
		if image := m.lane.Spec.Image; image != "" {
			j.withhold("--image "+plain.ShellWord(image), m)
		}
	}
	return ""
}

// keepRevoked revokes for the temporary lane each host of the settings that was revoked for one of the lanes,
// unless integrate's own --allow names it.
func (j *Job) keepRevoked(ctx context.Context, temporary *lane.Lane, settings config.Settings) error {
	allowedFor := map[string][]*member{}
	for _, m := range j.members {
		list, err := j.Supervisor.Allowlists.Of(ctx, m.lane.Subject(), settings)
		if err != nil {
			return err
		}
		for _, entry := range list.Entries {
			allowedFor[entry] = append(allowedFor[entry], m)
		}
	}
	given := allowlist.FromFlags(temporary.Spec)
	for _, entry := range settings.AllowedDomains {
		if len(allowedFor[entry]) == len(j.members) || slices.Contains(given, entry) {
			continue
		}
		for _, m := range allowedFor[entry] {
			j.withhold("--allow "+plain.ShellWord(entry), m)
		}
		revoke := lane.PolicyChange{Time: time.Now().UTC(), Checkout: temporary.Checkout, Lane: temporary.ID, Entry: entry, By: "integrate"}
		if err := j.Supervisor.Store.RecordPolicy(ctx, revoke); err != nil {
			return err
		}
	}
	return nil
}

// withhold records that the checks run without a flag that m had.
func (j *Job) withhold(flag string, m *member) {
	if slices.Contains(m.withheld, flag) {
		return
	}
	m.withheld = append(m.withheld, flag)
	result := j.Result
	if i := slices.IndexFunc(result.Withheld, func(w report.Withheld) bool { return w.Flag == flag }); i >= 0 {
		result.Withheld[i].Lanes = append(result.Withheld[i].Lanes, m.lane.ID)
	} else {
		result.Withheld = append(result.Withheld, report.Withheld{Flag: flag, Lanes: []string{m.lane.ID}})
	}
}

// existing leaves out the mounts whose source is gone, such as a script that only an agent needed.
func (j *Job) existing(mounts []string) []string {
	return slices.DeleteFunc(mounts, func(entry string) bool {
		source, _, _ := strings.Cut(entry, ":")
		_, err := os.Stat(source)
		if err != nil {
			j.Say.Warn("the checks run without --mount %s: %v", entry, err)
		}
		return err != nil
	})
}

func mountTarget(entry string) string {
	source, target, _ := strings.Cut(strings.TrimSuffix(entry, ":ro"), ":")
	return cmp.Or(target, source)
}
