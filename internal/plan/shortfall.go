package plan

import (
	"context"
	"maps"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/plain"
	"github.com/laneward/laneward/internal/worktree/git"
)

// WarnOfShortfall says which of the base's files a new lane lacks, or has only as git stores them.
func (pl *Planner) WarnOfShortfall(ctx context.Context, l *lane.Lane, base []git.Entry) {
	say := pl.Progress.For(l.ID)
	s, err := files.Worktree(pl.Dirs, l).Shortfall(ctx, base)
	if err != nil {
		say.Warn("could not tell whether git filters apply to the lane's files: %v", err)
		return
	}
	if len(s.Outside) > 0 {
		say.Step("sparse, as your checkout is: %s left out", plain.Count(len(s.Outside), "file"))
	}
	if slices.Contains(s.Outside, config.ProjectFile) {
		say.Warn("%s is outside your sparse checkout, so its settings are not read: git sparse-checkout add .laneward", config.ProjectFile)
	}
	for _, filter := range slices.Sorted(maps.Keys(s.Unfiltered)) {
		say.Warn("the git filter %.60q does not run in a lane, so these files are as git stores them, which may be encrypted: %s",
			filter, plain.Some(s.Unfiltered[filter]))
	}
	if len(s.Pointers) > 0 {
		say.Warn("the lane has only Git LFS pointers for %s; for their content, run git lfs install and git lfs pull, and add the lane again",
			plain.Some(s.Pointers))
	}
}
