package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/toolhost"
)

// searxSettings give Debian's searx one engine, which is an origin of the test's.
const searxSettings = `
general: {debug: false, instance_name: test}
brand: {}
search: {safe_search: 0, autocomplete: "", default_lang: "", ban_time_on_fail: 0, max_ban_time_on_fail: 0, prefer_configured_language: false}
server: {port: %d, bind_address: 127.0.0.1, secret_key: made-up, base_url: false, image_proxy: false, http_protocol_version: "1.0", method: GET}
ui: {static_path: /usr/share/python3-searx/static, templates_path: /usr/share/python3-searx/templates, default_theme: oscar, default_locale: ""}
outgoing: {request_timeout: 20}
locales: {en: English}
doi_resolvers: {doi.test: "https://doi.test/"}
default_doi_resolver: doi.test
engines:
  - {name: local, shortcut: l, engine: json_engine, categories: general, paging: true, enable_http: true,
     search_url: "http://%s/?q={query}&page={pageno}", url_query: url, title_query: title, content_query: text}
`

// threeAPage is a search engine.
func threeAPage(rw http.ResponseWriter, r *http.Request) {
	var results []string
	for _, letter := range "abc" {
		name := r.FormValue("page") + string(letter)
		results = append(results, fmt.Sprintf(`{"url": "https://found.example.test/%s", "title": %[1]q, "text": %q}`, name, r.FormValue("q")))
	}
	fmt.Fprintf(rw, "[%s]", strings.Join(results, ","))
}

// packSearx writes this machine's searx, with its Python and their libraries, into an archive.
const packSearx = `libraries=$(ldd /usr/bin/python3 /usr/lib/python3.*/lib-dynload/*.so /usr/lib/python3/dist-packages/*.so /usr/lib/python3/dist-packages/lxml/*.so |
	grep -o '[[:space:]]/[^ ]* (' | tr -d '\t (' | sort -u)
tar --create --dereference --ignore-failed-read --file "$0" \
	--exclude=pip --exclude=setuptools --exclude=cryptography --exclude='config-3*' --exclude='locale-data/[a-df-qs-z]*' \
	/usr/bin/python3 /usr/bin/searx-run /usr/lib/python3.* /usr/lib/python3/dist-packages /usr/share/python3-searx /usr/share/zoneinfo/*.* /usr/share/zoneinfo/UTC $libraries`

// searxImage makes an image of this machine's searx, which takes less time than installing it again.
func (w *world) searxImage() string {
	const name = "localhost/test-searx:2"
	if w.laneward("podman", "image", "exists", name).code == 0 {
		return name
	}
	dir, err := os.MkdirTemp("", "laneward-searx-")
	w.noError(err, os.Chmod(dir, 0o755)) // for root's engine
	defer os.RemoveAll(dir)
	archive := filepath.Join(dir, "searx.tar")
	w.must(w.finish(w.command("sh", "-ec", packSearx, archive)))
	w.ok("podman", "import", "--change=ENV SEARX_SETTINGS_PATH=/etc/searxng/settings.yml", "--change=WORKDIR /usr/bin",
		`--change=ENTRYPOINT ["./searx-run"]`, archive, name)
	return name
}

func TestToolSearchesAtAURL(t *testing.T) {
	w := newWorld(t)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	w.noError(err, l.Close())
	port := l.Addr().(*net.TCPAddr).Port
	w.write("../settings.yml", fmt.Sprintf(searxSettings, port, w.origin(threeAPage).address))
	cmd := w.command("searx-run")
	cmd.Env = []string{"HOME=" + w.dir, "SEARX_SETTINGS_PATH=" + filepath.Join(w.dir, "settings.yml")}
	searx := w.start(cmd)
	searx.await("Running on")

	host := fmt.Sprintf("localhost:%d", port)
	w.configureWith(map[string]any{"search": map[string]any{"url": "http://" + host + "/"}})
	c := w.toolClient()
	w.contains(c.fails("search_engine", toolArgs{"query": "x"}), "\n/allow "+host+"\n")
	w.ok("allow", host)

	type hit struct {
		Position             int
		Title, Link, Snippet string
	}
	const query = "größe & 50%"
	got := decode[[]hit](w, c.works("search_engine", toolArgs{"query": query, "start": 2, "num": 2, "hl": "de", "gl": "at"}))
	if want := []hit{{3, "1c", "https://found.example.test/1c", query}, {4, "2a", "https://found.example.test/2a", query}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	w.noError(searx.Process.Kill())
	searx.wait()
	w.contains(c.fails("search_engine", toolArgs{"query": "x"}), "the connection was refused", "restart_search_engine")
}

func TestToolSearchesInASandbox(t *testing.T) {
	w := newWorld(t)
	engine := w.origin(threeAPage)
	useEngine := func(host string) { w.write("../settings.yml", fmt.Sprintf(searxSettings, 8080, host)) }
	w.configureWith(map[string]any{
		"map_hosts": []string{engine.mapping(), "unlisted.example.test:80=" + engine.address},
		"search":    map[string]any{"image": w.searxImage(), "settings": filepath.Join(w.dir, "settings.yml"), "allowed_domains": []string{"origin.example.test"}},
	})
	c, query := w.toolClient(), toolArgs{"query": "lanes", "num": 1}
	w.contains(c.fails("search_engine", query), "\n/allow "+toolhost.SearchHost+"\n")
	if len(w.running("search")) > 0 {
		t.Fatal("the server started for a caller that may not reach it")
	}
	w.ok("allow", toolhost.SearchHost)
	w.contains(c.fails("search_engine", query), "search.settings", "restart_search_engine")

	// The server has a list of its own, which the caller's does not add to.
	w.ok("allow", "unlisted.example.test")
	useEngine("unlisted.example.test")
	w.contains(c.fails("search_engine", query), "these engines failed")
	if engine.requests.Load() > 0 {
		t.Error("the server reached a host that it is not allowed")
	}

	useEngine("origin.example.test")
	before, id := w.running("search"), c.asks("restart_search_engine", nil)
	if len(before) != 1 || !slices.Equal(before, w.running("search")) {
		t.Fatalf("it was restarted with no approval: %v", before)
	}
	w.contains(w.ok("approve", id), "recreated")
	w.contains(c.works("search_engine", query), "https://found.example.test/1a")
	if slices.Contains(w.running("search"), before[0]) {
		t.Error("the old container is still running")
	}
	w.contains(c.fails("read_url", toolArgs{"url": toolSite}), "/allow origin.example.test")

	// It outlasts its caller, until it has been idle.
	sockets, err := filepath.Glob(filepath.Join(w.dir, "state/search/*.sock"))
	if w.noError(err, c.Close()); len(sockets) != 1 || len(w.running("search")) != 1 {
		t.Fatalf("the server ended with its caller; sockets: %v", sockets)
	}
	w.noError(os.Chtimes(sockets[0], time.Time{}, time.Now().Add(-time.Hour)))
	w.awaitNoContainers()
}
