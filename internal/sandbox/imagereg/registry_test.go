package imagereg

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

// withLogins gives the test a home whose only auth file holds text.
func withLogins(t *testing.T, text string) (file string) {
	dir := t.TempDir()
	for _, name := range []string{"HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "DOCKER_CONFIG"} {
		t.Setenv(name, dir)
	}
	t.Setenv("REGISTRY_AUTH_FILE", "")
	file = filepath.Join(dir, "config.json")
	writeTestFile(t, file, text, 0o600)
	return file
}

func writeTestFile(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}

// tokenRegistry has one image, which it shows to whoever trades the login "secret" for a token.
func tokenRegistry(w http.ResponseWriter, r *http.Request) {
	authorization := r.Header.Get("Authorization")
	isLoggedIn := authorization == "Basic secret" || r.PostFormValue("refresh_token") == "secret"
	switch {
	case r.URL.Path == "/token" && isLoggedIn && r.FormValue("scope") == "repository:team/laneward-lane:pull":
		fmt.Fprint(w, `{"token": "granted"}`)
	case authorization != "Bearer granted":
		w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	case r.URL.Path != "/v2/team/laneward-lane/manifests/sha256:here":
		w.WriteHeader(http.StatusNotFound)
	}
}

func TestRegistryIsAskedWithAToken(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(tokenRegistry))
	defer server.Close()
	host := server.Listener.Addr().String()
	for _, login := range []string{`{"auth": "secret"}`, `{"auth": "none", "identitytoken": "secret"}`} {
		withLogins(t, `{"auths": {"`+host+`": `+login+`}}`)
		client, err := Dial(t.Context(), Registry{Prefix: host + "/team", PlainHTTP: true})
		if err != nil {
			t.Fatal(err)
		}
		for digest, want := range map[string]bool{"here": true, "gone": false} {
			if got := client.Has(t.Context(), host+"/team/laneward-lane@sha256:"+digest); got != want {
				t.Errorf("has(%s) = %v", digest, got)
			}
		}
		client.Close()
	}
}

func TestRegistryErrorsHaveFixes(t *testing.T) {
	withLogins(t, "{}")
	plain := httptest.NewServer(http.HandlerFunc(tokenRegistry))
	defer plain.Close()
	secure := httptest.NewUnstartedServer(http.HandlerFunc(tokenRegistry))
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer dropping.Close()

	for want, to := range map[string]Registry{
		"wants a login":      {plain.Listener.Addr().String(), true},
		"speaks plain HTTP":  {plain.Listener.Addr().String(), false},
		"refuses plain HTTP": {secure.Listener.Addr().String(), true},
		"is not trusted":     {secure.Listener.Addr().String(), false},
		"cannot reach":       {dropping.Listener.Addr().String(), true},
		"is not HOST":        {"no-host/team", false},
	} {
		_, err := Dial(t.Context(), to)
		if err == nil || !strings.Contains(err.Error(), want) || fault.HintOf(err) == "" {
			t.Errorf("%v: got %v, want %q and a hint", to, err, want)
		}
	}
}

func TestFindLoginTakesOnlyThatRegistrys(t *testing.T) {
	file := withLogins(t, `{"credsStore": "test", "credHelpers": {"helped.test": "test"}, "auths": {
		"r.test": {"auth": "host"}, "r.test/team": {"auth": "team"}, "https://url.test/v1/": {"auth": "url"}, "stored.test": {}}}`)
	bin := t.TempDir()
	writeTestFile(t, filepath.Join(bin, "docker-credential-test"), "#!/bin/sh\necho '{\"Username\": \"u\", \"Secret\": \"p\"}'\n", 0o755)
	t.Setenv("PATH", bin)
	for prefix, want := range map[string]string{
		"r.test": "host", "r.test/team/x": "team", "r.test/teammate": "host", "url.test/x": "url",
		"r.test:5000": "", "r.test.example": "", "helped.test/x": basicAuth("u", "p"), "stored.test": basicAuth("u", "p"),
	} {
		login, err := findLogin(t.Context(), []string{file}, Registry{Prefix: prefix})
		if err != nil || login.Auth != want {
			t.Errorf("%s: got %q, %v; want %q", prefix, login.Auth, err, want)
		}
	}
}
