package netgate

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/internal/util/fault"
)

func TestCheck(t *testing.T) {
	r := newFixture(t, Policy{
		Allowed:  []string{"*.example.test", "api.example.test", "db.test:5432"},
		MapHosts: []string{"db.test:5432=127.0.0.1:5433"},
	}, fakeNetwork{dns: map[string][]string{"inner.example.test": {"10.0.0.5"}, "gone.example.test": {}}})
	for url, want := range map[string]Decision{
		"HTTPS://me:pw@API.example.test./x?y": {Host: "api.example.test", Port: 443, Allowed: true, Rule: "api.example.test"},
		"http://a.b.example.test":             {Host: "a.b.example.test", Port: 80, Allowed: true, Rule: "*.example.test"},
		"postgres://db.test:5432/app":         {Host: "db.test", Port: 5432, Allowed: true, Rule: "db.test:5432", MappedTo: "127.0.0.1:5433"},
		"gone.example.test":                   {Host: "gone.example.test", Port: 443, Allowed: true, Rule: "*.example.test", Reason: "the name does not resolve"},
		"db.test:22":                          {Host: "db.test", Port: 22, Reason: netlog.ReasonUnlisted, Fix: "laneward allow --lane fix-login db.test:22"},
		"inner.example.test": {
			Host: "inner.example.test", Port: 443, Rule: "*.example.test", Reason: "its address is private or the host's own",
			Fix: `add "inner.example.test" to private_domains in your own config.json`,
		},
	} {
		if got, err := Check(t.Context(), r.opts, "GET", url); got != want {
			t.Errorf("%s: got %+v, %v", url, got, err)
		}
	}
	for _, url := range []string{"", "ssh://db.test", "https://me:hunter2@bad host/", "*.example.test", "db.test:0"} {
		if _, err := Check(t.Context(), r.opts, "GET", url); !fault.IsInput(err) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v", url, err)
		}
	}
	if len(r.resolved) != 4 || len(r.dialled) != 0 || r.logText.Len() != 0 {
		t.Errorf("resolved %q, dialled %q, logged %s", r.resolved, r.dialled, &r.logText)
	}
}

func TestAnUntrustedWildcardOpensNoPrivateAddress(t *testing.T) {
	p := Policy{
		Allowed:  []string{"*.corp.test", "own.corp.test", "wiki.corp.test", "named.corp.test", "api.corp.test"},
		Private:  []string{"*.corp.test", "named.corp.test", "vault.corp.test"},
		MapHosts: []string{"db.corp.test:443=127.0.0.1:1", "api.corp.test:443=127.0.0.1:3", "mock.corp.test:443=127.0.0.1:2"},
		Untrusted: Untrusted{
			Entries: []string{"*.corp.test", "wiki.corp.test", "named.corp.test", "api.corp.test"},
			Private: []string{"given.corp.test"}, MapHosts: []string{"mock.corp.test:443=127.0.0.1:2"},
		},
	}
	inner := []string{"10.0.0.5"}
	r := newFixture(t, p, fakeNetwork{dns: map[string][]string{
		"wiki.corp.test": inner, "own.corp.test": inner, "given.corp.test": inner, "named.corp.test": inner, "vault.corp.test": inner,
	}})
	for name, want := range map[string]bool{
		"wiki": false, "vault": false, "db": false, "own": true, "named": true, "api": true, "given": true, "mock": true, "public": true,
	} {
		got, err := Check(t.Context(), r.opts, "GET", name+".corp.test")
		if err != nil || got.Allowed != want || strings.Contains(got.Reason, "laneward trust") == want {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestCheckJudgesTheMethodAndPath(t *testing.T) {
	r := newFixture(t, Policy{Allowed: []string{"GET,HEAD code.test/org/"}, API: API{Kind: "anthropic", Host: "api.test"}}, fakeNetwork{})
	for line, want := range map[string]string{
		"GET code.test/org/app?x":       "GET,HEAD code.test/org/",
		"PUT code.test/org/app?x":       "laneward allow --lane fix-login 'PUT code.test/org/app'",
		"GET code.test/org/../x":        "laneward allow --lane fix-login 'GET code.test'  # allows every path",
		"PROPFIND code.test/org/":       "laneward allow --lane fix-login code.test/org/  # allows every method",
		"POST api.test/v1/messages":     "api.test",
		"POST api.test/v1/files":        "laneward allow --lane fix-login 'POST api.test/v1/files'",
		"POST http://api.test/v1/files": "laneward allow --lane fix-login api.test  # lets the agent send the repository anywhere",
	} {
		method, url, _ := strings.Cut(line, " ")
		got, err := Check(t.Context(), r.opts, method, url)
		if err != nil || got.Rule+got.Fix != want || got.Allowed != (got.Fix == "") || got.ModelTurn != (want == "api.test") {
			t.Errorf("%s: got %+v, %v", line, got, err)
		}
	}
}

func TestARepositoryAddsNoPathAtThePersonsPrivateHost(t *testing.T) {
	untrusted := []string{"*.corp.test"}
	r := newFixture(t, Policy{
		Allowed: append([]string{"GET wiki.corp.test/docs/"}, untrusted...), Private: []string{"*.corp.test"}, Untrusted: Untrusted{Entries: untrusted},
	}, fakeNetwork{dns: map[string][]string{"wiki.corp.test": {"10.0.0.5"}}})
	for path, want := range map[string]bool{"/docs/a": true, "/admin": false} {
		if got, err := Check(t.Context(), r.opts, "GET", "wiki.corp.test"+path); err != nil || got.Allowed != want {
			t.Errorf("%s: got %+v, %v", path, got, err)
		}
	}
}
