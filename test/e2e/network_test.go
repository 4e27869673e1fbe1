package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/netgate/netlog"
)

func TestClientsReachAllowedHosts(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1,
		"allowed_domains": ["API.Example.Test.", "bücher.test", "https://git.example.test/", "db.example.test:5432"]}`)
	w.git("clone", "-q", "--bare", ".", "../served/dep.git")
	mux := http.NewServeMux()
	mux.Handle("git.example.test/", gitServer(t, filepath.Join(w.dir, "served")))
	mux.Handle("api.example.test/away", http.RedirectHandler("https://cdn.example.test/", http.StatusFound))
	mux.HandleFunc("/", func(rw http.ResponseWriter, r *http.Request) { fmt.Fprint(rw, "from ", r.Host) })
	sites := w.httpsSites(mux, "api.example.test", "xn--bcher-kva.test", "git.example.test", "cdn.example.test", "unlisted.example.test")
	plain := w.origin(mux.ServeHTTP)

	r := w.completed(w.run("a", `
		try() { name=$1; shift; echo "$name: $("$@" 2>&1)"; }
		direct() { curl -sS --noproxy '*' "$@"; }
		fetch() { node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log, e => console.log(e.cause.code))' "$1"; }
		try curl curl -sS https://api.example.test/
		try idn curl -sS https://bücher.test/
		try direct direct https://api.example.test/
		try http direct http://api.example.test/
		try "other Host" direct -H 'Host: unlisted.example.test' http://api.example.test/
		try "other TLS name" direct -w '%{exitcode}' --no-show-error --connect-to ::api.example.test: https://unlisted.example.test/
		try fetch fetch https://api.example.test/
		try "fetch unlisted" fetch https://unlisted.example.test/
		try redirect curl -sSL https://api.example.test/away
		try tcp bash -c 'exec 3<>/dev/tcp/db.example.test/5432; echo ping >&3; head -2 <&3 | xargs'
		try "other port" bash -c 'exec 2>/dev/null 3<>/dev/tcp/db.example.test/5433 || echo refused'
		git clone -q https://git.example.test/dep.git /tmp/dep; try git cat /tmp/dep/README.md`,
		slices.Concat(sites, w.withNode(), []string{
			"--map-host", "api.example.test:80=" + plain.address, "--map-host", "db.example.test:5432=" + w.echoServer(),
		})...))
	w.contains(r.stderr, "curl: from api.example.test", "idn: from xn--bcher-kva.test", "direct: from api.example.test", "http: from api.example.test",
		"other Host: Laneward blocked unlisted.example.test:80", "other TLS name: 35", "fetch: from api.example.test", "fetch unlisted: ENOTFOUND",
		"tcp: greeting ping", "other port: refused", "git: readme")
	w.contains(w.ok("show", "a"),
		"blocked cdn.example.test (1 time): laneward allow --lane a cdn.example.test",
		"blocked unlisted.example.test (1 time): laneward allow --lane a unlisted.example.test")

	hosts := map[string]netlog.Traffic{}
	for _, h := range decode[netlog.Summary](w, w.ok("net", "log", "a", "--json")).Hosts {
		hosts[fmt.Sprint(h.Host, ":", h.Port)] = h
	}
	if db := hosts["db.example.test:5432"]; db.Allowed != 1 || db.Sent != 5 || db.Received != 14 || hosts["cdn.example.test:443"].Blocked != 1 {
		t.Errorf("net log: %+v", hosts)
	}
	w.contains(w.ok("net", "log", "a"), "unlisted.example.test (DNS)", "blocked: not in allowed_domains", "allowed: db.example.test:5432")
	w.contains(w.ok("net", "check", "https://API.example.test/x", "--lane", "a"), "api.example.test:443 is allowed by api.example.test")
	check := w.laneward("net", "check", "--json", "cdn.example.test")
	if d := decode[netgate.Decision](w, check.stdout); check.code != 1 || d.Allowed || d.Fix != "laneward allow cdn.example.test" {
		t.Error(check)
	}
	if bad := w.laneward("allow", "https://example.test/org/*"); bad.code != 2 || !strings.Contains(bad.stderr, "leave the * out") {
		t.Error(bad)
	}
}

