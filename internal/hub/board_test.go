package hub

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/report"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// hasSections fails the test unless the sections with lanes are as in "failed 3: b a; running 1: c".
func (f *fixture) hasSections(query, want string) {
	f.t.Helper()
	var got []string
	for _, section := range parse[struct{ Sections []report.Section }](f.get("/board/sections" + query)).Sections {
		text := fmt.Sprintf("%s %d:", section.Need, section.Total)
		for _, card := range section.Lanes {
			text += " " + card.ID
		}
		if section.Total > 0 {
			got = append(got, text)
		}
	}
	if strings.Join(got, "; ") != want {
		f.t.Errorf("%q:\ngot  %s\nwant %s", query, strings.Join(got, "; "), want)
	}
}

func TestTheLaneThatFinishedLastComesFirst(t *testing.T) {
	f := newFixture(t)
	old := f.lanes.Request("fix", "exit 3")
	old.Spec.Brief = "The till\n\nÜbersetze 100% of it."
	f.lanes.Add(old)
	f.lanes.Run(f.lanes.Request("fix-2", "exit 3"))
	f.lanes.Run(old)
	f.hasSections("", "failed 2: fix fix-2")
	f.lanes.Run(f.lanes.Request("fix-3", "exit 3"))
	f.hasSections("?failed=1", "failed 3: fix-3")

	f.hasSections("?failed=1&q=fix", "failed 3: fix")
	f.hasSections("?q=%C3%BCbersetze+TILL", "failed 1: fix")
	f.hasSections("?q=0%25", "failed 1: fix")
	f.hasSections("?q=repo+-2", "failed 1: fix-2")
	f.hasSections("?q=till+-2", "")
}

func TestADismissedLaneIsBackWhenItsStatusChanges(t *testing.T) {
	f := newFixture(t)
	f.run("exit 3")
	f.expect(200, "POST /lanes/a/dismiss", "").has(`"dismissed":true`)
	f.hasSections("", "dismissed 1: a")
	f.get("/board").has(`"status":"failed","total":1`, `"dismissed":true`)
	f.expect(200, "DELETE /lanes/a/dismiss", "").has(`"dismissed":false`)
	f.hasSections("", "failed 1: a")

	f.expect(200, "POST /lanes/a/dismiss", "")
	f.expect(200, "POST /lanes/a/retry", "")
	f.hasSections("", "pending 1: a")
	f.expect(409, "POST /lanes/a/dismiss", "").has("nothing to dismiss")
	f.expect(404, "POST /lanes/b/dismiss", "")
}

func TestALaneThatCouldNotRunNeedsThePerson(t *testing.T) {
	f := newFixture(t)
	f.lanes.Add(f.lanes.Request("a", "exit 0"))
	f.lanes.Add(f.lanes.Request("b", "exit 0"))
	l := f.lanes.Lane("a")
	l.PauseFor("the image is gone")
	if err := f.lanes.Runner.Store.Put(t.Context(), l); err != nil {
		t.Fatal(err)
	}
	f.hasSections("", "troubled 1: a; pending 1: b")
	f.get("/board").has(`"status":"pending","total":2`, `"trouble":"the image is gone"`)
}

func TestAGlanceSeesEditsAppliesAndCommits(t *testing.T) {
	f := newFixture(t)
	a := f.run("write src/a.txt new")
	glance := func(want report.Glance) {
		t.Helper()
		want.ID, want.Tree = "a", a.Tree
		if got := parse[struct{ Lanes []report.Glance }](f.get("/board/glance?lanes=gone,a")).Lanes; len(got) != 1 || got[0] != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	glance(report.Glance{})
	gittest.Commit(t, f.lanes.Repo, gittest.Files{"b.txt": "b\n"})
	glance(report.Glance{Behind: 1})
	f.hasSections("", "completed 1: a")

	f.expect(200, "POST /lanes/a/apply", "{}")
	glance(report.Glance{Behind: 1, Applied: true})
	f.hasSections("", "applied 1: a")
	f.get("/board").has(`"status":"completed","total":1`, `"applied":true`)

	if err := os.WriteFile(filepath.Join(a.Worktree, "src/a.txt"), []byte("by hand"), 0o644); err != nil {
		t.Fatal(err)
	}
	glance(report.Glance{Behind: 1, Stale: true})
}

func TestTheFormIsOfferedTheKnownRepositories(t *testing.T) {
	f := newFixture(t)
	f.lanes.Add(f.lanes.Request("a", "exit 0"))
	f.get("/board/choices").has(`"repos":["`+f.lanes.Repo+`"`, `"agents":["claude","codex","gemini","opencode"]`)
}
