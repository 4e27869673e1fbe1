package swap

import (
	"bufio"
	"compress/gzip"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/laneward/laneward/internal/netgate/rule"
)

func TestEchoGivesThePlaceholder(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		r := newFixture(t, protocol, func(w http.ResponseWriter, req *http.Request) {
			key := req.Header.Get("X-Key")
			w.Header().Set("X-Echo", key)
			w.WriteHeader(http.StatusEarlyHints)
			w.Header().Set("Trailer", "X-Announced")
			send(w, key+" "+req.Header.Get("Authorization"))
			w.Header().Set("X-Announced", key)
			w.Header().Set(http.TrailerPrefix+"X-Late", key)
		})
		var hint string
		req := r.request(http.MethodGet).WithContext(httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{
			Got1xxResponse: func(_ int, h textproto.MIMEHeader) error { hint = h.Get("X-Echo"); return nil },
		}))
		req.SetBasicAuth("me", placeholder)
		got := r.do(req)
		equal(t, got.text, placeholder+" "+req.Header.Get("Authorization"))
		for _, field := range []string{hint, got.Header.Get("X-Echo"), got.Trailer.Get("X-Announced"), got.Trailer.Get("X-Late")} {
			equal(t, field, placeholder)
		}
		equal(t, r.requests()[0].Header.Get("X-Key"), value)
	})
}

func TestLengthFitsTheScrubbedBody(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		r := newFixture(t, protocol, echo)
		equal(t, r.do(r.request(http.MethodGet)).text, placeholder)
		equal(t, r.do(r.request(http.MethodHead)).ContentLength, int64(len(value)))
	})
}

func TestLoginKeptByTheOrigin(t *testing.T) {
	for _, user := range []string{"a", "ab", "abc"} {
		r := newFixture(t, "http/1.1", func(w http.ResponseWriter, _ *http.Request) {
			send(w, base64.StdEncoding.EncodeToString([]byte(user+":"+value)))
		})
		got := r.do(r.request(http.MethodGet)).text
		login, _ := base64.StdEncoding.DecodeString(got) // its last characters may not fit
		if wantNoSecret(t, string(login)); !strings.Contains(string(login), placeholder[1:30]) {
			t.Errorf("got %q", login)
		}
	}
}

// Each read returns before the origin goes on, so nothing else was held back.
func TestOnlyTheStartOfASecretIsHeldBack(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		for _, encoding := range []string{"identity", "gzip"} {
			events := make(chan string)
			r := newFixture(t, protocol, func(w http.ResponseWriter, req *http.Request) {
				write := func(event string) { send(w, event) }
				if req.Header.Get("Accept-Encoding") == "gzip" {
					w.Header().Set("Content-Encoding", "gzip")
					z := gzip.NewWriter(w)
					defer z.Close()
					write = func(event string) { _, _ = io.WriteString(z, event); _ = z.Flush(); send(w, "") }
				}
				send(w, "")
				for event := range events {
					write(event)
				}
			})
			got := r.open(r.request(http.MethodGet, "Accept-Encoding", "br, zstd, "+encoding))
			equal(t, r.requests()[0].Header.Get("Accept-Encoding"), encoding)
			equal(t, got.Header.Get("Content-Encoding"), "")
			for _, step := range [][2]string{
				{"data: 1\n\n", "data: 1\n\n"},
				{"key " + value[:9], "key "},
				{value[9:] + "\n" + value[:4], placeholder + "\n"},
				{"!\n" + value[:2], value[:4] + "!\n"},
			} {
				events <- step[0]
				expect(t, got.Body, step[1])
			}
			close(events)
			expect(t, got.Body, value[:2])
		}
	})
}

func TestReplyWhileTheRequestGoesOn(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		r := newFixture(t, protocol, func(w http.ResponseWriter, req *http.Request) {
			_ = http.NewResponseController(w).EnableFullDuplex()
			send(w, "")
			for lines := bufio.NewScanner(req.Body); lines.Scan(); {
				send(w, lines.Text()+"\n")
			}
		})
		req := r.request(http.MethodPost)
		var upload *io.PipeWriter
		req.Body, upload = io.Pipe()
		defer upload.Close()
		go fmt.Fprintln(upload, "one")
		body := r.open(req).Body
		expect(t, body, "one\n")
		fmt.Fprintln(upload, "two")
		expect(t, body, "two\n")
	})
}

func TestRangeGetsTheWhole(t *testing.T) {
	r := newFixture(t, "h2", func(w http.ResponseWriter, req *http.Request) {
		http.ServeContent(w, req, "", time.Time{}, strings.NewReader(value))
	})
	got := r.do(r.request(http.MethodGet, "Range", "bytes=1-"))
	equal(t, got.text, placeholder)
	equal(t, got.StatusCode, http.StatusOK)
	equal(t, got.Header.Get("Accept-Ranges"), "")
}

