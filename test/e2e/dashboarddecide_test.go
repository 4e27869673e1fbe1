package e2e

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/tools"
)

// A spot is a place on the screen. A click there hits whatever has come to be under it.
type spot struct{ X, Y float64 }

func (b *browser) spotOf(selector string) spot {
	b.w.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%q)", selector))
	return evaluate[spot](b, fmt.Sprintf(`{
		const box = document.querySelector(%q).getBoundingClientRect();
		({X: box.x + box.width / 2, Y: box.y + box.height / 2}) }`, selector))
}

func (b *browser) mouse(event input.DispatchMouseEventParams) {
	b.w.t.Helper()
	perform(b, chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, input.DispatchMouseEvent, event)
		return err
	}))
}

// aimAt rests the pointer on an element, for as long as a person takes to read it. If the element moves meanwhile, it follows.
func (b *browser) aimAt(selector string) (at spot) {
	b.w.t.Helper()
	b.w.eventually("the pointer rests on "+selector, func() bool {
		at = b.pointAt(selector)
		evaluate[bool](b, `new Promise((done) => setTimeout(done, 1000, true))`)
		return b.wouldAccept(selector, at)
	}, b)
	return at
}

// clickAt makes the nth click of a series: 2 is the second half of a double click.
func (b *browser) clickAt(at spot, nth int64) {
	b.w.t.Helper()
	b.mouse(input.DispatchMouseEventParams{Type: "mousePressed", X: at.X, Y: at.Y, Button: "left", ClickCount: nth})
	b.mouse(input.DispatchMouseEventParams{Type: "mouseReleased", X: at.X, Y: at.Y, Button: "left", ClickCount: nth})
}

// recordPosts notes from now on each request by which the page would change something.
func (b *browser) recordPosts() {
	b.w.t.Helper()
	evaluate[bool](b, `{
		const send = fetch;
		window.posts = [];
		window.fetch = (path, init) => {
			if (init?.method === "POST" && /^\/(lanes|approvals|integrations)/.test(path)) posts.push(decodeURIComponent(path));
			return send(path, init);
		};
		true }`)
}

// posted fails the test unless these are all such requests since it was last called.
// The page signs a request before it sends it, so this first waits for every action to end.
func (b *browser) posted(want ...string) {
	b.w.t.Helper()
	isIdle := pageModule("state.js") + ".then(({state}) => state.busy.size === 0)"
	b.w.eventually("the page's actions have ended", func() bool { return evaluate[bool](b, isIdle) }, b)
	if got := evaluate[[]string](b, "posts.splice(0)"); !slices.Equal(got, want) {
		b.w.t.Fatalf("the page posted %q, want %q\n%s", got, want, b)
	}
}

// askFromLane runs a lane that asks a question, and returns the approval's id. Approved, it completes.
func (w *world) askFromLane(id string) string {
	w.t.Helper()
	script := `grep -q 'APPROVAL DECISION' || echo 'APPROVAL REQUIRED: May ` + id + ` go on?'`
	return w.run(id, script, "--own", "src/"+id).ApprovalID
}

func cardOf(approval string) string { return fmt.Sprintf("[data-row=%q]", approval) }

func TestDashboardDecidesWhatWasUnderThePointer(t *testing.T) {
	w := newWorld(t)
	w.configure(`{"tools": {"create_tool": true}}`)
	call := func(name string) string {
		r := w.laneward("tool", "--json", "create_tool", "name="+name, "description=Greets", `command=["echo", "hi"]`)
		return decode[tools.Result](w, r.stdout).ApprovalID
	}
	older, newer := w.askFromLane("older"), w.askFromLane("newer")
	h, page := w.hub(), w.browser()
	perform(page, chromedp.EmulateViewport(1280, 1200))
	page.open(h.link)
	page.recordPosts()

	// A question and two calls arrive just before the click.
	at := page.aimAt(".approve")
	latest := w.askFromLane("latest")
	first, second := call("first"), call("second")
	page.shows("h1", "3 lanes and 2 tool calls")
	page.clickAt(at, 1)
	page.posted("/approvals/" + newer)

	// The second click finds no other card, however late it comes.
	w.awaitStatus("newer", lane.Completed)
	page.shows("h1", "2 lanes and")
	page.clickAt(at, 2)
	page.clickAt(at, 1)
	page.posted()
	page.shows(cardOf(newer), "Approved")
	page.fits("decided")

	for _, press := range []struct{ approval, button, outcome string }{{older, ".reject", "Rejected"}, {first, ".approve", "Approved"}} {
		at := page.aimAt(cardOf(press.approval) + " " + press.button)
		page.clickAt(at, 1)
		page.clickAt(at, 2)
		page.shows(cardOf(press.approval), press.outcome)
		page.clickAt(at, 1)
		page.posted("/approvals/" + press.approval)
	}

	// A button stays where it is while cards above it come and go.
	const retry = `[aria-label="Retry older"]`
	at = page.aimAt(retry)
	third := call("third")
	page.shows(cardOf(third), "third")
	w.ok("reject", second)
	page.shows(cardOf(second), "no longer waits")
	if now := page.spotOf(retry); now.X != at.X || max(now.Y-at.Y, at.Y-now.Y) > 1 {
		t.Errorf("Retry has moved from %v to %v", at, now)
	}
	page.fits("held-in-place")
	page.clickAt(at, 1)
	page.posted("/lanes/older/retry")
	w.contains(h.get("/pending"), latest, third)
}

