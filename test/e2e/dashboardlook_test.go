package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/laneward/laneward/internal/lane"
)

const sessionSource = `export function refresh(session, now) {
  if (session.expires < now) {
    return null;
  }
  return { ...session, expires: now + 3600 };
}
`

// TestDashboardFitsEveryScreen also makes the README's picture; see docs/hub.md.
func TestDashboardFitsEveryScreen(t *testing.T) {
	w := newWorld(t, "src/auth/session.js", sessionSource, ".laneward/project.json", `{"version": 1, "checks": {"lane": [
		{"name": "lint", "command": ["sleep", "0.3"]},
		{"name": "test", "command": ["sh", "-c", "sleep 0.5; ! grep -rh 'not ok' src"]}]}}`)
	shop := filepath.Join(w.dir, "shop")
	w.noError(os.Rename(w.repo, shop))
	w.repo = shop
	add := func(id, brief, script string, flags ...string) {
		w.write("../brief", brief, "../agents/"+id, "#!/bin/sh\n"+script)
		w.ok(append(append([]string{"add", id, "--brief", "../brief", "--mount", "../agents/" + id + ":/mnt/agent"}, flags...), "--", "/mnt/agent")...)
	}
	add("update-readme", "Describe the new sign-in flow", "seq 14 >>README.md", "--own", "README.md")
	add("order-export", "Export orders as CSV", "mkdir src/orders; seq 86 >src/orders/export.js", "--own", "src/orders")
	add("cart-totals", "Round each line of the cart, not the sum", `mkdir src/cart
		printf 'not ok 7 - rounds each line: want 19.98, got 19.99\n' >src/cart/report; exit 0`, "--own", "src/cart", "--attempts", "1")
	add("fix-login", "# Keep people signed in when a session expires mid-request\n\nAllow a minute of grace in `refresh`, and cover it with a test.\n", `
		if grep -q 'APPROVAL DECISION'; then
			curl -s https://cdn.example.test/jwt.tgz; git remote -v; sleep 1
			echo 'APPROVAL REQUIRED: Old sessions have no issue time. May I sign those users out once?'; exit
		fi
		sed -i 's/expires < now/expires + GRACE < now/; 1i const GRACE = 60; // seconds\n' src/auth/session.js
		echo 'Edited src/auth/session.js'; sleep 0.6; echo 'APPROVAL REQUIRED: Should the grace period be a setting?'`, "--own", "src/auth")
	add("search-index", "Index product names for search", "sleep 600", "--own", "src/search")
	add("search-page", "Add the results page", "true", "--own", "src/pages", "--after", "search-index")

	h, page := w.hub(), w.browser()
	w.awaitStatus("fix-login", lane.WaitingApproval)
	w.ok("approve", "fix-login", "No, one minute is enough.")
	for id, status := range map[string]lane.Status{"update-readme": lane.Completed, "order-export": lane.Completed, "cart-totals": lane.Failed, "fix-login": lane.WaitingApproval} {
		w.awaitStatus(id, status)
	}
	page.open(h.link)
	page.shows("h1", "2 lanes need you")
	page.until(`[...document.querySelectorAll(".board h2")].map(h => h.id).join() === "waiting_approval,failed,running,pending,completed"`)

	page.press("jjk3")
	page.shows(".log", "Old sessions")
	page.click(".choices button")
	page.shows(".log", "Edited src/auth/session.js")
	page.press(kb.Escape)
	page.shows("h1", "2 lanes need you")

	for _, screen := range []struct {
		name          string
		width, height int64
	}{{"light", 1280, 800}, {"dark", 1280, 800}, {"narrow", 360, 740}} {
		perform(page, chromedp.EmulateViewport(screen.width, screen.height, chromedp.EmulateScale(1.5)))
		for _, view := range [][3]string{
			{"", ".overview", "Ready to review"},
			{"fix-login", ".findings", "blocked cdn.example.test"},
			{"fix-login/changes", ".added", "GRACE"},
			{"fix-login/log", ".log", "Old sessions"},
			{"cart-totals", ".findings", "want 19.98"},
		} {
			page.open(h.url + "/#/" + view[0])
			page.shows(view[1], view[2])
			page.fits(screen.name + "-" + strings.ReplaceAll(view[0], "/", "-"))
		}
		before := evaluate[string](page, "getComputedStyle(document.body).color")
		page.press("t")
		page.until("getComputedStyle(document.body).color !== " + w.encode(before))
	}
	page.press("?")
	page.shows("dialog[open]", "Next or previous lane")
	page.fits("narrow-keys")
}
