package worktree

import (
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestACopyNeverReachesACommit(t *testing.T) {
	const private, shared = "store.password=hunter2\n", "the same as the example\n"
	r := newRepo(t, gittest.Files{".gitignore": "*.properties\n", "example": shared, "a": "1"})
	w := describeLane(t, r, "one")
	check(t, w.Create(t.Context(), GivenFiles{
		"local.properties": {Data: []byte(private), Copied: true},
		"same.properties":  {Data: []byte(shared), Copied: true},
		"unignored":        {Data: []byte("#!/bin/sh\n"), Copied: true, Executable: true},
	}))

	runLane(t, w, gittest.Files{".gitignore": "", "local.properties": "edited", "example": gittest.Gone, "moved": shared})
	tree := wantChanges(t, w, "modified .gitignore", "deleted example", "added moved").Tree
	forChecks := gittest.Read(t, export(t, w, tree)+"/work")
	equal(t, "what the checks get", []string{forChecks["local.properties"], forChecks["unignored"]}, []string{private, "#!/bin/sh\n"})
	copies, err := w.CopiesIn(t.Context(), tree)
	check(t, err)
	equal(t, "copies in the change", copies, nil)

	runLane(t, w, gittest.Files{"notes.txt": private, "unignored": "edited"})
	tree = evidence(t, w).Tree
	copies, err = w.CopiesIn(t.Context(), tree)
	check(t, err)
	equal(t, "copies in the change", copies, []string{"notes.txt", "unignored"})
	wantInputError(t, w.Apply(t.Context(), tree, r), "notes.txt, unignored")
	equal(t, "what the person's add -A takes", gittest.Git(t, w.Path(), "ls-files", "--others", "--exclude-standard"), "moved")
}
