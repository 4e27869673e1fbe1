package e2e

import (
	"fmt"
	"net/http"
	"testing"
)

func TestDashboardGetsPastAFlakyCheck(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command":
		["curl", "-sf", "http://origin.example.test"]}]}}`)
	// Each run of the check takes the next status, and passes if there is none.
	statuses := make(chan int, 6)
	o := w.origin(func(rw http.ResponseWriter, _ *http.Request) {
		select {
		case status := <-statuses:
			rw.WriteHeader(status)
		default:
		}
	})
	for i := range 5 {
		id := fmt.Sprint("l", i)
		w.completed(w.run(id, "touch src/"+id, o.flags("--own", "src")...))
	}

	// Every run with the last lane fails, which blames it.
	const pass, fail = http.StatusOK, http.StatusInternalServerError
	for _, status := range []int{fail, pass, pass, fail, fail, fail} {
		statuses <- status
	}
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.click(".ready header input")
	page.activate(".integrate")
	page.shows(".clash h2", "l4", "one of")

	page.activate(".narrow")
	page.shows(".clash", "passed together this time", "Integrate again to see")
	page.shows("h1", "may be flaky")
	page.fits("in-doubt")

	page.activate(".clash .again")
	page.shows("h1", "5 lanes pass together")
}
