package worktree

import (
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestUncoveringLayersMovesOnlyIgnoredDirectoriesThatLieOverThem(t *testing.T) {
	t.Parallel()
	base := gittest.Files{".gitignore": "deps\nbuild\n", "app/main": "text\n"}
	w, layer := newLane(t, newRepo(t, base), nil), gittest.TempDir(t)
	gittest.Write(t, layer, gittest.Files{"app/deps/lib": "whole", "generated/code": "whole"})
	check(t, w.LieOver(t.Context(), []string{layer}))
	runLane(t, w, gittest.Files{"app/deps/lib": "torn", "build/out": "kept", "generated/code": "edited"})

	moved, err := w.UncoverLayers(t.Context())
	check(t, err)
	equal(t, "how many moved", len(moved), 1)
	equal(t, "what moved", gittest.Read(t, moved[0].MovedTo), gittest.Files{"lib": "torn"})
	left := gittest.Read(t, w.Path())
	equal(t, "what is left", []string{left["app/deps/lib"], left["build/out"], left["generated/code"]}, []string{"", "kept", "edited"})
}
