package swap

import (
	"compress/gzip"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/textproto"
	"strings"
	"testing"
	"time"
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

func TestRangeGetsTheWhole(t *testing.T) {
	r := newFixture(t, "h2", func(w http.ResponseWriter, req *http.Request) {
		http.ServeContent(w, req, "", time.Time{}, strings.NewReader(value))
	})
	got := r.do(r.request(http.MethodGet, "Range", "bytes=1-"))
	equal(t, got.text, placeholder)
	equal(t, got.StatusCode, http.StatusOK)
	equal(t, got.Header.Get("Accept-Ranges"), "")
}

func TestRepliesThatCannotBeChecked(t *testing.T) {
	const ok, switching = "HTTP/1.1 200 OK\r\n", "HTTP/1.1 101 OK\r\nConnection: Upgrade\r\nUpgrade: "
	for reply, want := range map[string]Uncheckable{
		ok + "Content-Encoding: br\r\n\r\n" + value:                                     errEncoding,
		ok + "Content-Encoding: gzip\r\nContent-Encoding: br\r\n\r\n":                   errEncoding,
		"HTTP/1.1 206 Partial\r\n\r\n" + value[1:]:                                      errPartial,
		switching + "h2c\r\n\r\n" + value:                                               errUpgrade,
		switching + "websocket\r\nSec-WebSocket-Extensions: permessage-deflate\r\n\r\n": errEncoding,
	} {
		r := newFixture(t, "http/1.1", hijacked(reply))
		_, err := r.swapped.RoundTrip(r.request(http.MethodGet)) //nolint:bodyclose // there is no reply
		if !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", reply, err, want)
		}
	}
}

func TestFieldNamedAfterASecretIsDropped(t *testing.T) {
	h := http.Header{"X-Made-Up-For-Another": {"1"}, "X-Made-Up": {"2"}}
	scrubberFor(elsewhere).scrubHeader(h)
	equal(t, fmt.Sprint(h), "map[X-Made-Up:[2]]")
}
