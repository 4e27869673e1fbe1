package k8s

import (
	"encoding/base64"
	"net/http"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

func TestRegistryWithTLSAndALoginThatExpires(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	password := "pw" + randomWord()
	var hasExpired atomic.Bool
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: registry})
	address := w.serveHTTPS(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password || hasExpired.Load() {
			rw.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.Header.Set("X-Forwarded-Proto", "https")
		proxy.ServeHTTP(rw, r)
	}))
	host := strings.TrimPrefix(address, "https://")
	s := w.newSwitchboard()
	w.configure(object{"allowed_domains": []string{s.address}, "private_domains": []string{s.address}}, object{"registry": host + "/private", "pull_secret": "pull"})
	run := remote("run", "private", s.script(`call agent; psql "$DATABASE_URL" -Atc 'SELECT 6 * 7' >src/a.txt`), "--own", "src")
	w.contains(w.laneward(run...).stderr, "wants a login", "podman login "+host)

	login := base64.StdEncoding.EncodeToString([]byte("person:" + password))
	w.write("../auth.json", w.encode(object{"auths": object{host: object{"auth": login}}}))
	w.env = append(w.env, "REGISTRY_AUTH_FILE="+filepath.Join(w.dir, "auth.json"))
	w.kubectl("create", "secret", "docker-registry", "pull", "--docker-server="+host, "--docker-username=person", "--docker-password="+password)
	running := w.background(run...)
	agent := s.next("agent")

	hasExpired.Store(true)
	found := w.kubectl("exec", w.podOf("private"), "--", "podman", "unshare", "sh", "-c",
		search("/home /tmp /var/tmp /run /dev/shm /etc", map[string]string{"the-login": login, "the-host": host}))
	if found != "found the-host\n" {
		t.Errorf("in the pod, the search says %q", found)
	}
	agent.answer("")
	r := w.completed(w.report(running.result()), 1)
	w.holds(r.Worktree, "src/a.txt", "42\n")
}
