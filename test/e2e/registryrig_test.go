package e2e

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/test/prereq"
)

// registries is a server for several package registries. It accepts any upload.
type registries struct {
	// These are keyed by host and path.
	files, redirects map[string]string

	mu       sync.Mutex
	requests []string // METHOD HOST/PATH
}

func (s *registries) ServeHTTP(rw http.ResponseWriter, r *http.Request) {
	name := r.Host + r.URL.Path
	s.mu.Lock()
	s.requests = append(s.requests, r.Method+" "+name)
	s.mu.Unlock()

	content, exists := s.files[name]
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(rw, "{}")
	case s.redirects[name] != "":
		http.Redirect(rw, r, s.redirects[name], http.StatusFound)
	case !exists:
		http.NotFound(rw, r)
	case strings.HasPrefix(content, "{") && strings.Contains(r.Header.Get("Accept-Encoding"), "gzip"):
		rw.Header().Set("Content-Encoding", "gzip")
		fmt.Fprint(rw, gzipped(content))
	default:
		http.ServeContent(rw, r, "", time.Time{}, strings.NewReader(content))
	}
}

// received returns the requests so far that start with one of the prefixes.
func (s *registries) received(prefixes ...string) (found []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.requests {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(request, prefix) }) {
			found = append(found, request)
		}
	}
	return found
}

func (s *registries) uploads() []string { return s.received("PUT ", "POST ") }

func gzipped(text string) string {
	var b bytes.Buffer
	compressor := gzip.NewWriter(&b)
	fmt.Fprint(compressor, text)
	compressor.Close()
	return b.String()
}

func sha256Of(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// serveRegistries is httpsSites for registries. Laneward reads an index on the host, where
// map_hosts does not apply, so the person gets a proxy that leads every name to the server.
func (w *world) serveRegistries(handler http.Handler, names ...string) (flags []string) {
	flags = w.httpsSites(handler, names...)
	_, server, _ := strings.Cut(flags[1], "=")
	proxy := w.origin(func(rw http.ResponseWriter, _ *http.Request) {
		upstream, err := net.Dial("tcp", server)
		if err != nil {
			http.Error(rw, err.Error(), http.StatusBadGateway)
			return
		}
		defer upstream.Close()
		client, _, err := http.NewResponseController(rw).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(upstream, client) }()
		_, _ = io.Copy(client, upstream)
	})
	w.env = append(w.env, "HTTPS_PROXY=http://"+proxy.address)
	return flags
}

// useNPMRegistry points the person's npm at a registry.
func (w *world) useNPMRegistry(url string) {
	w.env = append(w.env, "npm_config_registry="+url, "npm_config_userconfig="+os.DevNull,
		"npm_config_cache="+filepath.Join(w.dir, "npm"), "npm_config_update_notifier=false")
}

// withPnpm returns the flags that lend a lane pnpm's package as /opt/pnpm.
func (w *world) withPnpm() []string {
	w.t.Helper()
	install := exec.Command("../../scripts/install-pnpm")
	install.Stderr = os.Stderr
	dir, err := install.Output()
	w.noError(err)
	return []string{"--mount", strings.TrimSpace(string(dir)) + ":/opt/pnpm"}
}

// withPrefix returns the flags that lend a lane the programs and libraries of the
// installation prefix that argv prints. A script that starts with usePrefix finds them.
func (w *world) withPrefix(argv ...string) (flags []string) {
	w.t.Helper()
	r := w.finish(w.command("env", argv...))
	if r.code != 0 {
		prereq.Missing(w.t, "%v", r)
	}
	prefix := strings.TrimSpace(r.stdout)
	for _, dir := range []string{"/bin", "/lib", "/lib64"} {
		if exists(prefix + dir) {
			flags = append(flags, "--mount", prefix+dir+":/mnt/prefix"+dir)
		}
	}
	return flags
}

const usePrefix = `export PATH="$PATH:/mnt/prefix/bin" LD_LIBRARY_PATH="/mnt/prefix/lib:/mnt/prefix/lib64:/mnt/prefix/lib/$(uname -m)-linux-gnu"
`

// metNoRefusal fails the test if the lane's network log holds a refusal or a failure.
func (w *world) metNoRefusal(r report) {
	w.t.Helper()
	for _, host := range decode[netlog.Summary](w, w.ok("net", "log", r.ID, "--json")).Hosts {
		if host.Blocked > 0 || host.Failed > 0 {
			w.t.Errorf("the gate did not pass everything to %s:\n%s", host.Host, w.ok("net", "log", r.ID))
		}
	}
}

func wantRequests(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("the server got %q, want %q", got, want)
	}
}
