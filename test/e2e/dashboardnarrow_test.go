package e2e

import (
	"fmt"
	"testing"
)

func TestDashboardNarrowsAClash(t *testing.T) {
	// The check prints no clue, so with six lanes the runs give out before the partner is found.
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sh", "-c",
		"! [ -e src/l1 -a -e src/l4 ]"]}]}}`)
	for i := range 6 {
		id := fmt.Sprint("l", i)
		w.completed(w.run(id, "touch src/"+id, "--own", "src"))
	}
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.click(".ready header input")
	page.activate(".integrate")
	page.shows(".clash h2", "l4", "one of")
	page.fits("inexact")

	page.activate(".narrow")
	page.shows(".clash h2", "l4 clashes with l1")
	page.until(`!document.querySelector(".narrow, .stop")`)
	page.fits("narrowed")

	// l5 was no suspect, and is still among the lanes that pass.
	page.activate(".apply")
	page.shows("h1", "Applied 5 lanes")
	page.shows(".clash h2", "l4 clashes with l1")
}
