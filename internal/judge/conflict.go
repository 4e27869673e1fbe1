package judge

import (
	"context"
	"slices"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/markers"
)

// Conflicts returns a reason for each path of tree at which conflict, which may be nil, is not resolved.
func Conflicts(ctx context.Context, git *worktree.Worktree, tree string, conflict *lane.Conflict) (reasons []lane.Reason, err error) {
	if conflict == nil {
		return nil, nil
	}
	marked, err := git.FilesWithMarkers(ctx, tree, conflict.Markers)
	for _, file := range marked {
		if file != markers.Note || len(conflict.InNote) == 0 {
			reasons = append(reasons, lane.ConflictIn(file))
			continue
		}
		for _, inNote := range conflict.InNote {
			reasons = append(reasons, lane.ConflictInNote(inNote, file))
		}
	}
	return reasons, err
}

// withoutNote leaves the note on conflicts out of the changed paths while there are any. Laneward wrote it, not the lane.
func withoutNote(changed []string, conflicts []lane.Reason) []string {
	if len(conflicts) == 0 {
		return changed
	}
	return slices.DeleteFunc(slices.Clone(changed), func(file string) bool { return file == markers.Note })
}
