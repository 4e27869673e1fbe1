package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
)

const readOrg = "GET,HEAD code.example.test/org/"

// A codeHost serves the repository as /org/app.git, and notes every other request that arrives.
type codeHost struct {
	flags []string

	mu      sync.Mutex
	arrived []string
}

func newCodeHost(t *testing.T, w *world, otherNames ...string) *codeHost {
	w.git("clone", "-q", "--bare", ".", "../served/org/app.git")
	host, serveGit := new(codeHost), gitServer(t, filepath.Join(w.dir, "served"))
	host.flags = w.httpsSites(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.URL.Path, "/org/app.git/") {
			serveGit(rw, r)
			return
		}
		host.mu.Lock()
		defer host.mu.Unlock()
		host.arrived = append(host.arrived, r.Method+" "+r.URL.EscapedPath())
		fmt.Fprint(rw, "served")
	}), append(otherNames, "code.example.test")...)
	return host
}

// expect fails the test unless exactly these requests have arrived since the last call.
func (h *codeHost) expect(t *testing.T, want ...string) {
	t.Helper()
	h.mu.Lock()
	defer h.mu.Unlock()
	if !slices.Equal(h.arrived, want) {
		t.Errorf("the server got %q, want %q", h.arrived, want)
	}
	h.arrived = nil
}

func TestEntriesJudgeMethodAndPath(t *testing.T) {
	w := newWorld(t)
	host := newCodeHost(t, w)
	// The path has what a shell would act on, if the suggested line were not quoted.
	const upload = `/org/it's;$(id)`
	const put = `curl -sSf -X PUT -d x "https://code.example.test/org/it's;\$(id)?key=in-the-query"`

	r := w.completed(w.run("a", `
		for version in 1.1 2; do
			try() { name=$1; shift; echo "$name: $(curl -sS --http$version -o /dev/null -w '%{http_code} over %{http_version}' "$@")"; }
			try get https://code.example.test/org/file
			try put -X PUT -d x https://code.example.test/org/file
			try dots --path-as-is https://code.example.test/org/../other
			try encoded --path-as-is https://code.example.test/org/%2e%2e/other
		done
		`+put+` || true
		git clone -q https://code.example.test/org/app.git /tmp/app; echo "git: $(cat /tmp/app/README.md)"`,
		append(host.flags, "--allow", readOrg, "--allow", "POST code.example.test/org/app.git/git-upload-pack")...))
	for _, version := range []string{"1.1", "2"} {
		w.contains(r.stderr, "get: 200 over "+version, "put: 403 over "+version, "dots: 403 over "+version, "encoded: 403 over "+version)
	}
	w.contains(r.stderr, "git: readme")
	host.expect(t, "GET /org/file", "GET /org/file")

	// The host's latest verdict is "allowed", and the log still names what was refused.
	summary, log := w.ok("show", "a"), w.ok("net", "log", "a")
	for _, text := range []string{summary, log} {
		w.contains(text, "blocked PUT code.example.test/org/file (2 times): laneward allow --lane a 'PUT code.example.test/org/file'",
			"blocked GET code.example.test/org/../other (2 times)", "no entry of allowed_domains has this method and path")
	}
	refused := w.sh("a", put)
	w.contains(refused.stderr, "blocked PUT code.example.test"+upload+" (no entry")
	if all := summary + log + refused.stderr + w.ok("net", "log", "a", "--json"); strings.Contains(all, "in-the-query") {
		t.Errorf("a query is shown:\n%s", all)
	}

	line := regexp.MustCompile(`laneward allow .*/org/it.*`).FindString(refused.stderr)
	w.contains(log, line)
	w.must(w.finish(w.command("sh", "-c", line)))
	w.must(w.sh("a", put))
	w.contains(w.ok("net", "log", "a"), upload+" (2 times): it is allowed by now")
	w.must(w.finish(w.command("sh", "-c", regexp.MustCompile(`laneward allow .*/org/file.*`).FindString(summary))))
	w.must(w.sh("a", "curl -sSf -X PUT -d x https://code.example.test/org/file"))
	host.expect(t, "PUT "+upload, "PUT /org/file")

	w.ok("revoke", "--lane", "a", "PUT", "code.example.test"+upload)
	w.ok("revoke", "--lane", "a", "GET,HEAD", "code.example.test/org/")
	w.must(w.sh("a", put+" && exit 1; ! curl -sSf https://code.example.test/org/file"))
	host.expect(t)
}

func TestAClientThatRejectsTheGatesCertificateIsNamed(t *testing.T) {
	w := newWorld(t)
	sites := w.httpsSites(pages{"curl.example.test/": "served curl", "node.example.test/": "served node"}, "curl.example.test", "node.example.test")
	r := w.completed(w.run("a", `
		get='https.get("https://node.example.test/", JSON.parse(process.argv[1]), r => r.pipe(process.stdout)).on("error", e => console.log("node failed"))'
		curl -sS --cacert /opt/other.pem --capath /nowhere https://curl.example.test/ || echo "curl failed"
		node -e "$get" "$(node -p 'JSON.stringify({ca: fs.readFileSync("/opt/other.pem", "utf8")})')"
		curl -sS https://curl.example.test/
		node -e "$get" {}`,
		slices.Concat(sites, w.withNode(), []string{
			"--mount", filepath.Join(w.dir, "sites.pem") + ":/opt/other.pem", "--allow", "GET curl.example.test", "--allow", "GET node.example.test",
		})...))
	w.contains(r.stderr, "curl failed", "node failed", "served curl", "served node")

	const reason = "the client rejected the gate's certificate"
	for _, text := range []string{w.ok("show", "a"), w.ok("net", "log", "a")} {
		w.contains(text, "blocked curl.example.test (1 time): have the client trust", "blocked node.example.test (1 time): have the client trust", reason)
	}
	for _, b := range r.Blocked {
		if !strings.HasPrefix(b.Reason, reason) || b.Entry != "" {
			t.Errorf("got %+v", b)
		}
	}
}

func TestDashboardAllowsOnlyTheRefusedRequest(t *testing.T) {
	w := newWorld(t)
	h, page, host := w.hub(), w.browser(), newCodeHost(t, w, "api.openai.com")
	w.completed(w.run("a", `
		curl -sS -X PUT -d x 'https://code.example.test/org/a&lt;b?key=in-the-query'
		curl -sS --path-as-is https://code.example.test/org/../other
		curl -sS https://code.example.test/org/file
		curl -sS https://api.openai.com/ || true`, append(host.flags, "--allow", readOrg)...))

	page.open(h.link)
	page.click(".row")
	page.shows(".findings", "PUT code.example.test/org/a&lt;b", "GET code.example.test/org/../other", "no entry of allowed_domains has this method and path",
		"laneward allow --lane a 'GET code.example.test'", "laneward allow --lane a api.openai.com")
	page.until(`document.querySelectorAll(".allow").length === 1 && !document.querySelector(".findings").textContent.includes("in-the-query")`)
	page.fits("refused-requests")
	page.click(".allow")
	page.shows(".toast", "may now reach PUT code.example.test/org/a&lt;b")
	page.shows(".findings", "now listed")
	page.press("5")
	page.shows(".refused", "PUT /org/a&lt;b", "now listed")

	w.must(w.sh("a", `curl -sSf -X PUT -d x 'https://code.example.test/org/a&lt;b'; ! curl -sSf -X PUT -d x https://code.example.test/org/file`))
	host.expect(t, "GET /org/file", "PUT /org/a&lt;b")
}
