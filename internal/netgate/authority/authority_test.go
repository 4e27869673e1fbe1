package authority

import (
	"crypto/x509"
	"strings"
	"testing"
)

func TestCertificatesAreTrustedOnlyUnderTheirOwnAuthority(t *testing.T) {
	own, other := mustBeNew(t), mustBeNew(t)
	if strings.Contains(string(own.PEM()), "KEY-----") {
		t.Error("PEM returns a key")
	}
	for _, name := range []string{"a.test", "_odd--name.test", "192.0.2.1", "2001:db8::1"} {
		issued, err := own.Issue(name)
		if err != nil {
			t.Fatal(err)
		}
		leaf, err := x509.ParseCertificate(issued.Certificate[0])
		if err != nil {
			t.Fatal(err)
		}
		trusted := func(a *Authority, name string) bool {
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(a.PEM())
			_, err := leaf.Verify(x509.VerifyOptions{DNSName: name, Roots: roots})
			return err == nil
		}
		if !trusted(own, name) || trusted(other, name) || trusted(own, "other.test") {
			t.Errorf("%s is trusted in the wrong places", name)
		}
	}
}

func mustBeNew(t *testing.T) *Authority {
	a, err := New()
	if err != nil {
		t.Fatal(err)
	}
	return a
}
