package e2e

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/tools"
)

const toolSite = "http://origin.example.test"

func TestToolsOverMCP(t *testing.T) {
	w := newWorld(t, ".env", "TOKEN="+madeUpKey+"\n")
	hanging := make(chan struct{})
	site := w.origin(func(rw http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/away":
			http.Redirect(rw, r, r.URL.RawQuery+"://other.example.test/", http.StatusFound)
		case "/endless":
			for err := error(nil); err == nil; {
				_, err = rw.Write(make([]byte, 1<<16))
			}
		case "/hang":
			close(hanging)
			<-r.Context().Done()
		default:
			rw.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			_, _ = io.WriteString(rw, "<title>Caf\xe9</title><h2>Men\xfc</h2><p>Cr\xe8me")
		}
	})
	other := w.origin(hello)
	secure := w.httpsSites(pages{"secure.example.test/": `{"items": [{"name": "first"}]}`}, "secure.example.test")[1]
	_, secureAddress, _ := strings.Cut(secure, "=")
	w.configureWith(map[string]any{"map_hosts": []string{site.mapping(), "other.example.test:80=" + other.address, secure, "impostor.example.test:443=" + secureAddress}})
	w.env = append(w.env, "API_TOKEN="+madeUpKey)
	w.saveTool("look", "sh", "-c", "id -u; env; ls -A /workspace /home/lane /tmp /sys/class/net; touch /tmp/mine")
	c := w.toolClient()
	if got := c.names(); got != "curl_request look read_url restart_search_engine search_engine" {
		t.Errorf("the tools are %s", got)
	}

	// An empty list blocks, before anything starts.
	for _, name := range []string{"read_url", "curl_request"} {
		w.contains(c.fails(name, toolArgs{"url": toolSite}), "\n/allow origin.example.test\n", "laneward allow origin.example.test\n", "Do not retry")
	}
	if n, containers := site.requests.Load(), w.running("tools"); n > 0 || len(containers) > 0 {
		t.Fatalf("%d requests and the containers %v", n, containers)
	}
	for _, host := range []string{"origin", "secure", "impostor"} {
		w.ok("allow", host+".example.test")
	}
	w.contains(c.works("read_url", toolArgs{"url": toolSite}), "Title: Café\nSource: "+toolSite, "## Menü\n\nCrème")
	w.contains(c.works("curl_request", toolArgs{"url": "secure.example.test", "pipe": ".items[0].name"}), `"first"`)
	w.contains(c.fails("curl_request", toolArgs{"url": "impostor.example.test"}), "certificate")

	// The gate decides redirects.
	for _, scheme := range []string{"http", "https"} {
		w.contains(c.fails("read_url", toolArgs{"url": toolSite + "/away?" + scheme}), "redirected", "\n/allow other.example.test\n")
	}
	if other.requests.Load() > 0 {
		t.Error("a redirect reached a host that is not allowed")
	}
	w.ok("allow", "other.example.test")
	w.contains(c.works("curl_request", toolArgs{"url": toolSite + "/away?http"}), "hello from the origin")

	if got := c.works("read_url", toolArgs{"url": toolSite, "start_char": 3, "max_chars": 4}); !strings.Contains(got, "\n\nMenü\n\n[") {
		t.Errorf("the part is %q", got)
	}
	w.contains(c.fails("curl_request", toolArgs{"url": toolSite + "/endless", "pipe": "."}), "cut at 10 MB")

	// The container holds nothing of the person's, and is this client's alone.
	seen := c.works("look", nil)
	w.contains(seen, "/home/lane:\n\n/sys/class/net:\nlo\n\n/tmp:\n\n/workspace:\n")
	if strings.Contains(seen, madeUpKey) || strings.HasPrefix(seen, "0\n") || !strings.HasSuffix(seen, "/workspace:\n") {
		t.Errorf("the tool saw:\n%s", seen)
	}
	w.contains(c.works("look", nil), "mine")
	second := w.toolClient()
	if strings.Contains(second.works("look", nil), "mine") || len(w.running("tools")) != 2 {
		t.Error("two clients share a container")
	}
	w.noError(second.server.Process.Kill())

	// A revoke ends a call that is under way.
	ended := make(chan bool)
	go func() {
		_, ok := c.try("curl_request", toolArgs{"url": toolSite + "/hang", "timeout": 120})
		ended <- ok
	}()
	<-hanging
	w.ok("revoke", "origin.example.test")
	if <-ended {
		t.Error("the call outlived the revoke")
	}
	w.contains(c.fails("curl_request", toolArgs{"url": toolSite}), "/allow origin.example.test")
	w.noError(c.Close())
	w.awaitNoContainers()
}

