package netgate

import (
	"crypto/tls"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate/model"
	"github.com/laneward/laneward/internal/netgate/swap"
)

const vendorHost = "vendor.example.com"

// turnTo is a turn with the lane's key for any URL.
func (s *site) turnTo(url, body string) *http.Request {
	req := s.turn(body)
	parsed, err := req.URL.Parse(url)
	must(s.t, err)
	req.URL, req.Host = parsed, parsed.Host
	return req
}

// wantNoTunnel fails the test unless the gate refuses to connect req, and logs that reason.
func (s *site) wantNoTunnel(req *http.Request, reason string) {
	s.t.Helper()
	if resp, err := s.client.Do(req); err == nil {
		resp.Body.Close()
		s.t.Fatalf("%s: got %s", req.URL, resp.Status)
	}
	blocked := s.Blocked()
	if len(blocked) == 0 || !strings.Contains(blocked[len(blocked)-1].Reason, reason) {
		s.t.Errorf("%s: the gate has blocked %+v", req.URL, blocked)
	}
}

// becomeAnotherContainer makes the client one that is not the agent, and has none of the agent's connections.
func (s *site) becomeAnotherContainer() {
	s.become(false)
	old := s.client.Transport.(*http.Transport)
	s.client = &http.Client{Transport: &http.Transport{Proxy: old.Proxy, TLSClientConfig: &tls.Config{RootCAs: s.roots}}}
}

func TestAGatewayTakesTurnsBeneathItsPathAndItsVendorNothing(t *testing.T) {
	p := withAPI("anthropic")
	p.Allowed = []string{vendorHost}
	p.API.Base, p.API.Bypassed = "/llm", []string{vendorHost}
	s := newAPI(t, "h2", p, echoBody)

	s.wantPassed(s.turnTo("/llm/v1/messages", plainTurn))
	s.wantRefused(s.turnTo("/llm/v1/messages", fetchTurn), "web_fetch")
	s.wantRefused(s.turnTo("/llm/v1/messages", `{"api_base": "far.example.test"}`), "api_base")
	s.wantRefused(s.turnTo("/v1/messages", plainTurn), "only model turns")
	s.wantNoTunnel(s.turnTo("https://"+vendorHost+"/v1/messages", plainTurn), "in this vendor's place")

	s.becomeAnotherContainer() // the checks may reach what the allowlist has
	s.wantPassed(s.turnTo("https://"+vendorHost+"/v1/messages", plainTurn))
}

func TestOnlyAGatewaysOwnPortMayBePrivate(t *testing.T) {
	for _, c := range []struct {
		private bool
		url     string
		want    bool
	}{
		{true, "https://10.1.2.3:8443/v1/messages", true},
		{false, "https://10.1.2.3:8443/v1/messages", false},
		{true, "https://10.1.2.3/v1/messages", false},
	} {
		api := API{Kind: "anthropic", Host: "10.1.2.3", Port: 8443, Private: c.private, Widened: []string{"10.1.2.3"}}
		got, err := Check(t.Context(), Options{Policy: Policy{API: api}}, "POST", c.url)
		if err != nil || got.Allowed != c.want || !c.want && !strings.Contains(got.Fix, "private_domains") {
			t.Errorf("%+v: got %+v, %v", c, got, err)
		}
	}
}

func TestAGatewayOnThisMachineGetsTheKeyWithoutTLS(t *testing.T) {
	heard := make(chan string, 2)
	addr := serveWeb(t, func(w http.ResponseWriter, r *http.Request) {
		heard <- r.Host + " " + r.Header.Get("X-Api-Key")
		_, _ = io.WriteString(w, r.Header.Get("X-Api-Key"))
	})
	key := boundKey
	key.Domains, key.AgentOnly = []string{model.LocalName}, true
	const local = "127.0.0.1:4000"
	swapper, err := swap.New([]swap.Secret{key})
	must(t, err)
	s := newSite(t, "h2", Policy{}, echoBody)
	api := API{Kind: "anthropic", Host: model.LocalName, Local: "http://" + local}
	s.fixture = newFixture(t, Policy{API: api, Allowed: []string{model.LocalName + ":80"}}, fakeNetwork{servers: map[string]string{local: addr}, swap: swapper})
	s.roots.AppendCertsFromPEM(s.CA())
	s.become(true)

	const url = "https://" + model.LocalName + "/v1/messages"
	if got := s.do(s.turnTo(url, plainTurn)); got.text != placeholder {
		t.Fatalf("the lane got %q", got.text)
	}
	if got := <-heard; got != local+" "+secret {
		t.Errorf("the gateway heard %q", got)
	}
	if got := s.do(s.turnTo(url, fetchTurn)); got.StatusCode != http.StatusForbidden || len(heard) > 0 {
		t.Errorf("a way out got %s", got.Status)
	}
	s.becomeAnotherContainer()
	s.wantNoTunnel(s.turnTo(url, plainTurn), "only the agent's own turns")
	// That name resolves here, so the checks may try its port 80. The agent's idle connection is not theirs.
	if got := s.do(s.turnTo("http://"+model.LocalName+"/key/generate", plainTurn)); got.StatusCode != http.StatusBadGateway || len(heard) > 0 {
		t.Errorf("another container got %s", got.Status)
	}

	if err := s.Update(Policy{API: API{Kind: "anthropic", Host: model.LocalName, Local: "http://far.example.test"}}); err == nil {
		t.Error("a key may travel in the clear")
	}
}

func TestTheEntryThatRestoresTurnsIsARead(t *testing.T) {
	for want, api := range map[string]API{
		"GET a.test/v1/models":              {Kind: "openai"},
		"GET a.test:8443/llm/v1beta/models": {Kind: "gemini", Port: 8443, Base: "/llm"},
		"GET a.test/models":                 {Kind: "openai-chat", Base: "/"},
		"GET a.test/inference-profiles":     {Kind: "bedrock"},
	} {
		api.Host = "a.test"
		if got := api.EntryThatRestoresTurns(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
