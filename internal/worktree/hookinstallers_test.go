package worktree

import (
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestHuskysGeneratedFilesAreNoChange(t *testing.T) {
	for _, dir := range []string{".husky", "web/.husky"} {
		base := gittest.Files{dir + "/pre-commit": "npm test"}
		r := newRepo(t, base)
		gittest.Git(t, r.Root, "config", "core.hooksPath", dir+"/_")
		w := newLane(t, r, nil)
		generated := gittest.Files{dir + "/_/.gitignore": "*", dir + "/_/husky.sh": "1", dir + "/_/pre-commit": "#!"}
		equal(t, "hazards", runLane(t, w, generated), nil)
		equal(t, "files", gittest.Read(t, w.Path()), base)
		wantChanges(t, w)
	}
}
