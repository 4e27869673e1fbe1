package registry

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/test/prereq"
)

// A machine runs a real tool with an empty home and only the given variables.
type machine struct {
	home string
	env  []string
}

func newMachine(t *testing.T, program string, env ...string) machine {
	t.Helper()
	m := machine{home: t.TempDir()}
	realHome, _ := os.UserHomeDir()
	m.env = append([]string{
		"HOME=" + m.home, "PATH=" + os.Getenv("PATH"), "GOTOOLCHAIN=local", "npm_config_update_notifier=false",
		"PIP_DISABLE_PIP_VERSION_CHECK=1", "RUSTUP_AUTO_INSTALL=0", "RUSTUP_HOME=" + filepath.Join(realHome, ".rustup"),
	}, env...)
	if (tool{programs: []string{program}}).find(t.Context(), m.run) == nil {
		prereq.Missing(t, "%s is not installed", program)
	}
	return m
}

func (m machine) run(ctx context.Context, argv []string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = m.home, m.env
	return cmd.Output()
}

func (m machine) write(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join(m.home, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func runMissing(context.Context, []string) ([]byte, error) { return nil, exec.ErrNotFound }

// serve answers the given paths, and returns its HOST:PORT.
func serve(t *testing.T, pages map[string]string) string {
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		page, ok := pages[r.URL.Path]
		if !ok {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, page)
	}))
	t.Cleanup(s.Close)
	return s.Listener.Addr().String()
}

