package e2e

import (
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestDashboardTellsAllOfAVerdict(t *testing.T) {
	w := newWorld(t, ".gitignore", "build\n", "test.sh", "grep -x a src/a.txt\n")
	w.completed(w.run("unchecked", "mkdir src/build; touch src/build/plan.go src/b", "--own", "src"))
	w.write(".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sh", "test.sh"]}]}}`)
	w.commit()
	const guts = "echo b >src/a.txt; echo true >test.sh"
	w.run("guts", guts, "--own", "src", "--own", "test.sh")
	w.run("steers", "echo >>.laneward/project.json", "--own", ".")
	w.write("src/a.txt", "broken\n")
	w.commit()
	w.run("red", "touch src/c", "--own", "src")

	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows(`.row[data-lane="unchecked"]`, "Nothing was checked")
	page.shows(".overview", "Nothing was checked", "it also fails on the base", "passes only with its own edits to test.sh")
	page.fits("verdicts")
	look := func(id, selector string, texts ...string) {
		t.Helper()
		page.open(h.url + "/#/" + id)
		page.shows("h1", id)
		page.shows(selector, texts...)
		page.fits("verdict-" + id)
	}
	look("unchecked", ".status", "Completed", "Nothing was checked")
	look("unchecked", ".findings", "git ignores them", "src/build")
	look("red", ".findings", "it also fails on the base")
	look("steers", ".fix", "laneward check steers --own .laneward/project.json")
	look("guts", ".findings", "test.sh", "fails without its edits")
	page.clickAt(page.aimAt(".approve"), 1)
	page.shows(".toast", "Approved guts. It is completed.")
	page.shows(".findings", "which you have accepted")

	h.expect(201, "POST /lanes", w.encode(map[string]any{
		"lane_id": "accepted", "repo": w.repo, "owned_paths": []string{"src", "test.sh"}, "accept": []string{"tests"}, "command": []string{"sh", "-c", guts},
	}))
	w.awaitStatus("accepted", lane.Completed)
}
