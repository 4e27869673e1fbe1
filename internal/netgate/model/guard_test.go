package model

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"testing/synctest"

	"github.com/klauspost/compress/zstd"

	"github.com/laneward/laneward/test/prereq"
)

const (
	turn     = "POST /v1/messages?beta=true"
	harmless = `{"model": "m", "messages": []}`
	harmful  = `{"tools":[{"type":"web_fetch_20250910"}]}`
)

var encodings = []string{"identity", "gzip", "deflate", "zstd"}

func encode(encoding, text string) string {
	var out bytes.Buffer
	var w io.WriteCloser
	switch encoding {
	case "gzip":
		w, _ = gzip.NewWriterLevel(&out, gzip.BestSpeed)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	default:
		return text
	}
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.String()
}

// allReturned fails the test unless the whole of g's memory is free.
func allReturned(t *testing.T, g *Guard) {
	t.Helper()
	if !g.memory.TryAcquire(maxHeld) {
		t.Fatal("some memory is still held")
	}
	g.memory.Release(maxHeld)
}

func TestReadForwardsTheOriginalBytes(t *testing.T) {
	g := NewGuard()
	for _, encoding := range encodings {
		for _, chunked := range []bool{false, true} {
			sent := encode(encoding, harmless)
			r := request(turn, sent, "Content-Encoding", encoding, "Content-Type", "application/json; charset=UTF-8")
			bad := request(turn, encode(encoding, harmful), "Content-Encoding", encoding)
			if chunked {
				r.ContentLength = -1
				r.Trailer = http.Header{"Content-Encoding": {"br"}}
				bad.ContentLength = -1
			}
			release, err := g.Read(Terms{API: anthropic}, r)
			if err != nil {
				t.Fatalf("%s: %v", encoding, err)
			}
			if err := iotest.TestReader(r.Body, []byte(sent)); err != nil || r.ContentLength != int64(len(sent)) || r.Trailer != nil {
				t.Errorf("%s: %v, with the length %d and the trailer %v", encoding, err, r.ContentLength, r.Trailer)
			}
			allReturned(t, g)
			release()

			_, err = g.Read(Terms{API: anthropic}, bad)
			refusalOf(t, err, "web_fetch")
			allReturned(t, g)
		}
	}
}

func TestReadRefusesWhatItCannotRead(t *testing.T) {
	withLength := func(r *http.Request, length int64) *http.Request {
		r.ContentLength = length
		return r
	}
	encoded := func(encoding, body string) *http.Request { return request(turn, body, "Content-Encoding", encoding) }
	typed := func(contentType string) *http.Request { return request(turn, harmless, "Content-Type", contentType) }
	zipped := encode("gzip", harmless)
	wideWindow := "\x28\xb5\x2f\xfd\x00\x70\x11\x00\x00{}" // a zstd frame that asks for 16 MiB
	for name, c := range map[string]struct {
		r      *http.Request
		status int
	}{
		"another path":   {request("POST /v1/files", harmless), 403},
		"a query":        {request(turn+"&tools=x", harmless), 403},
		"a broken query": {request(turn+";tools=x", harmless), 400},

		"a dropped header": {request(turn, harmless, "Connection", "close\nContent-Type"), 403},
		"a GET's body":     {request("GET /v1/models", "x"), 400},
		"a GET's chunks":   {withLength(request("GET /v1/models", "x"), -1), 400},
		"too long":         {withLength(request(turn, ""), maxBody+1), 413},
		"no type":          {typed(""), 415},
		"a form":           {typed("multipart/form-data; boundary=x"), 415},
		"two types":        {typed("application/json\ntext/plain"), 415},
		"another charset":  {typed("application/json; charset=utf-7"), 415},
		"two charsets":     {typed("application/json; charset=utf-7; charset*=utf-8''utf-8"), 415},
		"brotli":           {encoded("br", harmless), 415},
		"stacked":          {encoded("gzip, gzip", encode("gzip", zipped)), 415},
		"stacked in lines": {encoded("gzip\ngzip", encode("gzip", zipped)), 415},
		"undeclared":       {request(turn, zipped), 400},
		"not gzip":         {encoded("gzip", harmless), 400},
		"cut short":        {encoded("gzip", zipped[:len(zipped)-1]), 400},
		"a second member":  {encoded("gzip", zipped+encode("gzip", harmful)), 400},
		"after deflate":    {encoded("deflate", encode("deflate", harmless)+harmful), 400},
		"after zstd":       {encoded("zstd", encode("zstd", harmless)+harmful), 400},
		"a wide window":    {encoded("zstd", wideWindow), 400},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewGuard()
			_, err := g.Read(Terms{API: anthropic}, c.r)
			if got := refusalOf(t, err, ""); got.Status != c.status {
				t.Errorf("got %d: %v", got.Status, got.Reason)
			}
			allReturned(t, g)
		})
	}
	for _, r := range []*http.Request{
		request("GET /v1/models?limit=5", ""), withLength(request("GET /v1/models", ""), -1),
		encoded("zstd", strings.Replace(wideWindow, "\x70", "\x68", 1)), // 8 MiB
	} {
		if _, err := NewGuard().Read(Terms{API: anthropic}, r); err != nil {
			t.Errorf("%s: %v", r.URL, err)
		}
	}
}

