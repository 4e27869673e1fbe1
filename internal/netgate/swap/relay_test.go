package swap

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate/rule"
)

func TestOnlyHeadersGetOnlyTheBoundSecret(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		bodies := make(chan string, 1)
		r := newFixture(t, protocol, func(_ http.ResponseWriter, req *http.Request) {
			body, _ := io.ReadAll(req.Body)
			bodies <- string(body)
		})
		req := r.request(http.MethodPost, "Cookie", "a="+placeholder+"; b="+placeholder, "X-Other", elsewhere.Placeholder)
		req.SetBasicAuth("me", placeholder)
		req.URL.RawQuery, req.Body = "a;key="+placeholder, io.NopCloser(strings.NewReader(placeholder))
		equal(t, r.do(req).ProtoMajor == 2, protocol == "h2")

		got := r.requests()[0]
		_, password, _ := got.BasicAuth()
		equal(t, password, value)
		equal(t, got.Header.Get("X-Key"), value)
		equal(t, got.Header.Get("Cookie"), "a="+value+"; b="+value)
		equal(t, got.Header.Get("X-Other"), elsewhere.Placeholder)
		equal(t, got.Host+got.RequestURI, host+"/?a;key="+placeholder)
		equal(t, got.ProtoMajor == 2, protocol == "h2")
		equal(t, <-bodies, placeholder)
	})
}

func TestEveryRequestMustNameTheOrigin(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		r := newFixture(t, protocol, echo)
		for _, name := range []string{"EXAMPLE.com.:443", "other.test", "a.wild.test", host + ":8443", host} {
			req := r.request(http.MethodGet)
			req.Host = name
			if got := r.do(req).StatusCode; name == host || strings.HasPrefix(name, "EXAMPLE") {
				equal(t, got, http.StatusOK)
				r.wantRefusals()
			} else {
				equal(t, got, http.StatusForbidden)
				r.wantRefusals(errWrongHost)
			}
		}
		equal(t, len(r.requests()), 2)
	})
}

func TestRequestsThatAreNotSent(t *testing.T) {
	r := newFixture(t, "http/1.1", echo)
	const rest = "\r\nHost: " + host + "\r\nX-Key: " + placeholder + "\r\nConnection: close\r\n\r\n"
	for start, reason := range map[string]refusal{
		"GET https://other.test/ HTTP/1.1":                      errWrongHost,
		"GET https:https://other.test/ HTTP/1.1":                errWrongHost,
		"TRACE / HTTP/1.1":                                      errMethod,
		"CONNECT example.com:443 HTTP/1.1":                      errMethod,
		"GET / HTTP/1.1\r\nConnection: upgrade\r\nUpgrade: h2c": errUpgrade,
	} {
		if got := r.sendRaw(start + rest); !strings.Contains(got, string(reason)) {
			t.Errorf("%q got %q", start, got)
		}
		r.wantRefusals(reason)
	}
	equal(t, len(r.requests()), 0)
	if got := r.sendRaw("GET https://example.com/ HTTP/1.1" + rest); !strings.Contains(got, placeholder) {
		t.Errorf("got %q", got)
	}
}

func TestTLSNameMustBeTheOrigins(t *testing.T) {
	r := newFixture(t, "http/1.1", echo)
	must(t, tls.Client(r.connect(), r.tls).Handshake())
	r.wantRefusals()
	r.tls.ServerName = "other.test"
	if tls.Client(r.connect(), r.tls).Handshake() == nil {
		t.Error("shook hands as another name")
	}
	r.wantRefusals(errWrongTLSName)
}

func TestUnboundTargetIsNotServed(t *testing.T) {
	r := newFixture(t, "http/1.1", echo)
	r.target.Port = 8443
	if tls.Client(r.connect(), r.tls).Handshake() == nil {
		t.Error("shook hands")
	}
	r.wantRefusals(errUnbound)
}

func TestOriginMustProveItsName(t *testing.T) {
	for name, spoil := range map[string]func(*fixture){
		"unknown authority": func(r *fixture) { r.swapper.Roots = x509.NewCertPool() },
		"another name":      func(r *fixture) { r.target = rule.Target{Host: "a.wild.test", Port: 443} },
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, "h2", echo)
			spoil(r)
			req := r.request(http.MethodGet)
			req.Host, r.tls.ServerName = r.target.Host, r.target.Host
			equal(t, r.do(req).StatusCode, http.StatusBadGateway)
			r.wantRefusals(errCertificate)
			equal(t, len(r.requests()), 0)
		})
	}
}

func TestServeEnds(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		t.Run("with its connection", func(t *testing.T) {
			r := newFixture(t, protocol, echo)
			req := r.request(http.MethodGet)
			req.Close = true
			equal(t, r.do(req).text, placeholder)
			r.serving.Wait()
		})
		t.Run("with its context", func(t *testing.T) {
			gone := make(chan struct{})
			r := newFixture(t, protocol, func(w http.ResponseWriter, req *http.Request) {
				send(w, "open")
				<-req.Context().Done()
				close(gone)
			})
			body := r.open(r.request(http.MethodGet)).Body
			expect(t, body, "open")
			r.cancel()
			if _, err := io.ReadAll(body); err == nil {
				t.Error("a cut reply looks whole")
			}
			r.serving.Wait()
			<-gone
		})
	})
}