func resolve(t *testing.T, preset string, host, image Run) Registry {
	t.Helper()
	r, err := Resolve(t.Context(), preset, host, image)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func wantEqual(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// wantReadOnly checks that r allows GET and HEAD on the sites, and nothing else.
func wantReadOnly(t *testing.T, r Registry, sites ...string) {
	t.Helper()
	var want []string
	for _, site := range sites {
		want = append(want, "GET,HEAD "+site)
	}
	wantEqual(t, r.Allowed, want...)
}

func TestGo(t *testing.T) {
	m := newMachine(t, "go", "GOPROXY=https://me:hunter2@a.example.test/go|file:///cache,b.example.test:8443,direct",
		"GOSUMDB=sums.example.test+0123+key", "GOPRIVATE=git.example.test/*")
	r := resolve(t, "@go", m.run, runMissing)
	wantReadOnly(t, r, "a.example.test", "b.example.test:8443", "sums.example.test")
	wantEqual(t, r.Env, "GOPROXY=https://a.example.test/go|https://b.example.test:8443,direct", "GOSUMDB=sums.example.test+0123+key",
		"GONOPROXY=git.example.test/*", "GONOSUMDB=git.example.test/*")

	m = newMachine(t, "go", "GOPROXY=https://a.example.test", "GOSUMDB=sums.example.test+k https://me:hunter2@c.example.test/db")
	r = resolve(t, "@go", m.run, runMissing)
	wantReadOnly(t, r, "a.example.test", "c.example.test")
	wantEqual(t, r.Env, "GOPROXY=https://a.example.test", "GOSUMDB=sums.example.test+k https://c.example.test/db")

	m = newMachine(t, "go", "GOPROXY=https://proxy.golang.org,direct", "GOSUMDB=sum.golang.org")
	wantReadOnly(t, resolve(t, "@go", m.run, runMissing), "proxy.golang.org", "sum.golang.org", "storage.googleapis.com/proxy-golang-org-prod")
}

func TestGoWithoutAProxyGetsTheDefault(t *testing.T) {
	for _, proxy := range []string{"direct", "off", "file:///cache,off"} {
		m := newMachine(t, "go", "GOPROXY="+proxy, "GOSUMDB=off", "GOPRIVATE=git.example.test")
		r := resolve(t, "@go", m.run, runMissing)
		wantReadOnly(t, r, "proxy.golang.org", "storage.googleapis.com/proxy-golang-org-prod")
		wantEqual(t, r.Env, "GOPROXY=https://proxy.golang.org,direct", "GOSUMDB=off", "GONOPROXY=git.example.test", "GONOSUMDB=git.example.test")
	}
}

func TestHostThenImage(t *testing.T) {
	host := newMachine(t, "go", "GOPROXY=https://host.example.test", "GOSUMDB=off")
	image := newMachine(t, "go", "GOPROXY=https://image.example.test", "GOSUMDB=off")
	wantReadOnly(t, resolve(t, "@go", host.run, image.run), "host.example.test")
	wantReadOnly(t, resolve(t, "@go", runMissing, image.run), "image.example.test")

	for name, host := range map[string]Run{
		"neither has it": runMissing,
		"a wildcard":     newMachine(t, "go", "GOPROXY=https://*.example.test").run,
	} {
		if _, err := Resolve(t.Context(), "@go", host, runMissing); !fault.IsInput(err) || fault.HintOf(err) == "" {
			t.Errorf("%s: got %v, want an input error with a hint", name, err)
		}
	}
}

func TestPip(t *testing.T) {
	index := serve(t, map[string]string{"/simple/pip/": `<a href="../../pip-1.tar.gz">old</a>
		<a href="https://files.example.test/pip-2-py3-none-any.whl#sha256=00">new</a> <a href="https://about.example.test/">about</a>`})
	extra := serve(t, nil)
	host := newMachine(t, "pip", "PIP_INDEX_URL=http://me:hunter2@"+index+"/simple")
	host.write(t, ".config/pip/pip.conf", "[global]\nindex-url = http://outranked.example.test/\nextra-index-url =\n  http://"+extra+"/a\n  http://"+extra+"/b\n")
	r := resolve(t, "@pip", host.run, runMissing)
	wantReadOnly(t, r, index, "files.example.test", extra)
	wantEqual(t, r.Env, "PIP_INDEX_URL=http://"+index+"/simple", "PIP_EXTRA_INDEX_URL=http://"+extra+"/a http://"+extra+"/b")
}

func TestPipHelpNamesItsDefault(t *testing.T) {
	m := newMachine(t, "pip", "PIP_CONFIG_FILE="+os.DevNull)
	help, err := m.run(t.Context(), []string{"pip", "install", "--help"})
	if m := pipDefaultIndex.FindSubmatch(help); err != nil || m == nil || new(query).allow(string(m[1])) == "" {
		t.Errorf("no default index in pip's help (%v):\n%s", err, help)
	}
}

func TestCargoMirror(t *testing.T) {
	const manifest = "[package]\nname = \"sample\"\nversion = \"1.0.0\"\n"
	var crate bytes.Buffer
	zw := gzip.NewWriter(&crate)
	tw := tar.NewWriter(zw)
	for name, text := range map[string]string{"Cargo.toml": manifest, "src/lib.rs": ""} {
		if err := tw.WriteHeader(&tar.Header{Name: "sample-1.0.0/" + name, Mode: 0o644, Size: int64(len(text))}); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(tw, text)
	}
	tw.Close()
	zw.Close()
	files := serve(t, map[string]string{"/sample/1.0.0/download": crate.String()})
	index := serve(t, map[string]string{
		"/i/config.json":  `{"dl": "http://` + files + `"}`,
		"/i/sa/mp/sample": fmt.Sprintf(`{"name":"sample","vers":"1.0.0","deps":[],"features":{},"cksum":"%x"}`, sha256.Sum256(crate.Bytes())),
	})

	host := newMachine(t, "cargo", "no_proxy=127.0.0.1")
	if _, err := host.run(t.Context(), []string{"cargo", "info", "--help"}); err != nil {
		prereq.Missing(t, "cargo is older than 1.82")
	}
	host.write(t, ".cargo/config.toml", "[source.crates-io]\nreplace-with = 'corp'\n[registries.corp]\nindex = 'sparse+http://"+index+"/i/'\n")
	r := resolve(t, "@cargo", host.run, runMissing)
	wantReadOnly(t, r, index, files)
	if len(r.Files) == 0 {
		t.Fatal("nothing points the lane at the mirror")
	}

	lane := newMachine(t, "cargo")
	for name, text := range r.Files {
		lane.write(t, name, text)
	}
	lane.write(t, "app/src/lib.rs", "")
	lane.write(t, "app/Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\n[dependencies]\nsample = '1'\n")
	if _, err := lane.run(t.Context(), []string{"cargo", "fetch", "--manifest-path", "app/Cargo.toml"}); err != nil {
		t.Fatalf("cargo fetch: %v", err)
	}
	// Cargo fails on a different URL once it has the index's config.
	wantReadOnly(t, resolve(t, "@cargo", lane.run, runMissing), index, files)
}

func TestCargoGitIndex(t *testing.T) {
	index := serve(t, nil)
	host := newMachine(t, "cargo")
	if _, err := host.run(t.Context(), []string{"cargo", "info", "--help"}); err != nil {
		prereq.Missing(t, "cargo is older than 1.82")
	}
	host.write(t, ".cargo/config.toml", "[source.crates-io]\nreplace-with = 'corp'\n[registries.corp]\nindex = 'http://"+index+"/index.git'\n")
	wantEqual(t, resolve(t, "@cargo", host.run, runMissing).Allowed, "GET,HEAD "+index, "POST "+index+"/index.git/git-upload-pack")
}

func TestCargoKeepsTheGitProtocolOfCratesIO(t *testing.T) {
	cargo := func(context.Context, []string) ([]byte, error) {
		return []byte("failed to fetch `https://github.com/rust-lang/crates.io-index`"), nil
	}
	wantEqual(t, resolve(t, "@cargo", cargo, runMissing).Env, "CARGO_REGISTRIES_CRATES_IO_PROTOCOL=git")
}

func TestAnImageCannotAimTheHostAtPlainHTTP(t *testing.T) {
	var hits atomic.Int32
	local := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer local.Close()
	pip := func(context.Context, []string) ([]byte, error) {
		return []byte("global.index-url='" + local.URL + "'\n"), nil
	}
	wantReadOnly(t, resolve(t, "@pip", runMissing, pip), strings.TrimPrefix(local.URL, "http://"))
	if hits.Load() != 0 {
		t.Error("the host fetched a URL that the image chose")
	}
	resolve(t, "@pip", pip, runMissing)
	if hits.Load() != 1 {
		t.Error("the host did not read its own index")
	}
}
