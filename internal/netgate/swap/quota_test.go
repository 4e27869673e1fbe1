package swap

import (
	"net/http"
	"testing"
)

func TestLimitsSpanALanesConnections(t *testing.T) {
	for name, limit := range map[string]func(*Swapper){
		"requests": func(s *Swapper) { s.requests = make(quota, 2) },
		"origins":  func(s *Swapper) { s.originConns = make(quota, 2) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, "http/1.1", func(w http.ResponseWriter, req *http.Request) {
				send(w, "open")
				<-req.Context().Done()
			})
			limit(r.swapper)
			first, second := r.open(r.request("GET")), r.open(r.request("GET"))
			expect(t, first.Body, "open")
			expect(t, second.Body, "open")
			equal(t, r.open(r.request("GET")).StatusCode, http.StatusServiceUnavailable)
			r.wantRefusals(errBusy)
			equal(t, len(r.requests()), 2)

			first.Body.Close()
			// This waits until the first has released its slot.
			for _, q := range []quota{r.swapper.requests, r.swapper.originConns} {
				q <- struct{}{}
				<-q
			}
			expect(t, r.open(r.request("GET")).Body, "open")
		})
	}
}
