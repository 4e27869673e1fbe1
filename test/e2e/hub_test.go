package e2e

import (
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/laneward/laneward/internal/lane"
)

func TestHubRunsALane(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	h := w.hub()
	stream := h.send("GET /events", "")
	defer stream.Body.Close()
	var events output
	go func(body io.Reader) { _, _ = io.Copy(&events, body) }(stream.Body)

	with := func(changes map[string]any) string {
		body := map[string]any{
			"lane_id": "a", "original_brief": "Write b.", "owned_paths": []string{"src"}, "lane_type": "write", "worktree_path": w.repo,
			"command": []string{"sh", "-ec", `grep 'Use blue' >src/b || { echo 'APPROVAL REQUIRED: which colour?'; exit; }; ` + untilReleased},
		}
		maps.Copy(body, changes)
		return w.encode(body)
	}
	for field, value := range map[string]any{
		"lane_id": "../a", "original_brief": 7, "owned_paths": []string{"../x"}, "lane_type": "other", "worktree_path": w.dir,
		"repo": "relative", "depends_on": []string{"unknown"}, "allow": []string{"not a host"}, "agent": "other", "command": []string{""},
		"model": "a\x00", "accept": []string{"git"},
	} {
		w.contains(h.expect(400, "POST /lanes", with(map[string]any{field: value})), `"error":`, `"field":"`+field+`"`)
	}
	w.contains(h.expect(400, "POST /lanes", "lane_id=a"), `"field":"body"`)
	h.expect(413, "POST /lanes", with(map[string]any{"original_brief": strings.Repeat("x", 2<<20)}))
	if list := h.get("/lanes"); list != "[]\n" {
		t.Fatalf("refused requests left %s", list)
	}

	w.contains(h.expect(201, "POST /lanes", with(nil)), `"lane_id":"a"`, `"status":"pending"`)
	h.expect(201, "POST /lanes", with(map[string]any{"lane_id": "b", "depends_on": []string{"a"}, "lane_type": "read_review",
		"command": []string{"sh", "-c", "cat src/b; exit 10"}}))
	asked := w.awaitStatus("a", lane.WaitingApproval)
	h.expect(409, "POST /lanes", with(nil))
	w.contains(h.get("/lanes/b/gate"), `"allowed":false`, "it comes after a")
	w.contains(h.get("/pending"), `"failed":[]`, `"id":"`+asked.ApprovalID+`"`, "which colour?")
	h.expect(409, "POST /lanes/a/retry", "")

	approval := "POST /approvals/" + asked.ApprovalID
	for _, unclear := range []string{
		`{"aproved": false}`, `{"decision": "No, do not do that"}`, `{"decision": "yes"}`, `{"decision": "no"}`,
		`{"approved": null, "decision": "yes"}`, `{"approved": "false"}`, `{"approved": 1}`,
	} {
		w.contains(h.expect(400, approval, unclear), `"field":"approved"`)
	}
	h.expect(404, "POST /approvals/a:00000000", `{"approved": true}`)
	w.contains(h.expect(200, approval, `{"approved": true, "resolved_by": "script", "decision": "Use blue"}`), `"id":"`+asked.ApprovalID, `"resolved_at"`, `"hub:script"`)
	h.expect(409, approval, `{"approved": true, "decision": "Use red"}`)
	w.awaitWaiting("a", 1)
	h.expect(409, "DELETE /lanes/a?force=true", "")
	w.release("a")

	review := w.awaitStatus("b", lane.WaitingApproval)
	h.expect(200, "POST /approvals/"+review.ApprovalID, `{"approved": false, "decision": "Yes, that is wrong."}`)
	w.contains(h.get("/pending"), `"failed":[{"lane_id":"b","status":"failed"}]`, `"waiting_approval":[]`)
	w.contains(h.get("/lanes"), `"lane_id":"a","status":"completed"`, `"worktree_path":"`+asked.Worktree, "rejected by hub:dashboard")
	w.contains(h.get("/lanes/a/log"), "which colour?", "waiting")
	w.contains(h.get("/lanes/a/evidence"), `"id":"a@1"`, `"id":"a@2"`, `"created_at"`, "a@2.log", "tree:"+w.show("a").Tree)
	w.contains(h.get("/lanes/a/diff"), "+Use blue", `"truncated":false`)

	w.contains(h.expect(409, "POST /lanes/a/retry", ""), "is completed")
	w.contains(h.expect(200, "POST /lanes/a/stop", ""), `"status":"completed"`, `"stopped":false`)
	w.contains(h.expect(409, "DELETE /lanes/a", ""), "would lose work")
	w.contains(h.expect(200, "DELETE /lanes/b?force=true", ""), `"deleted":true`, `"lane_id":"b"`, `"kept":`)
	for _, path := range []string{"", "/gate", "/evidence", "/log", "/log/tail", "/diff", "/network"} {
		h.expect(404, "GET /lanes/b"+path, "")
	}
	w.eventually("the removal is an event", func() bool { return strings.Contains(events.String(), `"lane_id":"b","status":"removed"`) }, &events)
	w.contains(events.String(), `"lane_id":"a","status":"running"`, `"lane_id":"a","status":"completed"`)
	if r := h.end(syscall.SIGTERM); r.code != 0 {
		t.Errorf("with a stream open: %s", r)
	}
}

