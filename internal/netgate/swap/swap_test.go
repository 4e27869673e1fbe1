package swap

import (
	"fmt"
	"net/http"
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

func TestAWithheldSecretIsNotSentButStillScrubbed(t *testing.T) {
	key := bound
	key.AgentOnly = true
	s, err := New([]Secret{key})
	must(t, err)
	r := newFixture(t, "h2", func(w http.ResponseWriter, _ *http.Request) { send(w, value) })
	target := rule.Target{Host: host, Port: 443}
	for i, c := range []struct {
		bound Bound
		want  string
	}{{s.At(target, true), value}, {s.At(target, false), placeholder}, {s.Withholding().At(target, true), placeholder}} {
		r.swapped = c.bound.Transport(r.direct)
		equal(t, r.do(r.request(http.MethodGet)).text, placeholder)
		equal(t, r.requests()[i].Header.Get("X-Key"), c.want)
	}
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
