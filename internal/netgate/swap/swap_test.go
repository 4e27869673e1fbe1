package swap

import (
	"crypto/x509"
	"fmt"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate/rule"
)

func TestCovers(t *testing.T) {
	s, err := New([]Secret{bound})
	must(t, err)
	for hostport, want := range map[string]bool{
		"example.com:443": true, "example.com:8443": false, "a.example.com:443": false,
		"a.b.wild.test:443": true, "wild.test:443": false,
		"[2001:db8::1]:8443": true, "[2001:db8::1]:443": false,
	} {
		target, err := rule.ParseTarget(hostport)
		must(t, err)
		if s.Covers(target) != want || (*Swapper)(nil).Covers(target) {
			t.Errorf("%s: want %v, and false for nil", target, want)
		}
	}
}

func TestNoSecretsNoAuthority(t *testing.T) {
	s, err := New(nil)
	must(t, err)
	equal(t, len(s.CA()), 0)
	equal(t, len((*Swapper)(nil).CA()), 0)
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

func TestAuthorityIsConstrained(t *testing.T) {
	s, err := New([]Secret{bound, {Name: "ODD", Placeholder: "placeholder", Value: "value", Domains: []string{"_odd--name.test:8443"}}})
	must(t, err)
	if strings.Contains(string(s.CA()), "KEY-----") {
		t.Error("CA returns a key")
	}
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(s.CA())
	for name, want := range map[string]bool{
		host: true, "a.wild.test": true, "_odd--name.test": true, "192.0.2.1": true, "2001:db8::1": true,
		"other.test": false, "192.0.2.2": false,
	} {
		issued, err := s.authority.issue(name)
		must(t, err)
		leaf, err := x509.ParseCertificate(issued.Certificate[0])
		must(t, err)
		if _, err := leaf.Verify(x509.VerifyOptions{DNSName: name, Roots: roots}); (err == nil) != want {
			t.Errorf("%s: %v", name, err)
		}
	}
}
