package integrate

import (
	"context"
	"strings"

	"github.com/laneward/laneward/internal/allowlist"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/plain"
)

// Flags returns the flags for the temporary lane: those that all the lanes share, with given
// on top. It lists in the result what only some of them had.
func (j *Job) Flags(ctx context.Context, given lane.Spec) (lane.Spec, error) {
	var shared lane.Spec
	own := make([]lane.Spec, len(j.members))
	for i, m := range j.members {
		var err error
		if own[i], err = j.flagsOf(ctx, m.lane); err != nil {
			return shared, err
		}
	}
	given.Allow = allowlist.FromFlags(given) // a --secret allows its domain
	for _, g := range grants {
		*g.entries(&shared) = j.sharedEntries(g, own, *g.entries(&given))
	}
	if given.Image == "" {
		shared.Image = j.sharedImage()
	}
	shared.Mounts = j.existing(shared.Mounts)
	shared.Database = j.database()
	j.raiseLimits(&shared)
	if described := describeFlags(shared); described != "" {
		j.Say.Step("the checks get what the lanes had: %s", described)
	}
	return shared.With(given), nil
}

// database is true if any lane had --db, false if all had --no-db, and nil otherwise.
// The server is a new one, so it gives no lane anything of another's.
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
	for _, g := range grants {
		for _, entry := range *g.entries(&spec) {
			flags = append(flags, g.describe(entry))
		}
	}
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