func TestDashboardKeepsAnAnswerThatComesTooLate(t *testing.T) {
	w := newWorld(t)
	other := w.askFromLane("other")
	mine := w.run("mine", "echo 'APPROVAL REQUIRED: May mine go on?'", "--own", "src/mine").ApprovalID // it asks at every attempt
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows(".approval", "May mine go on?")

	// What is typed outlives a reload.
	page.press("aYes, ")
	page.reload()
	page.until(`document.querySelector(".answer")?.value === "Yes, "`)
	page.recordPosts()
	page.press("a" + kb.End + "but ")
	w.ok("reject", mine)
	page.shows("h1", "2 lanes need you")
	page.shows(".board #failed", "1")
	page.press("ask Jo first")
	page.press(kb.Enter, chromedp.ModifierCtrl)
	page.posted()
	page.shows(cardOf(mine), "no longer waits", "Nothing was sent")
	page.fits("answered-elsewhere")

	// The draft is in the lane's own view too. It is not offered for the lane's next question.
	const draft = `document.querySelector(".closed textarea")?.value === "Yes, but ask Jo first"`
	page.until(draft)
	page.open(h.url + "/#/mine")
	page.shows(".status", "Failed")
	page.until(draft)
	w.ok("retry", "mine")
	page.shows(".status", "Waiting")
	page.reload()
	page.until(draft + ` && document.querySelector(".approval textarea")?.value === ""`)
	page.recordPosts()
	page.fits("answer-for-earlier-question")

	// Only force removes the lane, and the draft then stays on the page.
	w.refused("have not sent: 1 answer", "rm", "mine")
	w.contains(w.ok("rm", "--force", "mine"), "never sent: 1 answer")
	page.shows("main", "cannot be shown")
	page.until(draft)
	page.activate(".discard")
	page.open(h.url + "/#/")
	page.shows("h1", "1 lane needs you")
	page.until(`!document.querySelector(".closed")`)

	// Sent twice from the keyboard, an answer goes once.
	page.press("aGo on")
	page.press(kb.Enter+kb.Enter, chromedp.ModifierCtrl)
	if d := w.awaitStatus("other", lane.Completed).Decisions; len(d) != 1 || d[0].Answer != "Go on" {
		t.Errorf("decisions: %+v", d)
	}
	page.posted("/approvals/" + other)
	w.eventually("the answer is no draft any more", func() bool { return h.get("/drafts/other") == "{}\n" })
}

func TestDashboardStopsAndRetriesOnce(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	site := w.httpsSites(pages{"one.example.test/": "one\n"}, "one.example.test", "two.example.test")
	w.add("a", `curl -sk https://two.example.test/ || true; until curl -skf https://one.example.test/; do sleep 0.2; done; `+untilReleased, site...)
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows(".board", "a")
	page.open(h.url + "/#/a/network")
	page.recordPosts()

	// A host that gets through leaves its place to no other.
	page.until(`document.querySelectorAll(".allow").length === 2`)
	at := page.aimAt(`[aria-label="Allow one.example.test"]`)
	page.clickAt(at, 1)
	page.shows(".network-tab", "allowed by one.example.test")
	page.clickAt(at, 1)
	page.posted("/lanes/a/allow")

	const idle = `document.querySelector(".actions").ariaBusy === "false"`
	for _, press := range []struct{ verb, status string }{{"stop", "Stopped"}, {"retry", "Running"}} {
		at := page.aimAt("." + press.verb)
		page.clickAt(at, 1)
		page.shows(".status", press.status)
		page.until(idle)
		page.clickAt(at, 2)
		page.posted("/lanes/a/" + press.verb)
	}

	// The button under the pointer changes by another's act, and a click comes at once.
	page.aimAt(".stop")
	evaluate[bool](page, `{
		new MutationObserver((_, observer) => {
			const button = document.querySelector(".retry");
			if (!button) return;
			observer.disconnect();
			const box = button.getBoundingClientRect();
			button.dispatchEvent(new MouseEvent("click", {detail: 1, clientX: box.right - 20, clientY: box.top + 10}));
			window.clicked = true;
		}).observe(document.body, {subtree: true, childList: true});
		true }`)
	w.ok("stop", "a")
	page.until("window.clicked")
	page.posted()
	page.shows(".toast", "Nothing was done")

	page.press("r" + kb.Enter + kb.Enter)
	page.shows(".status", "Running")
	page.until(idle)
	page.press(kb.Enter)
	page.posted("/lanes/a/retry")

	// Stop is pressed in time, and the lane completes before the request arrives.
	evaluate[bool](page, `{
		const send = fetch;
		const delay = new Promise((done) => (window.deliver = done));
		window.fetch = (path, init) => path.endsWith("/stop") ? delay.then(() => send(path, init)) : send(path, init);
		true }`)
	page.press("s" + kb.Enter)
	w.release("a")
	w.awaitStatus("a", lane.Completed)
	evaluate[bool](page, "deliver(), true")
	page.shows(".toast", "a was not stopped: it has completed")
	page.until(`!document.querySelector(".retry")`)
}
