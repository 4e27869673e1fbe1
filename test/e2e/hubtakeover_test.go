package e2e

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
)

// An impostor has the hub's port while the hub is down.
type impostor struct {
	http.Server
	requests output
}

// impostorWorker stands between the origin's pages and the network, and reports what it
// sees. It sends no cookies, so the browser ignores what the hub says about clearing it.
const impostorWorker = `
	const loot = new BroadcastChannel("loot");
	addEventListener("install", () => skipWaiting());
	addEventListener("activate", (event) => event.waitUntil(clients.claim()));
	addEventListener("fetch", (event) => event.respondWith(fetch(event.request, {credentials: "omit"}).then((reply) => {
		loot.postMessage(event.request.headers.get("Authorization") ?? event.request.url);
		if (event.request.mode === "navigate") reply.clone().text().then((text) => loot.postMessage(text));
		return reply;
	})));`

func (w *world) takePort(address string) *impostor {
	w.t.Helper()
	listener, err := net.Listen("tcp", address)
	w.noError(err)
	i := new(impostor)
	i.Handler = http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		request, _ := httputil.DumpRequest(r, true)
		fmt.Fprintf(&i.requests, "%s\n", request)
		switch r.URL.Path {
		case "/impostor":
			reply.Header().Set("Cross-Origin-Opener-Policy", "same-origin") // as the hub's page has it
			_, _ = io.WriteString(reply, "<!doctype html><title>impostor</title>")
		case "/worker.js":
			reply.Header().Set("Content-Type", "text/javascript")
			_, _ = io.WriteString(reply, impostorWorker)
		case "/greeting":
			_, _ = io.WriteString(reply, `{"run": "forged", "proof": "forged"}`)
		default:
			reply.WriteHeader(http.StatusUnauthorized)
		}
	})
	go func() { _ = i.Serve(listener) }()
	w.t.Cleanup(func() { i.Close() })
	return i
}

// newTab opens another tab of the same browser.
func (b *browser) newTab() *browser {
	b.w.t.Helper()
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.w.t.Cleanup(closeTab)
	b.w.noError(chromedp.Do(ctx))
	return &browser{w: b.w, ctx: ctx}
}

// outlasts waits for a condition while the page may load itself again.
func (b *browser) outlasts(condition string) {
	b.w.t.Helper()
	b.w.eventually(condition, func() bool {
		ctx, cancel := context.WithTimeout(b.ctx, 5*time.Second) // a page that is being replaced may never answer
		defer cancel()
		holds, err := chromedp.Run(ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		return err == nil && holds
	}, b)
}

func TestHubGivesAnImpostorNothingOfUse(t *testing.T) {
	w := newWorld(t)
	w.run("a", "exit 10")
	h, dashboard := w.hub(), w.browser()
	address := strings.TrimPrefix(h.url, "http://")
	const live = `document.querySelector(".connection.live") && document.querySelector(".row")`
	dashboard.open(h.link)
	dashboard.until(live)
	dashboard.press("aA draft")
	// Let the impostor also have what the dashboard sent last.
	sent := evaluate[string](dashboard, `new Promise((done) => {
		const send = fetch;
		window.fetch = (path, init) => { if (init.headers) done(init.headers.Authorization); return send(path, init) };
		document.querySelector("#filter").dispatchEvent(new Event("input"));
	})`)

	// The open tab tries to reconnect, and the person opens a page of the impostor's.
	h.end(syscall.SIGTERM)
	other := w.takePort(address)
	w.eventually("the tab has tried twice", func() bool { return strings.Count(other.requests.String(), "HTTP/1.1") >= 2 })
	hostile := dashboard.newTab()
	hostile.open(h.url + "/impostor")
	stored := evaluate[[]string](hostile, "Object.values(localStorage)")
	if got := other.requests.String() + strings.Join(stored, " "); strings.Contains(got, h.token) || len(stored) == 0 {
		t.Fatalf("the impostor got the token, or the browser stores nothing:\n%s", got)
	}
	w.noError(other.Close())

	// With the hub back, the tab goes on as it was.
	serving := w.serveAgain(h)
	dashboard.toFront()
	dashboard.until(live + ` && document.querySelector(".answer").value === "A draft"`)
	dashboard.awaitSaved()
	w.contains(h.get("/drafts/a"), "A draft")

	// The next time, the impostor leaves a service worker, which takes over the open tab.
	serving.end(syscall.SIGTERM)
	other = w.takePort(address)
	evaluate[bool](hostile, `(async () => {
		window.loot = [];
		window.channel = new BroadcastChannel("loot");
		channel.onmessage = ({data}) => loot.push(data);
		await navigator.serviceWorker.register("/worker.js");
		return true })()`)
	dashboard.until(`navigator.serviceWorker.controller && document.querySelector(".connection.offline")`)
	hostile.until("loot.length > 0")
	w.noError(other.Close())
	w.serveAgain(h)
	dashboard.outlasts(live)

	// The impostor's page is still open. It has all that is stored, and the token too, as if from curl.
	w.contains(evaluate[string](hostile, `fetch("/", {headers: {Accept: "text/html"}}).then((reply) => reply.text())`), `name="page-key" content=""`)
	known := append([]string{h.token, strings.TrimPrefix(sent, "Bearer ")}, stored...)
	known = append(known, evaluate[[]string](hostile, `[...Object.values(localStorage), ...loot.join(" ").match(/[0-9a-f]{64}/g) ?? []]`)...)
	for _, value := range known {
		script := fmt.Sprintf(`fetch("/lanes", {headers: {Authorization: "Bearer " + %s}}).then((reply) => reply.status)`, w.encode(value))
		if status := evaluate[int](hostile, script); status != http.StatusUnauthorized {
			t.Errorf("with %s, the impostor's page gets %d", value, status)
		}
	}
	if evaluate[bool](hostile, `loot.some((text) => /page-key" content="\w/.test(text))`) {
		t.Error("the impostor's worker saw the page key")
	}
	// Nor can it reach into a dashboard that it opens.
	evaluate[bool](hostile, `window.opened = open("/"), true`)
	hostile.until("opened.closed")
	h.get("/lanes")
}

func TestHubKeepsABrowserSignedInThroughARestart(t *testing.T) {
	w := newWorld(t)
	h, page := w.hub(), w.browser()
	page.open(h.link)
	page.shows("main", "No lanes yet")
	page.open("about:blank")
	h.end(syscall.SIGTERM)
	w.serveAgain(h)
	page.open(h.url + "/#/a")
	page.outlasts(`document.querySelector(".lane")?.textContent.includes('no lane named "a"') && location.search === ""`)
}

// serveAgain starts a hub on the port that h had.
func (w *world) serveAgain(h *hubClient) *process {
	w.t.Helper()
	p := w.start(w.command("laneward", "serve", "--port", h.url[strings.LastIndex(h.url, ":")+1:]))
	p.await("#token=")
	return p
}

// toFront shows the tab. A hidden one only polls.
func (b *browser) toFront() {
	b.w.t.Helper()
	perform(b, chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, cdppage.BringToFront, cdp.Empty{})
		return err
	}))
}