func TestTheLimit(t *testing.T) {
	prereq.Slow(t)
	g := NewGuard()
	largest := `{"system":"` + strings.Repeat("x", maxBody-len(`{"system":""}`)) + `"}`
	release, err := g.Read(Terms{API: anthropic}, request(turn, largest))
	if err != nil {
		t.Fatal(err)
	}
	release()
	chunked := request(turn, largest+" ")
	chunked.ContentLength = -1
	for _, r := range []*http.Request{chunked, request(turn, encode("zstd", largest+" "), "Content-Encoding", "zstd")} {
		_, err := g.Read(Terms{API: anthropic}, r)
		refusalOf(t, err, "128 MiB")
	}
	allReturned(t, g)
}

func TestReadWaitsForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGuard()
		first, err := g.Read(Terms{API: anthropic}, request(turn, harmless))
		if err != nil {
			t.Fatal(err)
		}
		// Each of these needs all the memory.
		ctx, cancel := context.WithCancel(t.Context())
		results := make(chan error, 5)
		var readers sync.WaitGroup
		for _, ctx := range []context.Context{t.Context(), t.Context(), ctx, t.Context()} {
			readers.Go(func() {
				r := request(turn, encode("gzip", harmless), "Content-Encoding", "gzip").WithContext(ctx)
				r.ContentLength = -1
				release, err := g.Read(Terms{API: anthropic}, r)
				release()
				results <- err
			})
		}
		synctest.Wait()
		cancel()
		if err := <-results; !errors.Is(err, context.Canceled) {
			t.Errorf("with no memory free: %v", err)
		}
		first()
		readers.Wait()
		for range 3 {
			if err := <-results; err != nil {
				t.Error(err)
			}
		}
		allReturned(t, g)
	})
}

func FuzzRead(f *testing.F) {
	for i, encoding := range encodings {
		f.Add(uint8(i), encode(encoding, harmless))
		f.Add(uint8(i), encode(encoding, harmful))
	}
	f.Fuzz(func(t *testing.T, i uint8, sent string) {
		g := NewGuard()
		r := request(turn, sent, "Content-Encoding", encodings[int(i)%len(encodings)])
		if _, err := g.Read(Terms{API: anthropic}, r); err != nil {
			refusalOf(t, err, "")
		} else if got, _ := io.ReadAll(r.Body); string(got) != sent {
			t.Errorf("forwarded %q", got)
		}
		allReturned(t, g)
	})
}

// megabyte returns a request of about 1 MB that is made of short turns, which is the slowest kind to read.
func megabyte() string {
	code := strings.Repeat(`\tif err != nil {\n\t\treturn fmt.Errorf(\"open %s: %w\", name, err)\n\t}\n`, 10)
	exchange := `{"role":"assistant","content":[{"type":"tool_use","id":"toolu_1","name":"Read","input":{"file_path":"/workspace/a.go"}}]},` +
		`{"role":"user","content":[{"type":"tool_result","tool_use_id":"toolu_1","content":"` + code + `"}]},`
	return `{"type":"response.create","messages":[` + strings.Repeat(exchange, 1e6/len(exchange)) + `{}]}`
}

func BenchmarkReadAMegabyte(b *testing.B) {
	for _, encoding := range encodings {
		b.Run(encoding, func(b *testing.B) {
			g, sent := NewGuard(), encode(encoding, megabyte())
			for b.Loop() {
				release, err := g.Read(Terms{API: anthropic}, request(turn, sent, "Content-Encoding", encoding))
				if err != nil {
					b.Fatal(err)
				}
				release()
			}
		})
	}
}
