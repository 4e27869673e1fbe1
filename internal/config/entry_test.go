package config

import (
	"strings"
	"testing"
)

func TestCommasKeepMethodsWithTheirHost(t *testing.T) {
	const written, read = "a.test, head,GET Code.Test/org/,b.test", "a.test|GET,HEAD code.test/org/|b.test"
	s := newSite(t)
	s.user(`{"allowed_domains": "` + written + `", "secrets": {"KEY": "` + written + `"}, "revoked_domains": "PUT,POST c.test/x, d.test"}`)
	settings := s.load()
	equal(t, strings.Join(settings.AllowedDomains, "|"), read)
	equal(t, strings.Join(settings.Secrets[0].Domains, "|"), read)
	equal(t, settings.RevokedDomains, []string{"POST,PUT c.test/x", "d.test"})

	s.user(`{}`)
	s.env["ALLOWED_DOMAINS"] = written
	equal(t, strings.Join(s.load().AllowedDomains, "|"), read)
}

func TestEditsKeepMethodsWithTheirHost(t *testing.T) {
	s := newSite(t)
	s.user(`{"allowed_domains": "GET,HEAD a.test/x/, head,get b.test",
		"repositories": {"REPO": {"allowed_domains": "GET,HEAD c.test/y/,GET,HEAD d.test"}}}`)
	s.must(s.SetAllowedEverywhere("GET,HEAD b.test", false))
	s.must(s.SetAllowed("GET,HEAD d.test", false))
	s.must(s.SetAllowed("PUT c.test/y/z", true))
	equal(t, s.load().AllowedDomains, []string{"GET,HEAD a.test/x/", "GET,HEAD c.test/y/", "PUT c.test/y/z"})
}

func TestAMethodWithNoHostIsRefused(t *testing.T) {
	for _, list := range []string{`"GET,HEAD,code.test"`, `"GET, code.test"`, `["GET", "code.test"]`} {
		s := newSite(t)
		s.project(`{"allowed_domains": ` + list + `}`)
		_, err := s.Load()
		refused(t, err, "GET has no host after it")
	}
}

func TestSettingsForWholeHostsTakeNoMethodOrPath(t *testing.T) {
	for _, settings := range []string{`{"private_domains": "ENTRY"}`, `{"search": {"image": "searxng/searxng", "allowed_domains": "ENTRY"}}`} {
		s := newSite(t)
		for _, entry := range []string{"GET,HEAD a.test", "a.test/x", "https://a.test/x/"} {
			s.user(strings.Replace(settings, "ENTRY", entry, 1))
			_, err := s.Load()
			refused(t, err, "takes a host alone")
		}
		s.user(strings.Replace(settings, "ENTRY", "https://a.test/, *.b.test:8080", 1))
		loaded := s.load()
		equal(t, append(loaded.PrivateDomains, loaded.Search.AllowedDomains...), []string{"a.test", "*.b.test:8080"})
	}
}

func TestTheSearchServerMayLieBeneathAPath(t *testing.T) {
	s := newSite(t)
	s.user(`{"search": {"url": "https://a.test/searx/"}}`)
	equal(t, s.load().Search, Search{URL: "https://a.test/searx", Entry: "a.test:443"})
}

func TestASecretsValueDoesNotPassForAHostAndPath(t *testing.T) {
	_, err := ParseSecret("KEY=madeup/value.1234")
	refused(t, err, "a secret is bound to a domain")

	bound, err := ParseSecret("KEY=head,get API.test/v1/a=b")
	equal(t, err, nil)
	equal(t, bound, "KEY=GET,HEAD api.test/v1/a=b")
}

func TestTrustIsGivenToAnEntryAndNotItsHost(t *testing.T) {
	s := newSite(t)
	s.project(`{"allowed_domains": "GET,HEAD code.test/org/"}`)
	accepted, err := s.Trust()
	s.must(err)
	equal(t, strings.HasSuffix(accepted[0], " GET,HEAD code.test/org/"), true)

	s.project(`{"allowed_domains": "GET,HEAD code.test/org/, PUT code.test/org/"}`)
	equal(t, s.load().UntrustedDomains, []string{"PUT code.test/org/"})
}
