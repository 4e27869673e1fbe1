package e2e

import (
	"context"
	"encoding/base64"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/test/prereq"
)

// The one account of the test's registry, and the same as a line of htpasswd.
const (
	registryLogin    = "me:made-up-password"
	registryHtpasswd = "me:$2a$04$4aEjtJiS2SfdTetu.bhX4.YFcrZpKkrzGhw7w9gRKe35hMPlBoELy"
)

// privateRegistry starts an image registry that wants a login. It returns its
// address, and a file with the certificate to trust.
func (w *world) privateRegistry() (address, certificate string) {
	w.t.Helper()
	// Another account must read the certificate if root runs the test, and a socket's path must be short.
	dir, err := os.MkdirTemp("", "registry-")
	w.noError(err)
	w.t.Cleanup(func() { os.RemoveAll(dir) })
	w.noError(os.Chmod(dir, 0o755))
	socket := filepath.Join(dir, "socket")
	w.write("../htpasswd", registryHtpasswd+"\n", "../registry.yml", `{version: 0.1, storage: {inmemory: {}},
  http: {net: unix, addr: `+socket+`, relativeurls: true}, auth: {htpasswd: {realm: test, path: `+filepath.Join(w.dir, "htpasswd")+`}}}`)
	registry := w.start(w.command("docker-registry", "serve", filepath.Join(w.dir, "registry.yml")))
	w.eventually("the registry listens", func() bool { return exists(socket) }, &registry.stderr)

	front := httptest.NewTLSServer(&httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", r.In.Host },
		Transport: &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", socket)
		}},
	})
	w.t.Cleanup(front.Close)
	certificate = filepath.Join(dir, "ca.pem")
	w.noError(os.WriteFile(certificate, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: front.Certificate().Raw}), 0o644))
	return front.Listener.Addr().String(), certificate
}

func TestRootAndOthersPullAPrivateImageWithTheirLogin(t *testing.T) {
	w := newWorld(t)
	if _, err := exec.LookPath("docker-registry"); err != nil {
		prereq.Missing(t, "needs docker-registry")
	}
	address, certificate := w.privateRegistry()
	w.env = append(w.env, "SSL_CERT_FILE="+certificate)
	name := address + "/team/app:1"
	local := w.loadEmptyImage(map[string]any{"Env": []string{"FROM_IMAGE=yes"}})
	w.ok("podman", "push", "--quiet", "--creds", registryLogin, local, name)
	w.t.Cleanup(func() { w.laneward("podman", "rmi", name) })
	w.write(".laneward/project.json", `{"image": {"base": "`+name+`"}}`, ".devcontainer/devcontainer.json", `{"image": "`+name+`"}`)
	w.commit()
	proposed := func() bool {
		return strings.Contains(w.laneward("init", "--dry-run", "--json").stdout, `"base": "`+name+`"`)
	}

	logIn := func(login string) {
		w.write("../docker/config.json", `{"auths": {"`+address+`": {"auth": "`+base64.StdEncoding.EncodeToString([]byte(login))+`"}}}`)
	}
	w.env = append(w.env, "DOCKER_CONFIG="+filepath.Join(w.dir, "docker"))
	w.refused("podman login "+address, "add", "a")
	logIn("me:wrong")
	w.refused("podman login "+address, "add", "a")
	if proposed() {
		t.Error("init proposed an image that cannot be pulled")
	}

	logIn(registryLogin)
	if !proposed() {
		t.Error("init did not propose an image that can be pulled")
	}
	r := w.laneward("run", "a", "--", "/opt/laneward/bin/laneward-guest", "protocol")
	w.must(r)
	w.contains(r.stderr, "pulling "+name, "Copying blob")
	if strings.Contains(r.stderr, "made-up-password") {
		t.Errorf("the password was shown\n%s", r)
	}
}
