package netgate

import (
	"net"
	"net/http"
	"slices"
	"strings"
	"testing"
)

func TestTheZeroPolicyDeniesAndSaysHowToAllow(t *testing.T) {
	r := newFixture(t, Policy{}, fakeNetwork{})
	for line, want := range map[string]string{
		"GET http://CDN.example.test/x": "laneward allow --lane fix-login cdn.example.test\n",
		"CONNECT cdn.example.test:443":  "laneward allow --lane fix-login cdn.example.test\n",
		"CONNECT cdn.example.test:80":   "laneward allow --lane fix-login cdn.example.test\n",
		"CONNECT db.example.test:5432":  "laneward allow --lane fix-login db.example.test:5432\n",
		"CONNECT [2001:db8::1]:22":      "laneward allow --lane fix-login '[2001:db8::1]:22'\n",
	} {
		got := r.dialProxy().send(line)
		if got.code != http.StatusForbidden || !strings.HasSuffix(got.body, want) {
			t.Errorf("%s: got %v, want 403 with %q", line, got, want)
		}
		if strings.HasPrefix(line, "CONNECT") && !strings.HasSuffix(got.status+"\n", want) {
			t.Errorf("%s: the status line %q lacks the command", line, got.status)
		}
	}
	r.wantActivity(nil, nil)
	if want := (Blocked{Host: "cdn.example.test:80", Count: 2, Fix: "laneward allow --lane fix-login cdn.example.test", Entry: "cdn.example.test"}); !slices.Contains(r.Blocked(), want) {
		t.Errorf("Blocked() = %v, want it to hold %v", r.Blocked(), want)
	}
}

func TestMalformedTargets(t *testing.T) {
	r := newFixture(t, allow("*.example.test"), fakeNetwork{})
	for _, line := range []string{
		"CONNECT a.example.test", "CONNECT a.example.test:0", "CONNECT /path", "CONNECT 2130706433:443",
		"CONNECT $(id).example.test:443", "GET ftp://a.example.test/", "GET http:a.example.test", "GET http://0x7f.1/",
	} {
		if got := r.dialProxy().send(line); got.code != http.StatusBadRequest {
			t.Errorf("%s: got %v, want 400", line, got)
		}
	}
	r.wantActivity(nil, nil)
}

func TestPrivateAddressesNeedAnOptIn(t *testing.T) {
	origin := serveWeb(t, echoHostAndURL)
	for _, addr := range []string{
		"127.0.0.1", "127.9.9.9", "0.0.0.0", "0.1.2.3", "10.0.0.1", "172.16.0.1", "192.168.1.1", "169.254.1.1",
		"100.64.0.1", "198.18.0.1", "224.0.0.1", "255.255.255.255", ownIP,
		"::", "::1", "fe80::1", "fd00::1", "fec0::1", "ff02::1", "::7f00:1", "2001::1",
		"64:ff9b::a00:1", "64:ff9b:1::1", "2002:7f00:1::", "64:ff9b::cb00:7163", // the last wraps own
	} {
		literal := net.JoinHostPort(addr, "80")
		r := newFixture(t,
			Policy{Allowed: []string{"*.example.test", addr}, Private: []string{"mirror.example.test", "unlisted.test"}},
			fakeNetwork{
				dns:     map[string][]string{"mirror.example.test": {addr}, "other.example.test": {addr}},
				servers: map[string]string{literal: origin},
			})
		for _, line := range []string{"GET http://other.example.test/", "CONNECT other.example.test:443", "GET http://" + literal + "/"} {
			if got := r.dialProxy().send(line); got.code != http.StatusForbidden || !strings.Contains(got.body, "private_domains") {
				t.Errorf("%s at %s: got %v, want 403", line, addr, got)
			}
		}
		if got := r.dialProxy().send("GET http://unlisted.test/"); got.code != http.StatusForbidden {
			t.Errorf("an opt-in alone allowed a name: %v", got)
		}
		r.wantActivity([]string{"other.example.test", "other.example.test"}, nil)
		if got := r.dialProxy().send("GET http://mirror.example.test/"); got.code != http.StatusOK {
			t.Errorf("opted in at %s: got %v", addr, got)
		}
	}
}

func TestOnlyCheckedAddressesAreDialled(t *testing.T) {
	r := newFixture(t, allow("example.test:7"), fakeNetwork{
		dns:     map[string][]string{"example.test": {"::ffff:10.0.0.1", "fe80::1%eth0", "2001:db8::1", "192.0.2.1", "::ffff:" + publicIP}},
		servers: map[string]string{"[2001:db8::1]:7": "silent", publicIP + ":7": serveTCP(t, echo)},
	})
	r.connect("example.test:7")
	r.wantActivity([]string{"example.test"}, []string{"[2001:db8::1]:7", "192.0.2.1:7", publicIP + ":7"})
}

func TestMappedHosts(t *testing.T) {
	r := newFixture(t,
		Policy{Allowed: []string{"api.example.test"}, MapHosts: []string{
			"api.example.test:80=127.0.0.1:1", "api.example.test:80=127.0.0.1:2", "unlisted.test:80=127.0.0.1:2",
		}},
		fakeNetwork{servers: map[string]string{"127.0.0.1:2": serveWeb(t, echoHostAndURL)}, env: map[string]string{"HTTP_PROXY": "proxy.test:3128"}})
	if got := r.dialProxy().send("GET http://unlisted.test/"); got.code != http.StatusForbidden {
		t.Errorf("a mapping alone allowed a name: %v", got)
	}
	if got := r.dialProxy().send("GET http://api.example.test/"); got.body != "api.example.test /" {
		t.Errorf("got %v", got)
	}
	r.wantActivity(nil, []string{"127.0.0.1:2"})
}

func TestAnUnreachableHostIsNotBlocked(t *testing.T) {
	r := newFixture(t, allow("*.example.test"), fakeNetwork{dns: map[string][]string{"gone.example.test": nil}})
	for line, want := range map[string]string{
		"CONNECT gone.example.test:443": "does not resolve",
		"CONNECT down.example.test:443": "refused",
		"GET http://down.example.test/": "refused",
	} {
		if got := r.dialProxy().send(line); got.code != http.StatusBadGateway || !strings.Contains(got.body, want) {
			t.Errorf("%s: got %v, want 502 with %q", line, got, want)
		}
	}
	if blocked := r.Blocked(); len(blocked) > 0 {
		t.Errorf("Blocked() = %v", blocked)
	}
}
