package judge

import (
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/plain"
)

// maxOwnershipReasons bounds the reasons about ownership. Verdict.Changed still lists every path.
const maxOwnershipReasons = 20

// Ownership returns a reason for each changed path that the rules do not let change.
func (r Rules) Ownership(changed []string, protected lane.Protected) (reasons []lane.Reason) {
	leftOut := 0
	for _, file := range changed {
		switch {
		case !r.ReadOnly && protected.Owns(r.Owned, file):
		case len(reasons) == maxOwnershipReasons:
			leftOut++
		default:
			reasons = append(reasons, r.notOwned(file))
		}
	}
	if leftOut > 0 {
		reasons = append(reasons, lane.MoreUnownedPaths(leftOut))
	}
	return reasons
}

func (r Rules) protected(baseLinks map[string]string) lane.Protected {
	if r.Protected == nil {
		return lane.DefaultProtected.Through(baseLinks)
	}
	return r.Protected(baseLinks)
}

func (r Rules) notOwned(file string) lane.Reason {
	reason := lane.UnownedPath(file)
	if r.ReadOnly {
		return reason // no --own can let it pass
	}
	if r.Owned.Owns(file) {
		reason = lane.ProtectedPath(file)
	}
	if r.OwnCommand != "" {
		reason.Fix = r.OwnCommand + " " + plain.ShellWord(file)
	}
	return reason
}

// RulesOf returns the rules that come from a lane itself. The caller adds those of the settings.
func RulesOf(id string, spec lane.Spec) Rules {
	return Rules{
		Owned: spec.Owned, ReadOnly: spec.ReadOnly,
		OwnCommand:   "laneward check " + id + " --own",
		MayEditTests: slices.Contains(spec.Accept, lane.AcceptTests),
	}
}