func TestHubAdmitsOnlyThePerson(t *testing.T) {
	w := newWorld(t)
	w.configure(`{"limits": {"pids": 512}, "env": {"pass": ["PLAIN=hush1"]},
		"secrets": {"A_KEY": {"domains": "api.example.test", "command": ["echo", "hush2"]}},
		"search": {"url": "https://me:hush3@search.example.test/?key=hush4"}, "unknown": [{"deep": {"bot_token": "hush5"}}]}`)
	h := w.hub("BOT_TOKEN=hush6", "API_TOKEN=hush7", "SEARCH_API_KEY=hush8", "LANEWARD_X=postgres://me:hush9@db/x", "UNRELATED=hush0", "MAX_ACTIVE_LANES=2")

	settings := h.get("/settings")
	w.contains(settings, `"pids":512`, `"MAX_ACTIVE_LANES":"2"`, `"BOT_TOKEN":"********"`, `"bot_token":"********"`, "@search.example.test/", "A_KEY")
	if strings.Contains(settings, "hush") || strings.Contains(settings, h.token) {
		t.Errorf("a secret shows in %s", settings)
	}

	for _, request := range []string{
		"GET /", "GET /lanes", "POST /lanes", "DELETE /lanes/a", "GET /lanes/a/log", "GET /board", "GET /pending", "POST /approvals/a",
		"GET /events", "GET /settings", "GET /unknown", "GET /web/", "GET /web/../settings", "POST /web/main.js", "GET /lanes?token=" + h.token,
	} {
		for _, credentials := range []string{"", "Bearer ", "Bearer " + h.token[1:], "Basic " + h.token} {
			h.expect(401, request, "", "Authorization", credentials)
		}
	}
	h.expect(403, "GET /lanes", "", "Host", "rebound.example.test")
	h.expect(403, "GET /", "", "Host", "localhost.example.test", "Accept", "text/html")
	h.expect(403, "GET /lanes", "", "Origin", "http://127.0.0.1:1")
	h.expect(403, "GET /lanes", "", "Origin", "null")
	h.expect(200, "GET /lanes", "", "Origin", h.url)
	h.expect(200, "GET /lanes", "", "Host", "localhost:9000")

	shell := h.send("GET /", "", "Authorization", "", "Accept", "text/html")
	defer shell.Body.Close()
	w.contains(shell.Header.Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'", "trusted-types 'none'")
	if shell.StatusCode != http.StatusOK || len(shell.Cookies()) > 0 || shell.Header.Get("Cache-Control") != "no-store" {
		t.Errorf("the page: %v", shell)
	}

	file := filepath.Join(w.dir, "state/token")
	info, err := os.Stat(file)
	if w.noError(err); info.Mode() != 0o600 || w.ok("token") != h.token+"\n" || w.ok("token", "--link") != h.link+"\n" {
		t.Errorf("the token's file has mode %v, or its commands disagree with %s", info.Mode(), h.link)
	}
	if r := h.end(syscall.SIGTERM); strings.Contains(r.stderr, h.token) {
		t.Errorf("the token is among the progress: %s", r)
	}
	w.refused("no hub is running", "token", "--link")
	if r := w.conduct("JOURNAL_STREAM=8:1").end(syscall.SIGTERM); strings.Contains(r.stdout+r.stderr, h.token) {
		t.Errorf("the token would be in the journal: %s", r)
	}
	w.noError(os.Chmod(file, 0o644))
	w.refused("open to other accounts", "serve", "--port=0")
}

func TestHubIsOutOfALanesReach(t *testing.T) {
	w := newWorld(t, ignoreRelease...)
	h := w.hub()
	h.get("/lanes")
	address := strings.TrimPrefix(h.url, "http://")
	_, port, _ := net.SplitHostPort(address)

	const try = `try() { name=$1; shift; echo "$name: $(curl -so /dev/null -w '%{http_code} %{http_connect}' -H "Authorization: Bearer $KNOWN" "$@" || true)"; }` + "\n"
	flags := []string{"--allow", "localhost", "--allow", "localhost:" + port, "--allow", address, "--env", "KNOWN=" + h.token}
	r := w.completed(w.run("a", try+`
		try direct --noproxy '*' `+h.url+`/lanes
		try address --noproxy '' `+h.url+`/lanes
		try name --noproxy '' http://localhost:`+port+`/lanes
		try tunnel --noproxy '' --proxytunnel `+h.url+`/lanes`, flags...))
	w.contains(r.stderr, "direct: 000 000", "address: 403 000", "name: 403 000", "tunnel: 000 403")

	// What opens another port of the host does not open the hub's, even to a lane that is older than the hub.
	origin := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer origin.Close()
	other := origin.Listener.Addr().String()
	h.end(syscall.SIGTERM)
	w.configure(`{"private_domains": ["` + address + `", "` + other + `"]}`)
	w.add("b", try+untilReleased+`
		try private --noproxy '' `+h.url+`/lanes
		try mapped https://hub.example.test/lanes
		try named http://named.example.test/lanes
		try other-private --noproxy '' `+origin.URL+`
		try other-mapped http://other.example.test`, append(flags, "--allow", other, "--allow", "*.example.test",
		"--map-host", "hub.example.test:443="+address, "--map-host", "named.example.test:80=localhost:"+port, "--map-host", "other.example.test:80="+other)...)
	running := w.start(w.command("laneward", "run", "b"))
	w.awaitWaiting("b", 1)
	w.start(w.command("laneward", "serve", "--port", port)).await("#token=")
	w.release("b")
	w.contains(running.wait().String(), "private: 403", "mapped: 000 403", "named: 403", "other-private: 200", "other-mapped: 200")
	w.contains(h.get("/lanes/b/network"), "its address is the hub's")
	w.contains(w.finish(w.command("laneward", "net", "check", "--lane", "b", h.url)).String(), "its address is the hub's")
}

// BenchmarkHubFirstPage times what the dashboard asks for first, and its filter, with 10,000 stored lanes.
func BenchmarkHubFirstPage(b *testing.B) {
	w := newWorld(b)
	w.storeLanes(10_000)
	h := w.hub()
	for name, path := range map[string]string{"board": "/board/sections", "filter": "/board/sections?q=ored-99"} {
		b.Run(name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				times = append(times, timed(func() { h.get(path) }))
			}
			b.ReportMetric(medianMilliseconds(times), "ms-median")
		})
	}
	page := w.browser()
	page.open(h.link)
	page.shows(".board", "stored-9999")
	icon := evaluate[string](page, `document.querySelector("link[rel=icon]").getAttribute("href")`)
	for _, visit := range []struct {
		name, awaited string
		navigate      func()
	}{
		{"floor", "svg", func() { page.open("about:blank"); page.open(h.url + icon) }},
		{"first-visit", ".row", func() { page.open("about:blank"); page.emptyCache(); page.open(h.url) }},
		{"reload", ".row", func() { perform(page, chromedp.Reload()) }},
	} {
		b.Run(visit.name, func(b *testing.B) {
			var times []time.Duration
			for b.Loop() {
				visit.navigate()
				// From the start of the navigation to the frame that has what is awaited.
				ms := evaluate[float64](page, `new Promise(function look(done) {
					requestAnimationFrame(() => document.querySelector("`+visit.awaited+`") ? done(performance.now()) : look(done)) })`)
				times = append(times, time.Duration(ms*float64(time.Millisecond)))
			}
			b.ReportMetric(medianMilliseconds(times), "ms-median")
		})
	}
}
