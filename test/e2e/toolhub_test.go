package e2e

import (
	"testing"

	"github.com/laneward/laneward/internal/tools"
)

func TestToolCallsAreDecidedInTheHub(t *testing.T) {
	w := newWorld(t)
	w.configure(`{"tools": {"create_tool": true}}`)
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows("main", "No lanes yet")
	ask := func(name string) string {
		r := w.laneward("tool", "--json", "create_tool", "name="+name, "description=<b>Greets</b>", `command=["echo", "hi"]`)
		return decode[tools.Result](w, r.stdout).ApprovalID
	}
	saved := func(name string) bool { return exists(w.dir, "config/laneward/tools", name+".json") }

	id := ask("first")
	w.contains(h.get("/pending"), `"tool_calls":[{"id":"`+id, `"command":["echo","hi"]`)
	page.shows(".call", `create_tool {"command":["echo","hi"],"description":"<b>Greets</b>","name":"first"}`)
	page.shows("h1", "1 tool call needs you")
	page.fits("tool-call")
	page.click(".call .reject")
	page.shows("main", "No lanes yet")
	h.expect(409, "POST /approvals/"+id, `{"approved": true}`)
	h.expect(404, "POST /approvals/tool:0000000000", `{"approved": true}`)

	ask("second")
	page.shows(".call", "second")
	page.click(".call .approve")
	page.shows(".toast", "Saved second")
	w.contains(h.expect(200, "POST /approvals/"+ask("third"), `{"approved": true}`), `"toolName":"create_tool","success":true`)
	if saved("first") || !saved("second") || !saved("third") {
		t.Error("the tools that are saved are not those that were approved")
	}
}
