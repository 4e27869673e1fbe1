package e2e

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const madeUpKey = "sk-made-up-5e1f0c7a9b3d42e8a6c1"

// keyOf returns the password or bearer token of a request.
func keyOf(r *http.Request) string {
	if _, password, ok := r.BasicAuth(); ok {
		return password
	}
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

// A witness is an origin that notes each request's path and key, and repeats the key.
type witness struct{ output }

func (o *witness) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintln(o, r.URL.Path, keyOf(r))
	w.Header().Set("X-Echo", keyOf(r))
	fmt.Fprintln(w, r.URL.Path, "got", keyOf(r), r.Header.Get("Authorization"))
}

// heardOnly fails the test unless the witness noted exactly these lines.
func (w *world) heardOnly(o *witness, lines ...string) {
	w.t.Helper()
	if got := strings.Split(strings.TrimSpace(o.String()), "\n"); !slices.Equal(got, lines) {
		w.t.Errorf("the origin heard:\n%swant:\n%s", o, strings.Join(lines, "\n"))
	}
}

// placeholder returns what the lane has in a variable, which must be no secret.
func (w *world) placeholder(id, name string) string {
	w.t.Helper()
	got := strings.TrimSpace(w.must(w.sh(id, "printenv "+name)))
	if !strings.HasPrefix(got, "laneward-") {
		w.t.Fatalf("%s is %q", name, got)
	}
	return got
}

func (w *world) storeSecret(name, value string) {
	w.t.Helper()
	cmd := w.command("laneward", "secret", "set", name)
	cmd.Stdin = strings.NewReader(value)
	w.must(w.finish(cmd))
}

func TestSecretIsUsedAndNeverSeen(t *testing.T) {
	w, origin := newWorld(t), &witness{}
	w.env = append(w.env, "KEY="+madeUpKey)
	flags := append(w.httpsSites(origin, "api.example.test"), "--secret", "KEY=api.example.test")
	r := w.completed(w.run("a", `
		curl -sSi --http1.1 -H "Authorization: Bearer $KEY" https://api.example.test/one
		curl -sSi --http2 --compressed -H "Authorization: Bearer $KEY" https://api.example.test/two
		curl -sSi -u "me:$KEY" https://api.example.test/basic
		curl -sSi --noproxy '*' -u "me:$KEY" https://api.example.test/direct`, flags...))

	w.heardOnly(origin, "/one "+madeUpKey, "/two "+madeUpKey, "/basic "+madeUpKey, "/direct "+madeUpKey)
	placeholder := w.placeholder("a", "KEY")
	login := func(password string) string { return base64.StdEncoding.EncodeToString([]byte("me:" + password)) }
	w.contains(r.stderr, "HTTP/1.1 200 OK", "HTTP/2 200", "x-echo: "+placeholder,
		"/two got "+placeholder+" Bearer "+placeholder, "/basic got "+placeholder+" Basic "+login(placeholder))
	w.nowhere("a", madeUpKey, login(madeUpKey), "PRIVATE KEY")

	// One lane's placeholder is nothing to another.
	r = w.completed(w.run("b", "curl -sS -u me:"+placeholder+" https://api.example.test/borrowed", flags...))
	w.contains(r.stderr, "holds a credential other than")
	if strings.Contains(origin.String(), "/borrowed") {
		t.Errorf("the origin heard:\n%s", origin)
	}
}

func TestSecretGoesNowhereElse(t *testing.T) {
	w, origin := newWorld(t), &witness{}
	sites := w.httpsSites(origin, "api.example.test", "other.example.test", "open.example.test")
	impostor := httptest.NewTLSServer(origin) // example.com, by a certificate that nobody trusts
	defer impostor.Close()
	unencrypted := httptest.NewServer(origin)
	defer unencrypted.Close()
	w.env = append(w.env, "KEY="+madeUpKey, "OTHER=made-up-for-another")
	r := w.completed(w.run("stray", `
		get() { curl -sS -H "Authorization: Bearer $KEY" "$@"; }
		get https://api.example.test/bound
		get https://open.example.test/unbound
		get https://other.example.test/bound-to-another
		get http://api.example.test/plain
		get --http1.1 -H 'Host: open.example.test' https://api.example.test/host
		get --http2 -H 'Host: open.example.test' https://api.example.test/authority
		get --connect-to open.example.test:443:api.example.test:443 https://open.example.test/name && exit 1
		get https://example.com/impostor
		get -v https://open.example.test/issuer 2>&1 | grep issuer:`, append(sites,
		"--secret", "KEY=api.example.test", "--secret", "KEY=example.com", "--secret", "OTHER=other.example.test", "--allow", "open.example.test",
		"--map-host", "example.com:443="+impostor.Listener.Addr().String(), "--map-host", "api.example.test:80="+unencrypted.Listener.Addr().String())...))

	placeholder := w.placeholder("stray", "KEY")
	w.heardOnly(origin, "/bound "+madeUpKey, "/unbound "+placeholder, "/plain "+placeholder, "/issuer "+placeholder)
	w.contains(r.stderr, "issuer: CN=test") // the origin's own: this TLS was not ended
	for _, text := range []string{r.stderr, w.read(r.LogDir, "stray.net.jsonl")} {
		w.contains(text, "the Host header differs", "a credential other than", "certificate cannot be verified")
	}
	w.nowhere("stray", madeUpKey, "made-up-for-another")
}

