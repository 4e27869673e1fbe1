package worktree

import (
	"maps"
	"testing"

	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestMasked(t *testing.T) {
	outside := gittest.TempDir(t)
	r := newRepo(t, gittest.Files{
		".env": "K=real\n", ".gitignore": ".env.local\n", "out": "-> " + outside, "venv/.env/bin": "1", "link/.env": "-> " + outside + "/env",
	})
	written := gittest.Files{".env": "K=mask\n", ".env.local": "L=mask\n", "new [1]/.env": "M=mask\n", "link/.env": "N=mask\n"}
	asked := gittest.Files{"out/.env": "skipped", "venv/.env": "skipped"}
	maps.Copy(asked, written)
	w := newLane(t, r, asked)

	masked, err := w.Given()
	check(t, err)
	equal(t, "masked files", len(masked), len(written))
	check(t, w.Lend(-1, -1))
	for name, content := range written {
		equal(t, name, []string{gittest.Read(t, w.Path())[name], string(masked[name].Data)}, []string{content, content})
	}
	equal(t, "outside", gittest.Read(t, outside), gittest.Files{})
	dir := export(t, w, w.Base)
	equal(t, "export", gittest.Read(t, dir+"/work"), gittest.Read(t, w.Path()))
	equal(t, "status in the lane and in the export", laneGit(t, w.Dir, "status", "--short")+laneGit(t, dir, "status", "--short"), "")
	_, err = w.Reclaim(t.Context())
	check(t, err)
	equal(t, "what the person's add -A takes", gittest.Git(t, w.Path(), "status", "--short"), "")

	runLane(t, w, gittest.Files{".env": "K=mask\n", ".env.local": "ignored", "new [1]": gittest.Gone})
	equal(t, "export", gittest.Read(t, export(t, w, wantChanges(t, w).Tree)+"/work"), gittest.Read(t, dir+"/work"))
	equal(t, "unsaved", unsaved(t, w), "")

	runLane(t, w, gittest.Files{".env": "K=edit\n", "link/.env": gittest.Gone, "new [1]/.env": "M=edit\n", "a": "1"})
	tree := wantChanges(t, w, "modified .env", "added a", "deleted link/.env", "added new [1]/.env").Tree
	equal(t, "the judged edit", gittest.Read(t, export(t, w, tree)+"/work")[".env"], "K=edit\n")
	wantInputError(t, w.Apply(t.Context(), tree, r), ".env, link/.env, new [1]/.env", "placeholders")
	equal(t, "status", gittest.Git(t, r.Root, "status", "--short"), "")
}
