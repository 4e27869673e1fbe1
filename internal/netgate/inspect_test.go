package netgate

import (
	"bufio"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/laneward/laneward/internal/netgate/authority"
)

// wantOnlyBlocked closes the Gate, and fails the test unless it refused one thing, for that reason.
func (r *fixture) wantOnlyBlocked(reason, fix string) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); len(r.Blocked()) == 0 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	must(r.t, r.Close())
	if got := r.Blocked(); len(got) != 1 || got[0].Count != 1 || got[0].Reason != reason || !strings.Contains(got[0].Fix, fix) {
		r.t.Errorf("got %+v, want %q with %q", got, reason, fix)
	}
}

func TestAClientThatRejectsTheCertificateIsNamed(t *testing.T) {
	s := newSite(t, "h2", allow(readOrg), echoHostAndURL)
	s.wantPassed(s.request("GET /org/", ""))
	s.connect(siteHost + ":443").Close() // a client that says nothing has rejected nothing
	if tls.Client(s.connect(siteHost+":443"), &tls.Config{ServerName: siteHost, RootCAs: x509.NewCertPool()}).Handshake() == nil {
		t.Fatal("shook hands")
	}
	s.wantOnlyBlocked("the client rejected the gate's certificate", "$SSL_CERT_FILE")
}

func TestAnInspectedHelloMustNameItsHost(t *testing.T) {
	s := newSite(t, "h2", allow(readOrg, "www."+siteHost), echoHostAndURL)
	if tls.Client(s.connect(siteHost+":443"), &tls.Config{ServerName: "www." + siteHost, RootCAs: s.roots}).Handshake() == nil {
		t.Fatal("shook hands as another name")
	}
	s.wantOnlyBlocked("the TLS hello is for www."+siteHost, "hello")
}

func TestAnEntryWithAPathAndAPortCarriesOnlyHTTP(t *testing.T) {
	r := newFixture(t, allow("GET example.test:8080/org/"), serverAt("8080", serveWeb(t, echoHostAndURL)))
	for _, w := range []clientConn{r.connect("example.test:8080"), r.dialDirect("example.test", 8080)} {
		if got := w.send("GET /org/a", "Host: example.test:8080"); got.body != "example.test:8080 /org/a" {
			t.Errorf("got %v", got)
		}
	}
	w := r.connect("example.test:8080")
	fmt.Fprint(w, "SSH-2.0-client\r\n")
	w.wantClosed()
	r.wantOnlyBlocked("the tunnel carries neither HTTP nor TLS", "example.test:8080")
}

func TestTunnelsInsideEachOtherDoNotPileUp(t *testing.T) {
	r := newFixture(t, allow(readOrg), fakeNetwork{})
	w := r.dialProxy()
	const depth = 50
	for range depth {
		w.send("CONNECT " + siteHost + ":443")
	}
	r.Gate.mu.Lock()
	defer r.Gate.mu.Unlock()
	if len(r.flows) > depth/2 {
		t.Errorf("one connection holds %d flows", len(r.flows))
	}
}

func TestAClientThatIgnoresTheProxyIsJudgedToo(t *testing.T) {
	s := newSite(t, "http/1.1", allow(readOrg), echoHostAndURL)
	w := s.dialDirect(siteHost, 443).tls(siteHost, s.roots)
	for line, want := range map[string]int{"GET /org/": http.StatusOK, "PUT /org/": http.StatusForbidden} {
		if got := w.send(line, "Host: "+siteHost); got.code != want {
			t.Errorf("%s: got %v", line, got)
		}
	}
	s.wantActivity([]string{siteHost}, []string{publicIP + ":443"})
}

func TestTheOriginMustProveItsName(t *testing.T) {
	s := newSite(t, "h2", allow("GET other.test"), echoHostAndURL)
	req := s.request("GET /", "")
	req.URL.Host, req.Host = "other.test", "other.test"
	s.wantRefused(req, "could not reach other.test:443: the certificate cannot be verified")
}