func TestSecretInGitNodeAndGo(t *testing.T) {
	w, origin := newWorld(t), &witness{}
	git, _ := exec.LookPath("git") // newWorld has run it
	routes := http.NewServeMux()
	routes.Handle("/node", origin)
	routes.Handle("/repo/", &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT=" + w.dir}})
	routes.HandleFunc("/example.test/module/@v/v1.2.3.info", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"Version": "v1.2.3"}`) })
	routes.HandleFunc("/example.test/module/@v/v1.2.3.mod", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "module example.test/module") })
	sites := w.httpsSites(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if keyOf(r) != madeUpKey {
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	}), "api.example.test")

	goroot := strings.TrimSpace(w.must(w.finish(exec.Command("go", "env", "GOROOT"))))
	w.env = append(w.env, "KEY="+madeUpKey)
	r := w.completed(w.run("a", `cd /tmp
		git clone -q https://me:wrong@api.example.test/repo denied && exit 1
		git clone -q "https://me:$KEY@api.example.test/repo" clone; echo "git: $(cat clone/README.md)"
		node -e 'fetch("https://api.example.test/node", {headers: {authorization: "Bearer " + process.env.KEY}}).then(r => r.text()).then(console.log)'
		GOROOT=/tmp GONOSUMDB=* GOPROXY="https://me:$KEY@api.example.test" go list -m example.test/module@v1.2.3`,
		slices.Concat(sites, w.withNode(), []string{"--secret", "KEY=api.example.test", "--mount", filepath.Join(goroot, "bin/go") + ":/opt/toolchains/go/bin/go"})...))
	w.contains(r.stderr, "git: readme", "/node got "+w.placeholder("a", "KEY"), "example.test/module v1.2.3")
}

func TestSecretSources(t *testing.T) {
	w, origin := newWorld(t, ".gitignore", ".env\n"), &witness{}
	sites := w.httpsSites(origin, "api.example.test")
	// Each source holds its own secret, and loses to every earlier one.
	names := []string{"ASKED", "EXPORTED", "STORED", "FILED"}
	w.configure(`{"secrets": {"ASKED": {"domains": ["api.example.test"], "command": ["printf", "made-up-%s\\nnotes", "by-command"]},
		"EXPORTED": "api.example.test", "STORED": "*.example.test", "FILED": "api.example.test",
		"UNUSED": {"domains": ["elsewhere.test"], "command": ["false"]}}}`)
	w.env = append(w.env, "ASKED=made-up-exported", "EXPORTED=made-up-exported")
	for _, name := range names[:3] {
		w.storeSecret(name, "made-up-stored\r\n")
	}
	w.write(".env", strings.Join(names, "=made-up-filed\n")+"=made-up-filed\n")

	r := w.completed(w.run("a", `test -z "$UNUSED"
		for name in ASKED EXPORTED STORED FILED; do
			test "$(printenv $name)" = "$(. ./.env; eval echo \$$name)"
			curl -sS -u "me:$(printenv $name)" https://api.example.test/$name
		done`, append(sites, "--allow", "api.example.test")...))
	w.heardOnly(origin, "/ASKED made-up-by-command", "/EXPORTED made-up-exported", "/STORED made-up-stored", "/FILED made-up-filed")
	if strings.Contains(r.stderr, "made-up") {
		t.Errorf("the lane saw a value\n%s", r)
	}

	// The setting allows nothing by itself.
	w.completed(w.run("b", `test -z "$STORED"; ! curl -sS https://api.example.test/`, sites...))
}

func TestSecretThatCannotBeFound(t *testing.T) {
	w := newWorld(t)
	lane := []string{"--secret", "KEY=api.example.test", "--", "true"}
	r := w.laneward(append([]string{"run", "a"}, lane...)...)
	if w.contains(r.stderr, "laneward secret set KEY"); r.code != 2 || w.git("branch", "--list", "lane/*") != "" {
		t.Errorf("want exit code 2 and no lane\n%s", r)
	}
	if r := w.laneward("run", "a", "--secret", "KEY="+madeUpKey, "--", "true"); r.code != 2 || strings.Contains(r.stderr, madeUpKey) {
		t.Errorf("a value in place of the domain must be refused and not repeated\n%s", r)
	}

	w.env = append(w.env, "KEY="+madeUpKey)
	warns := func(id string) bool {
		r := w.laneward(append([]string{"add", id}, lane...)...)
		return strings.Contains(w.must(r)+r.stderr, "background service")
	}
	if !warns("exported") {
		t.Error("no warning for a value that only the shell has")
	}
	w.storeSecret("KEY", madeUpKey)
	if warns("stored") {
		t.Error("a warning for a stored value")
	}
}

func TestSecretStore(t *testing.T) {
	w := newWorld(t)
	w.storeSecret("KEY", madeUpKey)
	files, _ := filepath.Glob(filepath.Join(w.dir, "*/secrets/KEY")) // the pattern is valid
	if len(files) != 1 {
		t.Fatalf("stored in %q", files)
	}
	if info, err := os.Stat(files[0]); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("stored as %v, %v", info, err)
	}
	if got := decode[[]string](w, w.ok("secret", "ls", "--json")); !slices.Equal(got, []string{"KEY"}) {
		t.Errorf("listed %q", got)
	}
	w.ok("secret", "rm", "KEY")
	if exists(files[0]) {
		t.Error("it was not removed")
	}
}