func TestToolIsCreatedOnlyOnApproval(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"tools": {"create_tool": true}, "allowed_domains": ["origin.example.test"]}`)
	site := w.origin(func(rw http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(rw, "sunny in %s\x1b[2J", r.FormValue("city"))
	})
	w.contains(w.laneward("tool", "create_tool").stderr, "tools.create_tool: ignored", "create_tool is off")
	w.configureWith(map[string]any{"tools": map[string]any{"create_tool": true}, "map_hosts": []string{site.mapping()}})

	c := w.toolClient()
	weather := toolArgs{
		"name": "weather", "description": "The weather.", "parameters": []toolArgs{{"name": "city", "type": "string", "required": true}},
		"command": []string{"curl", "-fsS", toolSite + "/?city={city}"},
	}
	saved := filepath.Join(w.dir, "config/laneward/tools/weather.json")
	rejected := c.asks("create_tool", weather)
	w.contains(w.ok("approve"), rejected, `create_tool {"command":["curl","-fsS","http://origin.example.test/?city={city}"],"description":"The weather."`)
	w.contains(c.fails("check_approval", toolArgs{"id": rejected}), "still waits")
	w.ok("reject", rejected, "not that")
	w.contains(c.fails("check_approval", toolArgs{"id": rejected}), "was rejected", "not that")
	if r := w.laneward("approve", rejected); r.code != 2 || exists(saved) {
		t.Fatalf("a rejected call ran: %s", r)
	}

	id := c.asks("create_tool", weather)
	var codes []int
	for _, approver := range []*process{w.background("approve", id), w.background("approve", id), w.background("approve", id)} {
		codes = append(codes, approver.wait().code)
	}
	if slices.Sort(codes); !slices.Equal(codes, []int{0, 2, 2}) || !exists(saved) {
		t.Fatalf("three approvers exited with %v", codes)
	}
	w.contains(c.works("check_approval", toolArgs{"id": id}), "Saved weather as tools/weather.json")
	w.contains(w.laneward("tool", "check_approval", "id="+id).stderr, "no call of yours")
	if _, ok := c.try("weather", toolArgs{"city": "x"}); ok || strings.Contains(c.names(), "weather") {
		t.Error("the tool is offered before the next start")
	}
	if got := w.ok("tool", "weather", "city=Köln & -o /x"); got != "sunny in Köln & -o /x\n" {
		t.Errorf("it printed %q", got)
	}

	// The command's own exit codes, also outside a repository.
	w.repo = w.dir
	for code, args := range map[int][]string{
		1:  {"weather", "city=x"},
		10: {"create_tool", "name=hi", "description=Greets.", `command=["echo", "hi"]`},
	} {
		r := w.laneward(append([]string{"tool", "--json"}, args...)...)
		if result := decode[tools.Result](w, r.stdout); r.code != code || result.Success || result.Tool != args[0] || result.Error == "" {
			t.Error(r)
		}
	}
	w.contains(w.laneward("tool", "read_url", "url="+toolSite).stderr, "laneward allow --everywhere origin.example.test")
	w.noError(os.Remove(saved))
	if r := w.laneward("tool", "weather"); r.code != 2 {
		t.Error(r)
	}
}

// TestAgentAtHomeInALane has the real agents call the tools.
func TestToolsTakeALanesPolicyOnlyWhenItIsNamed(t *testing.T) {
	w := newWorld(t)
	w.completed(w.run("a", "true", w.origin(hello).flags()...))
	w.contains(w.laneward("tool", "read_url", "url="+toolSite).stderr, "/allow origin.example.test")
	c := w.toolClient("--lane", "a")
	w.contains(c.works("read_url", toolArgs{"url": toolSite}), "hello from the origin")
	w.noError(c.Close())
	w.awaitNoContainers()
}

// The same header, sent by the lane's own curl and by its tool, and then one with another key.
func TestToolsSwapNoSecret(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"checks": {"lane": [{"name": "none", "command": ["sh", "-c", "! laneward-guest mcp"]}]}}`)
	got := make(chan string, 3)
	mapping := w.httpsSites(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { got <- r.Header.Get("Authorization") }), "api.example.test")
	w.env = append(w.env, "API_KEY="+madeUpKey)
	r := w.completed(w.run("a", `curl -fsS -H "Authorization: $API_KEY" https://api.example.test/
		laneward-guest mcp <<END
{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "sh", "version": "1"}}}
{"jsonrpc": "2.0", "method": "notifications/initialized"}
{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "curl_request", "arguments": {"url": "api.example.test", "headers": {"Authorization": "$API_KEY"}}}}
{"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "curl_request", "arguments": {"url": "api.example.test", "headers": {"Authorization": "a-strangers"}}}}
END`, append(mapping, "--secret", "API_KEY=api.example.test")...))
	if len(got) != 2 {
		t.Fatalf("%d requests arrived\n%s", len(got), r)
	}
	w.contains(r.stderr, "holds a credential other than")
	if own, tool := <-got, <-got; own != madeUpKey || tool == "" || tool == madeUpKey {
		t.Errorf("the lane sent %q, and its tool %q", own, tool)
	}
}

func TestToolsKeepToMethodsAndPaths(t *testing.T) {
	w, origin := newWorld(t), &witness{}
	w.ok(slices.Concat([]string{"add", "a", "--allow", "GET code.example.test/org/"}, w.httpsSites(origin, "code.example.test"))...)
	c := w.toolClient("--lane", "a")
	c.works("curl_request", toolArgs{"url": "code.example.test/org/app"})
	w.contains(c.fails("curl_request", toolArgs{"url": "code.example.test/org/app?secret", "method": "PUT"}), "/allow PUT code.example.test/org/app\n")
	w.contains(c.fails("read_url", toolArgs{"url": "code.example.test/org/../other"}), "is not in allowed_domains")
	w.heardOnly(origin, "/org/app")
}
