package e2e

import (
	"fmt"
	"testing"
)

func TestDashboardColoursAShortFileHoweverSlowTheMachine(t *testing.T) {
	w := newWorld(t)
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows("main", "No lanes yet")

	// By this clock, every piece of a file takes a second.
	evaluate[bool](page, `{ let now = performance.now(); performance.now = () => (now += 1000); true }`)
	colouredOf := func(added int) int {
		return evaluate[int](page, fmt.Sprintf(`%s.then(async ({colourFile}) => {
			const added = Array.from({length: %d}, (_, i) => ({new: i + 1, text: "const a = 2;"}));
			const colours = await colourFile("a.js", [{old: 1, text: "const a = 1;"}, ...added]);
			return added.filter((line) => colours.get(line)?.[0].name === "hljs-keyword").length })`, pageModule("colours.js"), added))
	}
	if got := colouredOf(10); got != 10 {
		t.Errorf("%d of 10 lines have colours", got)
	}
	if got := colouredOf(2000); got == 0 || got > 500 {
		t.Errorf("%d of 2000 lines have colours, want only the first piece", got)
	}
}
