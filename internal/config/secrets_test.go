package config

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/secrets"
)

func TestSecretsComeFromThePersonAlone(t *testing.T) {
	s := newSite(t)
	s.project(`{"secrets": {"STOLEN": "evil.test"}}`)
	s.user(`{"secrets": {"A": "old.test", "B": {"domains": ["*.B.test"], "command": ["pass", "b"]}},
		"repositories": {"REPO": {"secrets": {"A": "a.test, a.test:8443"}}}}`)
	equal(t, s.load().Secrets, []secrets.Binding{
		{Name: "B", Domains: []string{"*.b.test"}, Command: []string{"pass", "b"}},
		{Name: "A", Domains: []string{"a.test", "a.test:8443"}},
	})

	s.user(`{"secrets": {"A": "sk-made-up"}}`)
	_, err := s.Load()
	refused(t, err, "secrets.A: a secret is bound to a domain")
	if strings.Contains(err.Error(), "made-up") {
		t.Errorf("a value was quoted: %v", err)
	}
}
