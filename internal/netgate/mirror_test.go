package netgate

import (
	"net/http"
	"slices"
	"testing"
)

const mirrorHost = "mirror." + siteHost

func mirrored(entries ...string) Policy {
	return Policy{Allowed: entries, Mirrors: map[string]string{siteHost: "https://" + mirrorHost + "/npm/"}}
}

func TestDownloadsFromAMirroredHostGoToTheMirror(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newSite(t, protocol, mirrored("GET,HEAD "+mirrorHost), echoHostAndURL)
		if got := s.wantPassed(s.request("GET /@a%2fb/-/b.tgz?c", "")); got.text != mirrorHost+" /npm/@a%2fb/-/b.tgz?c" {
			t.Errorf("the mirror got %q", got.text)
		}
		s.wantRefused(s.request("PUT /loot", "data"), "read-only")
		if slices.Contains(s.resolved, siteHost) {
			t.Error("the gate looked up the mirrored host")
		}
	})
}

func TestAMirrorOpensNothing(t *testing.T) {
	s := newSite(t, "http/1.1", mirrored(), echoHostAndURL)
	got := s.connectTLS().send("GET /tiny", "Host: "+siteHost)
	if got.code != http.StatusFound {
		t.Errorf("got %v, want a redirect", got)
	}
	for _, target := range []string{mirrorHost + ":443", siteHost + ":8443"} {
		if got := s.dialProxy().send("CONNECT " + target); got.code != http.StatusForbidden {
			t.Errorf("%s: got %v, want 403", target, got)
		}
	}
	s.wantActivity(nil, nil)
}

func TestAMirroredHostIsReachedIfMoreThanDownloadsAreAllowed(t *testing.T) {
	s := newSite(t, "http/1.1", mirrored("GET,HEAD "+mirrorHost, "GET,HEAD "+siteHost), echoHostAndURL)
	for _, step := range []struct{ entry, want string }{
		{"GET,HEAD " + siteHost, mirrorHost + " /npm/tiny"},
		{"GET,PUT " + siteHost, siteHost + " /tiny"},
		{siteHost, siteHost + " /tiny"},
	} {
		must(t, s.Update(mirrored("GET,HEAD "+mirrorHost, step.entry)))
		if got := s.wantPassed(s.request("GET /tiny", "")); got.text != step.want {
			t.Errorf("with %s: got %q, want %q", step.entry, got.text, step.want)
		}
	}
}
