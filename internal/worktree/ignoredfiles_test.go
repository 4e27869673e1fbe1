package worktree

import (
	"fmt"
	"os"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestIgnoredFilesAreListed(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": "build\n*.log\n.env\n", "src/a.go": "1"}), gittest.Files{".env": "K=mask\n"})
	check(t, os.MkdirAll(w.Path()+"/build/empty", 0o755))
	runLane(t, w, gittest.Files{"src/build/plan.go": "1", "src/build/d/b.go": "1", "a.log": "-> /", ".env": "K=edit\n"})
	equal(t, "ignored", wantChanges(t, w).Ignored, []string{"a.log", "src/build/"})

	many := gittest.Files{}
	for i := range maxIgnoredListed {
		many[fmt.Sprintf("src/logs/%d.log", i)] = ""
	}
	runLane(t, w, many)
	equal(t, "too many to name", evidence(t, w).Ignored, []string{"a.log", "src/build/", "src/logs/"})
}

func TestDependenciesThatTheAgentInstallsAgainAreOneEntry(t *testing.T) {
	w := newLane(t, newRepo(t, gittest.Files{".gitignore": "build\ndeps\n", "src/a.go": "1"}), nil)
	installed, again := gittest.Files{}, gittest.Files{"src/build/plan.go": "1"}
	for i := range 20 {
		name := fmt.Sprintf("deps/%d/index.js", i)
		installed[name] = "1"
		again[name] = "again"
	}
	runSetup(t, w, installed)
	runLane(t, w, again)
	equal(t, "ignored", wantChanges(t, w).Ignored, []string{"deps/", "src/build/"})
}