func TestAReplyStartsWhileItsRequestGoesOn(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newSite(t, protocol, allow("POST "+siteHost), func(w http.ResponseWriter, r *http.Request) {
			_ = http.NewResponseController(w).EnableFullDuplex()
			flush(w, "")
			for lines := bufio.NewScanner(r.Body); lines.Scan(); {
				flush(w, lines.Text()+"\n")
			}
		})
		req := s.request("POST /", "")
		var upload *io.PipeWriter
		req.Body, upload = io.Pipe()
		defer upload.Close()
		go fmt.Fprintln(upload, "one")
		body := s.open(req).Body
		expect(t, body, "one\n")
		fmt.Fprintln(upload, "two")
		expect(t, body, "two\n")
	})
}

func TestLimitsSpanALanesConnections(t *testing.T) {
	for name, limit := range map[string]func(*Gate){
		"requests": func(g *Gate) { g.tlsRequests = make(quota, 2) },
		"origins":  func(g *Gate) { g.tlsOrigins = make(quota, 2) },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "http/1.1", allow(readOrg), holdOpen)
			limit(s.Gate)
			s.attach()
			first, second := s.open(s.request("GET /org/", "")), s.open(s.request("GET /org/", ""))
			expect(t, first.Body, "open")
			expect(t, second.Body, "open")
			s.takeHeard()
			s.wantRefused(s.request("GET /org/", ""), "already has")

			first.Body.Close()
			// This waits until the first has released its slot.
			for _, q := range []quota{s.tlsRequests, s.tlsOrigins} {
				q <- struct{}{}
				<-q
			}
			expect(t, s.open(s.request("GET /org/", "")).Body, "open")
		})
	}
}

func TestAnIdleOriginMakesRoomForAnother(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newSite(t, protocol, allow("GET *."+siteHost), echoHostAndURL)
		s.tlsOrigins = make(quota, 2)
		s.attach()
		for _, name := range []string{"a", "b", "c", "d"} {
			req := s.request("GET /", "")
			req.URL.Host, req.Host = name+"."+siteHost, ""
			s.wantPassed(req)
		}
	})
}

// The clock is synctest's, so the connections are pipes.
func TestSilenceIsNotCut(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		synctest.Test(t, func(t *testing.T) {
			signer, err := authority.New()
			must(t, err)
			certificate, err := signer.Issue(siteHost)
			must(t, err)
			roots := x509.NewCertPool()
			roots.AppendCertsFromPEM(signer.PEM())
			origin, toOrigin := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				for _, event := range []string{"thinking\n", "done\n"} {
					time.Sleep(time.Hour)
					flush(w, event)
				}
			})}, newPipeListener()
			defer origin.Close()
			go func() {
				_ = origin.Serve(tls.NewListener(toOrigin, &tls.Config{Certificates: []tls.Certificate{*certificate}, NextProtos: []string{protocol}}))
			}()

			policy := Policy{Allowed: []string{readOrg}, MapHosts: []string{siteHost + ":443=192.0.2.1:443"}}
			g, err := New(Options{Policy: policy, Roots: roots.Clone(), Dial: toOrigin.dial, Getenv: func(string) string { return "" }})
			must(t, err)
			defer g.Close()
			toGate := newPipeListener()
			(&attachment{Gate: g, ctx: g.ctx}).serveProxy(toGate)
			roots.AppendCertsFromPEM(g.CA())
			client := http.Client{Transport: &http.Transport{
				Proxy: http.ProxyURL(&url.URL{Host: net.JoinHostPort("gate.test", "3128")}), DialContext: toGate.dial,
				TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: protocol == "h2",
			}}
			resp, err := client.Get("https://" + siteHost + "/org/")
			must(t, err)
			defer resp.Body.Close()
			expect(t, resp.Body, "thinking\ndone\n")
		})
	})
}
