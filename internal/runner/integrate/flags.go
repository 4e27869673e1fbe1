package integrate

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/plain"
)

// Flags returns the flags for the temporary lane: all that the lanes' own checks had, with given
// on top. Where two lanes disagree, neither has its way unless given says so.
func (j *Job) Flags(ctx context.Context, given lane.Spec) (lane.Spec, error) {
	var all lane.Spec
	for _, m := range j.members {
		own, err := j.flagsOf(ctx, m.lane)
		if err != nil {
			return all, err
		}
		all = all.With(own)
	}
	if given.Image == "" {
		all.Image = j.image()
	}
	all.Env = j.agreed("--env", all.Env, given.Env, environ.Name)
	all.MapHosts = j.agreed("--map-host", all.MapHosts, given.MapHosts, environ.Name)
	all.Mounts = j.agreed("--mount", j.existing(all.Mounts), given.Mounts, mountTarget)
	all.Database = j.database()
	j.raiseLimits(&all)
	if described := describeFlags(all); described != "" {
		j.Say.Step("the checks get what the lanes had: %s", described)
	}
	return all.With(given), nil
}

// flagsOf returns a lane's flags that bear on its checks, as `allow` and `revoke` have left them.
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

// agreed returns the distinct entries whose name no other entry has, and none of given.
func (j *Job) agreed(flag string, entries, given []string, nameOf func(string) string) (kept []string) {
	for i, entry := range entries {
		hasName := func(other string) bool { return nameOf(other) == nameOf(entry) }
		switch {
		case slices.ContainsFunc(given, hasName), slices.ContainsFunc(entries[:i], hasName):
		case slices.ContainsFunc(entries[i+1:], hasName):
			j.Say.Warn("the lanes disagree on %s %s, so the checks run without it; to choose, give integrate that flag", flag, nameOf(entry))
		default:
			kept = append(kept, entry)
		}
	}
	return kept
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

// image returns the image that the lanes name, unless they disagree.
func (j *Job) image() (image string) {
	for _, m := range j.members {
		own := m.lane.Spec.Image
		if own != "" && image != "" && own != image {
			j.Say.Warn("the lanes disagree on --image, so the checks run in the project's; to choose, give integrate that flag")
			return ""
		}
		image = cmp.Or(own, image)
	}
	return image
}

// database is true if any lane had --db, false if all had --no-db, and nil otherwise.
func (j *Job) database() *bool {
	choice := new(false)
	for _, m := range j.members {
		switch own := m.lane.Spec.Database; {
		case own == nil:
			choice = nil
		case *own:
			return own
		}
	}
	return choice
}

// raiseLimits sets each limit that some lane has set to the highest under which a lane was judged.
func (j *Job) raiseLimits(spec *lane.Spec) {
	var set, highest lane.Limits
	for _, m := range j.members {
		own := m.lane.Spec
		set = higher(set, lane.Limits{Memory: own.Memory, CPUs: own.CPUs, Pids: own.Pids, Timeout: own.Timeout})
		if ran := m.lane.Verdict.RunConfig; ran != nil {
			highest = higher(highest, ran.Limits)
		}
	}
	highest = higher(highest, set)
	if set.Memory > 0 {
		spec.Memory = highest.Memory
	}
	if set.CPUs > 0 {
		spec.CPUs = highest.CPUs
	}
	if set.Pids > 0 {
		spec.Pids = highest.Pids
	}
	if set.Timeout > 0 {
		spec.Timeout = highest.Timeout
	}
}

func higher(a, b lane.Limits) lane.Limits {
	return lane.Limits{Memory: max(a.Memory, b.Memory), CPUs: max(a.CPUs, b.CPUs), Pids: max(a.Pids, b.Pids), Timeout: max(a.Timeout, b.Timeout)}
}

// describeFlags lists the flags without their values, which may be secret.
func describeFlags(spec lane.Spec) string {
	var flags []string
	add := func(flag string, entries []string, nameOf func(string) string) {
		for _, entry := range entries {
			flags = append(flags, flag+" "+plain.ShellWord(nameOf(entry)))
		}
	}
	add("--env", spec.Env, environ.Name)
	add("--secret", spec.Secrets, environ.Name)
	add("--map-host", spec.MapHosts, environ.Name)
	add("--mount", spec.Mounts, mountTarget)
	add("--allow", spec.Allow, strings.TrimSpace)
	if spec.Image != "" {
		flags = append(flags, "--image "+plain.ShellWord(spec.Image))
	}
	if spec.Database != nil && *spec.Database {
		flags = append(flags, "--db")
	} else if spec.Database != nil {
		flags = append(flags, "--no-db")
	}
	return strings.Join(flags, " ")
}