func TestOddReplies(t *testing.T) {
	const ok, switching = "HTTP/1.1 200 OK\r\n", "HTTP/1.1 101 " + value + "\r\nConnection: Upgrade\r\nUpgrade: "
	for name, c := range map[string]struct {
		reply, want string
		reasons     []refusal
	}{
		"brotli":               {ok + "Content-Encoding: br\r\n\r\n" + value, " 502 ", []refusal{errEncoding}},
		"two encodings":        {ok + "Content-Encoding: gzip\r\nContent-Encoding: br\r\n\r\n", " 502 ", []refusal{errEncoding}},
		"partial":              {"HTTP/1.1 206 Partial\r\n\r\n" + value[1:], " 502 ", []refusal{errPartial}},
		"another protocol":     {switching + "h2c\r\n\r\n" + value, " 502 ", []refusal{errUpgrade}},
		"compressed WebSocket": {switching + "websocket\r\nSec-WebSocket-Extensions: permessage-deflate\r\n\r\n", " 502 ", []refusal{errEncoding}},
		"in a 101's status":    {switching + "websocket\r\n\r\n", " 101 ", nil},
		"in the status":        {"HTTP/1.1 401 " + value + "\r\n\r\n", " 401 ", nil},
		"not HTTP":             {value + "\r\n\r\n", "no usable reply from example.com:443", nil},
		"broken off":           {ok + "Content-Length: 99\r\n\r\nbefore " + value[:len(value)-1], "before ", nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t, "http/1.1", hijacked(c.reply))
			got := r.sendRaw("GET / HTTP/1.1\r\nHost: example.com\r\nConnection: upgrade, close\r\nUpgrade: websocket\r\n\r\n")
			if wantNoSecret(t, got); !strings.Contains(got, c.want) {
				t.Errorf("got %q, want %q in it", got, c.want)
			}
			r.wantRefusals(c.reasons...)
		})
	}
}

func TestFieldNamedAfterASecretIsDropped(t *testing.T) {
	h := http.Header{"X-Made-Up-For-Another": {"1"}, "X-Made-Up": {"2"}}
	scrubberFor(elsewhere).scrubHeader(h)
	equal(t, fmt.Sprint(h), "map[X-Made-Up:[2]]")
}

// The clock is synctest's, so the connections are pipes.
func TestSilenceIsNotCut(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		synctest.Test(t, func(t *testing.T) {
			ctx, cancel := context.WithCancel(t.Context())
			var serving sync.WaitGroup
			defer serving.Wait()
			defer cancel()
			s, err := New([]Secret{bound})
			must(t, err)
			s.Roots = x509.NewCertPool()
			s.Roots.AddCert(s.authority.certificate)
			certificate, err := s.authority.issue(host)
			must(t, err)

			origin := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				for _, event := range []string{"thinking\n", "done\n"} {
					time.Sleep(time.Hour)
					send(w, event)
				}
			})}
			to := Origin{Target: rule.Target{Host: host, Port: 443}, Dial: func(context.Context) (net.Conn, error) {
				near, far := net.Pipe()
				conn := tls.Server(far, &tls.Config{Certificates: []tls.Certificate{*certificate}, NextProtos: []string{protocol}})
				serving.Go(func() { _ = origin.Serve(&singleConnListener{conn: conn, done: ctx.Done()}) })
				return near, nil
			}}
			lane, gate := net.Pipe()
			serving.Go(func() { s.Serve(ctx, gate, to) })
			client := http.Client{Transport: &http.Transport{
				DialContext:       func(context.Context, string, string) (net.Conn, error) { return lane, nil },
				TLSClientConfig:   &tls.Config{RootCAs: s.Roots},
				ForceAttemptHTTP2: protocol == "h2",
			}}
			res, err := client.Get("https://" + host)
			must(t, err)
			defer res.Body.Close()
			expect(t, res.Body, "thinking\ndone\n")
		})
	})
}

// BenchmarkEvent times an event from the origin's write to the lane's read.
func BenchmarkEvent(b *testing.B) {
	event := "data: " + strings.Repeat("some words ", 18) + "\n\n"
	for _, protocol := range []string{"http/1.1", "h2"} {
		for _, route := range []string{"direct", "swapped"} {
			b.Run(protocol+"/"+route, func(b *testing.B) {
				next := make(chan struct{})
				defer close(next)
				r := newFixture(b, protocol, func(w http.ResponseWriter, _ *http.Request) {
					send(w, "")
					for range next {
						send(w, event)
					}
				})
				req := r.request(http.MethodGet)
				if route == "direct" {
					r.client, req.URL.Host = r.origin.Client(), r.origin.Listener.Addr().String()
				}
				body := r.open(req).Body
				for b.Loop() {
					next <- struct{}{}
					expect(b, body, event)
				}
			})
		}
	}
}
