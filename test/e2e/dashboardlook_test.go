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

const checkoutSource = `export function total(cart) {
  const sum = cart.lines.reduce((n, line) => n + line.cents, 0);
  return sum + shipping(cart);
}
`

// addCoupons is the agent whose change the README's picture shows.
const addCoupons = `cd src/checkout
cat >charge.js <<'EOF'
import { discount } from "./coupons.js";

export function total(cart, coupon) {
  const sum = cart.lines.reduce((n, line) => n + line.cents, 0);
  return sum - discount(coupon, sum) + shipping(cart);
}
EOF
cat >coupons.js <<'EOF'
/** Returns what a coupon takes off a sum, in cents. */
export function discount(coupon, sum, now = Date.now()) {
  if (!coupon || coupon.expires < now) return 0;
  if (coupon.kind === "percent") return Math.round((sum * coupon.value) / 100);
  return coupon.value;
}
EOF
cat >coupons.test.js <<'EOF'
import { discount } from "./coupons.js";

test("an expired coupon takes nothing off", () => {
  expect(discount({ kind: "percent", value: 10, expires: 1 }, 2000)).toBe(0);
});
EOF`

// TestDashboardFitsEveryScreen also makes the README's picture; see docs/dashboard.md.
func TestDashboardFitsEveryScreen(t *testing.T) {
	w := newWorld(t, "src/auth/session.js", sessionSource, "src/checkout/charge.js", checkoutSource, ".laneward/project.json", `{"version": 1, "checks": {"lane": [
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
	add("coupon-codes", "Accept a coupon at checkout", addCoupons, "--own", "src/checkout")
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
	for _, id := range []string{"update-readme", "order-export", "coupon-codes"} {
		w.awaitStatus(id, lane.Completed)
	}
	w.awaitStatus("cart-totals", lane.Failed)
	w.awaitStatus("fix-login", lane.WaitingApproval)
	w.ok("apply", "update-readme")
	page.open(h.link)
	page.shows("h1", "2 lanes need you")
	page.until(`[...document.querySelectorAll(".board h2")].map(h => h.id).join() === "waiting_approval,failed,running,pending,completed,applied"`)

	page.press("jjk3")
	page.shows(".log", "Old sessions")
	page.click(".choices button")
	page.shows(".log", "Edited src/auth/session.js")
	page.press(kb.Escape)
	page.shows("h1", "2 lanes need you")

	perform(page, chromedp.EmulateViewport(1360, 900, chromedp.EmulateScale(1.5)))
	page.open(h.url + "/#/coupon-codes/changes")
	page.shows(".added .hljs-keyword", "import")
	page.click(`.added [data-new="5"]`)
	page.press("A fixed coupon can be worth more than the cart. Never go below zero.")
	page.press(kb.Enter, chromedp.ModifierCtrl)
	page.shows(".comment .text", "Never go below zero")
	evaluate[bool](page, `document.activeElement.blur(), document.querySelector(".lane").scrollTop = 0, true`)
	page.aimAt("h1")
	page.fits("review")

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
