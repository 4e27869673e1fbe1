package swap

import (
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate/rule"
)

func TestAt(t *testing.T) {
	s, err := New([]Secret{bound})
	must(t, err)
	for hostport, want := range map[string]bool{
		"example.com:443": true, "example.com:8443": false, "a.example.com:443": false,
		"a.b.wild.test:443": true, "wild.test:443": false,
		"[2001:db8::1]:8443": true, "[2001:db8::1]:443": false,
	} {
		target, err := rule.ParseTarget(hostport)
		must(t, err)
		if s.At(target, false).Any() != want || (*Swapper)(nil).At(target, false).Any() {
			t.Errorf("%s: want %v, and false for nil", target, want)
		}
	}
}

func TestOnlyTheAgentGetsItsKey(t *testing.T) {
	key := bound
	key.AgentOnly = true
	s, err := New([]Secret{key})
	must(t, err)
	target := rule.Target{Host: host, Port: 443}
	equal(t, s.At(target, true).Any(), true)
	equal(t, s.At(target, false).Any(), false)
}

func TestBadSecretIsNamedAndNotShown(t *testing.T) {
	for want, secret := range map[string]Secret{
		"is empty":      {Name: "KEY", Placeholder: placeholder, Value: "", Domains: []string{host}},
		"line break":    {Name: "KEY", Placeholder: placeholder, Value: value + "\nmore", Domains: []string{host}},
		"public suffix": {Name: "KEY", Placeholder: placeholder, Value: value, Domains: []string{"*.com"}},
	} {
		_, err := New([]Secret{secret})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "secret KEY") {
			t.Errorf("got %v, want %q", err, want)
		}
		wantNoSecret(t, fmt.Sprintf("%v %+v", err, secret))
	}
}
