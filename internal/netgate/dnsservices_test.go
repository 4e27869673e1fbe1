package netgate

import (
	"fmt"
	"testing"
)

func TestDNSKnowsTheLanesServices(t *testing.T) {
	r := newFixture(t, allow(), fakeNetwork{})
	r.detach()
	r.opts.Services = []string{"db", "my_cache"}
	r.attach()
	for _, name := range []string{"db.", "My_Cache."} {
		addrs, err := r.resolver("udp").LookupHost(t.Context(), name)
		if fmt.Sprint(addrs) != "[127.0.0.1]" || len(r.Blocked()) > 0 {
			t.Errorf("%s: %v, %v; blocked %v", name, addrs, err, r.Blocked())
		}
	}
	if addrs, err := r.resolver("udp").LookupHost(t.Context(), "queue."); err == nil {
		t.Errorf("a name of no service has %v", addrs)
	}
}
