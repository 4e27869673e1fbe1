package recovery_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestARebaseThatWasCutShortIsFinishedAndKeepsALaterEdit(t *testing.T) {
	t.Parallel()
	f := runnertest.New(t, gittest.Files{".gitignore": "*.log\n", "a/x": "old\n", "src/y": "old\n", "z/z": "old\n"})
	worktree := f.Run(f.Request("a", "write src/y lane")).Worktree
	gittest.Commit(t, f.Repo, gittest.Files{"a/x": "new\n", "m.log": "new\n", "z/z": "new\n"})

	// An ignored file is in the way of m.log, and a file is in the way of the quarantine. So the rebase stops between a/x and z/z.
	quarantine := filepath.Join(f.Lane("a").Dir, "aside")
	gittest.Write(t, f.Lane("a").Dir, gittest.Files{"aside": "", "work/m.log": "ignored\n"})
	if _, _, err := f.Runner.Rebase(t.Context(), "a", ""); err == nil {
		t.Fatal("the rebase was not stopped")
	}
	if err := os.Remove(quarantine); err != nil {
		t.Fatal(err)
	}
	gittest.Write(t, worktree, gittest.Files{"a/x": "edited after its move\n", "z/z": "edited before its move\n"})

	got, err := f.Runner.Check(t.Context(), "a", []string{"a"}, nil)
	if err != nil || got.Status != lane.Completed || !slices.Equal(got.Changed, []string{"a/x", "src/y"}) {
		t.Fatalf("got %+v, %v", got, err)
	}
	f.WantMessage("its rebase was cut short")
	f.WantMessage("z/z was in the way of the new base")
	if aside := gittest.Read(t, quarantine); aside["2/z/z"] != "edited before its move\n" {
		t.Errorf("the quarantine holds %q", aside)
	}
}
