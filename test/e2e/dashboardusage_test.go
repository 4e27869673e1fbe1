package e2e

import (
	"testing"
	"time"

	"github.com/laneward/laneward/internal/lane"
)

// The records are written here as a metered agent would leave them, since the tests of the agents cover that part.
func TestDashboardShowsUsageBudgetsAndWaits(t *testing.T) {
	w := newWorld(t)
	s := w.store()
	edit := func(id string, change func(*lane.Lane)) {
		t.Helper()
		l, err := s.Get(t.Context(), id)
		w.noError(err)
		change(l)
		w.noError(s.Put(t.Context(), l))
	}
	w.run("thirsty", "touch src/b; exit 10", "--own", "src")
	edit("thirsty", func(l *lane.Lane) {
		l.AddTokens(1, "large-model", lane.Tokens{Input: 1_950_000, Cached: 1_700_000, Output: 41_200})
		l.AddCost(3.456, false)
		l.SetBudget(2_000_000)
		l.AgentResult.OverBudget = true
	})
	until := time.Date(2100, 1, 2, 3, 4, 5, 0, time.UTC)
	for id, cause := range map[string]string{"dry": "quota", "busy": "overload"} {
		w.add(id, "true", "--own", "src", "--after", "thirsty")
		edit(id, func(l *lane.Lane) { l.SetWait(&lane.Wait{Cause: cause, Until: until, Account: id}) })
	}
	h, page := w.hub("TZ=Asia/Tokyo"), w.browser()
	page.open(h.link)
	localTime := evaluate[string](page, `new Date("2100-01-02T03:04:05Z").toLocaleString(undefined, {dateStyle: "medium", timeStyle: "medium"})`)
	page.shows("h1", "2 lanes need you")
	page.shows(".card", "is at its budget", "nothing was checked", "Grant 2M more")
	page.shows(".attention", "dry", "quota is used up", localTime, "Try now")
	page.lists("pending", "busy")
	page.shows(rowOf("thirsty"), "At its budget", "1.99M tok")
	page.fitsEverywhere("usage-overview")

	page.open(h.url + "/#/thirsty")
	page.shows(".usage", "1.99M of 2M tokens", "$3.46 by the agent’s own estimate", "large-model")
	const hostile = "<img src=x onerror=alert(1)>-a-model-with-a-name-too-long-for-the-screen-of-a-phone"
	edit("thirsty", func(l *lane.Lane) { l.AddTokens(1, hostile, lane.Tokens{Input: 52_000, Output: 812}) })
	page.shows(".usage", "2.04M of 2M tokens", hostile)
	page.fitsEverywhere("usage-lane")

	page.open(h.url + "/#/busy")
	page.shows(".banner", "The API is overloaded", localTime)
	page.until(`!document.querySelector(".usage")`)
	page.fitsEverywhere("usage-wait")
	edit("busy", func(l *lane.Lane) { l.Wait.Until = time.Now().Add(time.Second) })
	page.shows(".status", "Queued")

	page.open(h.url + "/#/dry")
	page.shows(".status", "Out of quota")
	page.activate(".actions .retry")
	page.shows(".status", "Queued")
}
