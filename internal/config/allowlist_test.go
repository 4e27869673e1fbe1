package config

import (
	"os"
	"strings"
	"testing"
)

func TestAllowAndRevokeEditThePersonsFile(t *testing.T) {
	s := newSite(t)
	s.project(`{"allowed_domains": ["shared.test"]}`)
	s.user(`{"repositories": {"REPO": {"allowed_domains": "Mine.Test., other.test"}}}`)
	s.must(s.SetAllowed("mine.test", false))
	s.must(s.SetAllowed("shared.test", false))
	s.must(s.SetAllowed("new.test", true))
	equal(t, s.load().AllowedDomains, []string{"other.test", "new.test"})
	equal(t, s.load().RevokedDomains, []string{"shared.test"})

	s.env["ALLOWED_DOMAINS"] = "shared.test,env.test"
	equal(t, s.load().AllowedDomains, []string{"env.test"})
	s.must(s.SetAllowed("shared.test", true))
	equal(t, s.load().AllowedDomains, []string{"shared.test", "env.test"})
}

func TestTheLatestAllowOrRevokeWins(t *testing.T) {
	s := newSite(t)
	s.project(`{"allowed_domains": ["shared.test"]}`)
	s.must(s.SetAllowedEverywhere("all.test", true)) // there is no file yet
	equal(t, s.load().AllowedDomains, []string{"all.test", "shared.test"})

	s.must(s.SetAllowed("all.test", false))
	s.must(s.SetAllowedEverywhere("shared.test", false))
	equal(t, len(s.load().AllowedDomains), 0)

	s.must(s.SetAllowedEverywhere("all.test", true))
	s.must(s.SetAllowed("shared.test", true))
	equal(t, s.load().AllowedDomains, []string{"all.test", "shared.test"})

	s.must(s.SetAllowedEverywhere("shared.test", false))
	equal(t, s.load().AllowedDomains, []string{"all.test"})
}

func TestEditingEverywhereKeepsTheRestOfTheFile(t *testing.T) {
	s := newSite(t)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	s.user(crlf("\ufeff" + `{"limits":   {"cpus": 1.50},
  "allowed_domains": "A.Test.,b.test",
  "repositories": {"/other": {"allowed_domains": ["a.test"], "odd": 1}}}`))
	s.must(s.SetAllowedEverywhere("a.test", false))
	s.must(s.SetAllowedEverywhere("a.test", false))
	got, err := os.ReadFile(s.UserFile)
	s.must(err)
	equal(t, string(got), crlf("\ufeff"+`{"limits":   {"cpus": 1.50},
  "allowed_domains": [
    "b.test"
  ],
  "repositories": {"/other": {"allowed_domains": [], "odd": 1}},
  "revoked_domains": [
    "a.test"
  ]}`))

	s.user(`{"allowed_domains": 7}`)
	refused(t, s.SetAllowedEverywhere("a.test", true), "allowed_domains: must be a list")
}
