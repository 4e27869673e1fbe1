package e2e

import (
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/laneward/laneward/internal/lane"
)

func TestDashboardSteersLanes(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	h, page := w.hub(), w.browser()

	page.open(h.url + "/#token=stale")
	page.shows(".sign-in", "laneward token --link", "does not accept")
	page.fits("signed-out")
	page.open("about:blank")
	page.open(h.link)
	page.shows("main", "No lanes yet")
	page.fits("empty")
	if history := w.encode(perform(page, chromedp.NavigationEntries()).Entries); strings.Contains(history, `"url":"`+h.link) {
		t.Errorf("the token is still in the history: %s", history)
	}
	page.until(`document.cookie === "" && location.hash === ""`)

	// An answer that is being typed outlives what other lanes do.
	w.add("ask", `grep -x No || echo 'APPROVAL REQUIRED: should it be blue?'`)
	page.shows(".approval", "should it be blue?")
	page.press("aN")
	site := w.httpsSites(pages{"cdn.example.test/": "fetched\n"}, "cdn.example.test")
	w.add("refuse", "exit 10")
	page.until(`document.title === "(2) Laneward"`)
	page.press("o")
	page.press(kb.Enter, chromedp.ModifierCtrl)
	if d := w.awaitStatus("ask", lane.Completed).Decisions; len(d) != 1 || d[0].Answer != "No" || d[0].By != "hub:dashboard" {
		t.Errorf("decisions: %+v", d)
	}
	page.until(`document.title === "(1) Laneward"`)
	page.click(".reject")
	w.awaitStatus("refuse", lane.Failed)

	// A running lane gets a host, and its log follows unless the person has scrolled back.
	w.add("fetch", `seq 200; until curl -skf https://cdn.example.test/; do sleep 0.3; done; `+untilReleased+`; echo released; sleep 600`, site...)
	page.shows(".board", "fetch")
	page.press("/FET")
	page.until(`document.querySelectorAll(".row").length === 1`)
	page.press(kb.Enter)
	page.click(".allow")
	page.shows(".toast", "may now reach cdn.example.test")
	page.press("5")
	page.shows(".network-tab", "Contacted", "allowed by cdn.example.test")
	page.press("3")
	page.shows(".log", "fetched\nwaiting")
	page.until(`document.querySelector(".log").scrollTop > 1000`)
	evaluate[int](page, `document.querySelector(".log").scrollTop = 100`)
	w.release("fetch")
	page.shows(".log", "fetched\nwaiting\nreleased")
	page.until(`document.querySelector(".log").scrollTop === 100`)

	page.press("s" + kb.Enter)
	page.shows(".status", "Stopped")
	page.until(`document.querySelector(".actions").ariaBusy === "false"`)
	page.press("r" + kb.Enter)
	page.shows(".status", "Running")
	page.until(`document.querySelector(".log").textContent.split("\nreleased").length === 3`)

	// The page waits for a hub that has gone, and stays signed in.
	h.end(syscall.SIGTERM)
	page.shows(".connection", "Reconnecting")
	w.ok("stop", "fetch")
	w.start(w.command("laneward", "serve", "--port", h.url[strings.LastIndex(h.url, ":")+1:]))
	page.shows(".status", "Stopped")
	page.click(`[aria-label="Sign out"]`)
	page.until(`document.querySelector(".sign-in") && localStorage.length === 0`)
}

func TestDashboardShowsALanesTextAsText(t *testing.T) {
	const markup = `<img src=x onerror=window.hit=1><script>window.hit=1</script>`
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["sh", "-c", "cat src/text; false"]}]}}`)
	w.write("../brief", markup+strings.Repeat("wide", 200))
	flags := []string{"--own", "src", "--env", "MARKUP=" + markup, "--brief", "../brief"}
	w.run("asks", `echo "APPROVAL REQUIRED: $MARKUP"`, flags...)
	w.run("fails", `
		printf '%s\n\342\200\256reversed \033[31mred\ndiff --git a/forged b/forged\n' "$MARKUP" | tee src/text
		touch '<img src=x onerror=window.hit=1>' src/é; git push "$MARKUP" || true`, flags...)
	w.run("huge", `seq 300000 | tee src/numbers`, flags...)
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows(".asked", markup)

	look := func(path, selector string, texts ...string) {
		t.Helper()
		page.open(h.url + "/#/" + path)
		page.shows(selector, texts...)
		page.until(`!window.hit && !document.querySelector("main img, main script, .board img") && !document.body.textContent.includes("\u202e")`)
		page.fits("hostile-" + strings.ReplaceAll(path, "/", "-"))
	}
	look("fails", ".findings", "<img src=x onerror=window.hit=1> is outside", markup+"\nreversed red", "git push "+markup)
	look("fails/brief", ".brief", markup)
	look("fails/log", ".log", markup+"\nreversed red")
	look("fails/changes", ".changes-tab", "+"+markup, `+\u202ereversed \u001b[31mred`, "src/é")
	page.until(`document.querySelectorAll(".file").length === 3 && document.querySelectorAll(".line.added").length === 3`)
	look("huge/log", ".log-tab", "Only the end", "\n300000\n")
	page.until(`document.querySelector(".log").textContent.length < 300_000`)
	look("huge/changes", ".changes-tab", "is large", "+300000")
	page.click(".file .folded button")
	page.shows(".file", "Only the start")
	page.until(`document.querySelectorAll(".line").length <= 5000`)
	look("gone", "main", `no lane named "gone"`)

	// Were a view to slip, the browser would still refuse.
	if got := evaluate[string](page, `try { document.body.innerHTML = "<p>"; "parsed" } catch (error) { error.name }`); got != "TypeError" {
		t.Errorf("assigning markup: %s", got)
	}
	w.eventually("the browser reports that", func() bool { return strings.Contains(page.complaints.String(), "TrustedHTML") })
	page.complaints.ResetIf(func(text string) bool { return strings.Count(text, "\n") == 1 })
}
