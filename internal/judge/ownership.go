package judge

import (
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/ownership"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// maxOwnershipReasons bounds the reasons about ownership. Verdict.Changed still lists every path.
const maxOwnershipReasons = 20

// Ownership returns a reason for each changed path that the rules do not let change.
// No rule lets a path change that is at or beneath one of submodules, which is sorted.
func (r Rules) Ownership(changed []string, protected ownership.Protected, submodules []string) (reasons []lane.Reason) {
	leftOut := 0
	for _, file := range changed {
		submodule := innermostAbove(submodules, file)
		switch {
		case submodule == "" && !r.ReadOnly && protected.Owns(r.Owned, file):
		case len(reasons) == maxOwnershipReasons:
			leftOut++
		case submodule != "":
			reasons = append(reasons, lane.SubmodulePath(file, submodule))
		default:
			reasons = append(reasons, r.notOwned(file))
		}
	}
	if leftOut > 0 {
		reasons = append(reasons, lane.MoreUnownedPaths(leftOut))
	}
	return reasons
}

// outsideCone returns a reason for each of the first files. No tree holds them, so the
// lane would otherwise pass without that part of its work.
func outsideCone(files []string) (reasons []lane.Reason) {
	for _, file := range files[:min(len(files), maxOwnershipReasons)] {
		reasons = append(reasons, lane.OutsideConePath(file))
	}
	return reasons
}

// innermostAbove returns the last of the sorted dirs that is at or above file, or "".
func innermostAbove(dirs []string, file string) string {
	for _, dir := range slices.Backward(dirs) {
		if fileio.Within(file, dir) {
			return dir
		}
	}
	return ""
}

func (r Rules) protected(baseLinks map[string]string) ownership.Protected {
	if r.Protected == nil {
		return ownership.DefaultProtected.Through(baseLinks)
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
