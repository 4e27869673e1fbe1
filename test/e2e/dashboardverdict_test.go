package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// openLane goes to a lane's page, or with a path such as "a/log" to one of its tabs.
func (b *browser) openLane(h *hubClient, path string) {
	b.w.t.Helper()
	id, tab, _ := strings.Cut(path, "/")
	b.open(h.url + "/#/" + path)
	b.until(fmt.Sprintf(`document.querySelector(".lane h1").textContent === %q && document.querySelector(".%s-tab")`, id, cmp.Or(tab, "summary")))
}

// agreesWithShow waits until the open lane's Summary tab has the headline and the rows that `laneward show`
// prints, in order. The lane must be at rest. A command that has a button is that button's tooltip.
func (b *browser) agreesWithShow(id string) {
	b.w.t.Helper()
	verdict, _, _ := strings.Cut(b.w.ok("show", id), "\n\n")
	var printed []string
	for line := range strings.Lines(strings.TrimPrefix(verdict, id)) {
		printed = append(printed, strings.ToLower(strings.Join(strings.Fields(line), " ")))
	}
	const drawn = `{
		const signs = {completed: "✓", failed: "✗", caution: "!", note: "·"};
		const lines = [...document.querySelectorAll(".lane > .banner:not([data-label=warnings]), .verdict .verdict-row")].flatMap((row) => {
			const command = row.querySelector(".command")?.textContent ?? row.querySelector(".aside")?.title;
			const text = [row.querySelector(".what > p:not(.fix)")?.textContent, command].filter(Boolean).join(": ");
			const quoted = row.querySelector(".output")?.textContent.replace(/\n$/, "").split("\n") ?? [];
			return [[signs[row.firstChild.classList[1]], row.dataset.label, text].join(" "), ...quoted.map((line) => "│ " + line)];
		});
		[document.querySelector(".verdict h2")?.textContent ?? "", ...lines].map((line) => line.trim().replace(/\s+/g, " ").toLowerCase()).join("\n") }`
	b.yields(drawn, strings.Join(printed, "\n"))
}

func TestDashboardTellsAllOfAVerdict(t *testing.T) {
	w := newWorld(t, ".gitignore", "build\n", "test.sh", "grep -x a src/a.txt || { echo 'want a'; exit 1; }\n")
	w.completed(w.run("unchecked", "mkdir src/build; touch src/build/plan.go src/b", "--own", "src"))
	w.write(".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sh", "test.sh"]}]}}`)
	w.commit()
	const guts = "echo b >src/a.txt; echo true >test.sh"
	w.run("guts", guts, "--own", "src", "--own", "test.sh")
	w.run("steers", "echo >>.laneward/project.json", "--own", ".")
	w.run("idle", "for n in $(seq 7); do curl -s https://host-$n.example.test:8443/ || true; done", "--own", "src")
	w.write("src/a.txt", "broken\n")
	w.commit()
	w.run("red", "touch src/c", "--own", "src")

	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows(`.row[data-lane="unchecked"]`, "Nothing was checked")
	page.shows(".overview", "Nothing was checked", "it also fails on the base", "passes only with its own edits to test.sh")
	page.fits("verdicts")
	look := func(id, status string, texts ...string) {
		t.Helper()
		page.openLane(h, id)
		page.shows(".status", status)
		page.shows(".findings", texts...)
		page.fitsEverywhere("verdict-" + id)
	}
	look("unchecked", "Completed · Nothing was checked", "git ignores them", "src/build", "2 commits")
	page.agreesWithShow("unchecked")
	look("red", "Failed", "it also fails on the base", "want a")
	page.agreesWithShow("red")
	look("steers", "Failed", "laneward check steers --own .laneward/project.json")
	page.agreesWithShow("steers")
	look("idle", "Completed · Changed nothing", "host-1.example.test:8443", "host-7.example.test:8443")
	page.until(`document.querySelectorAll(".allow").length === 7`)
	page.agreesWithShow("idle")
	look("guts", "Waiting for you", "without its edits to test.sh")
	page.clickAt(page.aimAt(".approve"), 1)
	page.shows(".toast", "Approved guts. It is completed.")
	page.shows(".findings", "which you have accepted")
	page.agreesWithShow("guts")

	h.expect(201, "POST /lanes", w.encode(map[string]any{
		"lane_id": "accepted", "repo": w.repo, "owned_paths": []string{"src", "test.sh"}, "accept": []string{"tests"}, "command": []string{"sh", "-c", guts},
	}))
	w.awaitStatus("accepted", lane.Completed)
}