func TestAllowAndRevokeReachARunningLane(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "allowed_domains": ["db.example.test:5432"]}`)
	o := w.origin(hello)
	running := w.background("run", "a", "--json", "--map-host", o.mapping(), "--map-host", "db.example.test:5432="+w.echoServer(), "--", "bash", "-ec", `
		get() { curl -sf --noproxy '*' http://origin.example.test; }
		exec 3<>/dev/tcp/db.example.test/5432; read -r <&3
		get || echo "step 1: blocked"
		until get; do sleep 0.1; done; echo "step 2: allowed"
		cat <&3 || true; echo "step 3: cut"`)
	running.await("step 1")
	w.ok("allow", "--lane", "a", "origin.example.test")
	running.await("step 2")
	if strings.Contains(running.stderr.String(), "step 3") {
		t.Fatal("the connection ended before it was revoked")
	}
	w.contains(w.laneward("revoke", "db.example.test").stderr, "db.example.test was not in the list, which holds db.example.test:5432")
	w.ok("revoke", "db.example.test:5432")
	if r := w.completed(w.report(running.wait())); len(r.Blocked) > 0 {
		t.Errorf("advice for a host that has been allowed: %v", r.Blocked)
	}
	w.contains(w.ok("net", "log", "a"), "revoked while it was open")

	// Both changes last, the first for its lane alone.
	w.contains(w.read(w.dir, "config/laneward/config.json"), "revoked_domains")
	w.must(w.sh("a", "curl -sSf http://origin.example.test; ! getent hosts db.example.test"))
	if r := w.laneward("net", "check", "http://origin.example.test"); r.code != 1 {
		t.Error(r)
	}
	w.ok("allow", "*.example.test")
	if r := w.laneward("revoke", "--lane", "a", "origin.example.test"); r.code != 1 || !strings.Contains(r.stdout, "still allowed by *.example.test") {
		t.Error(r)
	}
}

func TestALaneCannotChangeItsPolicy(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1}`)
	o := w.origin(hello)
	const get, wider = "curl -sf http://origin.example.test", `{"version": 1, "allowed_domains": ["origin.example.test"]}`
	w.ok("add", "a", "--own", ".laneward", "--map-host", o.mapping(), "--mount", bin+":/opt/toolchains/laneward/bin")
	w.contains(w.sh("a", `mkdir -p ~/.config/laneward; echo '`+wider+`' | tee .laneward/project.json ~/.config/laneward/config.json
		laneward allow --lane a origin.example.test || true
		laneward allow origin.example.test || true
		ALLOWED_DOMAINS=origin.example.test `+get+` || echo still blocked`).stdout, "still blocked")
	if r := w.sh("a", get); r.code != 22 || o.requests.Load() != 0 {
		t.Errorf("its next container reached the origin\n%s", r)
	}
	w.write(".laneward/project.json", wider)
	w.must(w.sh("a", get))
}

func TestALanesOwnServers(t *testing.T) {
	w := newWorld(t, "serve.js", `
		for (const [port, host] of [[80, "0.0.0.0"], [3000, "127.0.0.1"], [3001, "::1"]])
			require("http").createServer((_, reply) => reply.end("own " + port + "\n")).listen(port, host)`)
	sites := w.httpsSites(http.HandlerFunc(hello), "api.example.test")
	running := w.background(slices.Concat([]string{"run", "a", "--json", "--allow", "api.example.test"}, sites, w.withNode(), []string{
		"--publish", "3000", "--publish", "3001", "--publish", "3002", "--", "sh", "-ec", `
		node serve.js &
		until curl -sf 'http://[::1]:3001'; do kill -0 $!; sleep 0.1; done
		curl -sSf --noproxy '*' https://api.example.test/
		curl -sSf http://localhost http://127.0.0.1:3000
		echo serving; wait`,
	})...)
	running.await("serving")
	w.contains(running.stderr.String(), "own 80\nown 3000")

	published := decode[[]report](w, w.ok("ls", "--json"))[0].Published
	if len(published) != 3 {
		t.Fatalf("published %v", published)
	}
	for _, p := range published {
		conn, err := net.Dial("tcp", strings.TrimPrefix(p.URL, "http://"))
		w.noError(err)
		fmt.Fprint(conn, "GET / HTTP/1.0\r\n\r\n")
		reply, _ := io.ReadAll(conn)
		conn.Close()
		if answered := strings.HasSuffix(string(reply), fmt.Sprintf("own %d\n", p.Port)); answered != (p.Port != 3002) || !strings.HasPrefix(p.URL, "http://127.0.0.1:") {
			t.Errorf("%v: got %q", p, reply)
		}
	}
	w.contains(w.ok("ls"), published[0].URL)
	w.ok("stop", "a")
	running.wait()
	if r := w.show("a"); len(r.Published) > 0 {
		t.Errorf("still published: %v", r.Published)
	}
}
