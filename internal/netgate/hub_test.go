package netgate

import (
	"net/http"
	"strings"
	"testing"
)

func TestNoPolicyReachesTheHub(t *testing.T) {
	for _, address := range []string{"127.0.0.1", "0.0.0.0", "::ffff:127.0.0.1", "::"} {
		entries := []string{"private.test:8787", "private.test:8788", "mapped.test", "named.test", "far.test:8787"}
		r := newFixture(t, Policy{Allowed: entries, Private: entries, MapHosts: []string{
			"mapped.test:80=127.0.0.1:8787", "mapped.test:443=127.0.0.1:8788", "named.test:80=private.test:8787",
		}}, fakeNetwork{
			dns:     map[string][]string{"private.test": {address, publicIP}},
			servers: map[string]string{"127.0.0.1:8788": serveTCP(t, echo), publicIP + ":8788": serveTCP(t, echo), publicIP + ":8787": serveTCP(t, echo)},
			hub:     8787,
		})
		for _, line := range []string{"CONNECT private.test:8787", "GET http://private.test:8787/", "GET http://mapped.test/", "GET http://named.test/"} {
			if got := r.dialProxy().send(line); got.code != http.StatusForbidden || !strings.Contains(got.body, "the hub's") {
				t.Errorf("%s, at %s: %v", line, address, got)
			}
		}
		for _, other := range []string{"private.test:8788", "mapped.test:443", "far.test:8787"} {
			r.connect(other)
		}
	}
}
