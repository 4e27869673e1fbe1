package model

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"golang.org/x/net/websocket"

	"github.com/laneward/laneward/internal/netgate/frame"
)

const (
	create  = `{"type":"response.create","input":"hi"}`
	withMCP = `{"type":"response.create","tools":[{"type":"mcp"}]}`
)

// masked returns a frame as the lane sends it.
func masked(opcode frame.Opcode, final bool, payload string) string {
	var out strings.Builder
	_ = frame.WriteMasked(&out, frame.Frame{Opcode: opcode, Final: final, Payload: []byte(payload)})
	return out.String()
}

// A fakeOrigin says what it was given to say, and keeps what it hears.
type fakeOrigin struct {
	io.Reader
	heard bytes.Buffer
}

func (o *fakeOrigin) Write(p []byte) (int, error) { return o.heard.Write(p) }
func (o *fakeOrigin) Close() error                { return nil }

// unmask returns the frames in what an origin has heard, each of which must be whole and final.
func unmask(t *testing.T, heard []byte) (frames []frame.Frame) {
	t.Helper()
	for len(heard) > 0 {
		size := frame.HeaderSize(heard)
		h, err := frame.ParseHeader(heard[:size])
		if err != nil || !h.Masked || !h.Final {
			t.Fatalf("the origin got %+v, %v", h, err)
		}
		payload := heard[size:][:h.Length]
		frame.Mask(payload, h.Key)
		frames = append(frames, frame.Frame{Opcode: h.Opcode, Payload: payload})
		heard = heard[size+len(payload):]
	}
	return frames
}

// send writes the lane's frames to a socket in pieces. It returns what the origin got, and the refusal if there was one.
func send(t *testing.T, sent string, piece int) (frames []frame.Frame, refusal error) {
	t.Helper()
	g, origin := NewGuard(), &fakeOrigin{}
	s := g.WebSocket(t.Context(), origin, judged(func(r *Refusal) {
		if refusal != nil {
			t.Error("a second refusal")
		}
		refusal = r
	}))
	for part := range slices.Chunk([]byte(sent), piece) {
		if n, err := s.Write(part); n != len(part) || err != nil {
			t.Fatalf("wrote %d: %v", n, err)
		}
	}
	s.Close()
	allReturned(t, g)
	return unmask(t, origin.heard.Bytes()), refusal
}

func payloads(frames []frame.Frame) (all []string) {
	for _, f := range frames {
		all = append(all, string(f.Payload))
	}
	return all
}

func fragmented(message string) string {
	return masked(frame.Text, false, message[:7]) + masked(frame.Ping, true, "ping") +
		masked(frame.Continuation, false, "") + masked(frame.Continuation, true, message[7:])
}

var long = create + strings.Repeat(" ", 70_000)

var laneFrames = map[string]struct {
	sent    string
	want    []string
	because string
}{
	"two messages":     {masked(frame.Text, true, create) + masked(frame.Text, true, long), []string{create, long}, ""},
	"fragments":        {fragmented(create) + masked(frame.Close, true, ""), []string{"ping", create, ""}, ""},
	"an interruption":  {masked(frame.Text, true, `{"type":"response.interrupt"}`), []string{`{"type":"response.interrupt"}`}, ""},
	"unfinished":       {masked(frame.Text, false, create), nil, ""},
	"a way out":        {masked(frame.Text, true, create) + masked(frame.Text, true, withMCP) + masked(frame.Text, true, create), []string{create}, "tool mcp"},
	"one in fragments": {fragmented(withMCP), []string{"ping"}, "tool mcp"},
	"a search":         {masked(frame.Text, true, `{"type":"response.create","tools":[{"type":"web_search","external_web_access":false}]}`), nil, "turned off"},
	"an unknown type":  {masked(frame.Text, true, `{"type":"session.update"}`), nil, "session.update"},
	"no type":          {masked(frame.Text, true, `{}`), nil, "without a type"},
	"empty":            {masked(frame.Text, true, ""), nil, "JSON"},
	"binary":           {masked(frame.Binary, true, create), nil, "binary"},
	"compressed":       {"\xc1" + masked(frame.Text, true, create)[1:], nil, "extension"},
	"another opcode":   {masked(0x3, true, create), nil, "malformed"},
	"unmasked":         {"\x81\x02{}", nil, "malformed"},
	"a long ping":      {masked(frame.Ping, true, long), nil, "malformed"},
	"a split ping":     {masked(frame.Ping, false, ""), nil, "malformed"},
	"no beginning":     {masked(frame.Continuation, true, create), nil, "order"},
	"two beginnings":   {masked(frame.Text, false, "{") + masked(frame.Text, true, create), nil, "order"},
	"too long":         {"\x81\xff\xff\xff\xff\xff\xff\xff\xff\xffkey!", nil, "128 MiB"},
	"too long in all":  {masked(frame.Text, false, "{") + "\x80\xff\x00\x00\x00\x00\x08\x00\x00\x00key!", nil, "128 MiB"},
}

func TestFramesFromTheLane(t *testing.T) {
	for name, c := range laneFrames {
		t.Run(name, func(t *testing.T) {
			for _, piece := range []int{1, 7, 1 << 20} {
				got, err := send(t, c.sent, piece)
				if !slices.Equal(payloads(got), c.want) {
					t.Errorf("the origin got %.80q", payloads(got))
				}
				if c.because != "" {
					refusalOf(t, err, c.because)
				} else if err != nil {
					t.Error(err)
				}
			}
		})
	}
}

func FuzzFramesFromTheLane(f *testing.F) {
	for _, c := range laneFrames {
		f.Add(c.sent[:min(len(c.sent), 500)], uint8(3))
	}
	f.Fuzz(func(t *testing.T, sent string, piece uint8) {
		whole, wholeErr := send(t, sent, len(sent)+1)
		got, err := send(t, sent, int(piece)+1)
		if !slices.Equal(payloads(got), payloads(whole)) || (err == nil) != (wholeErr == nil) {
			t.Fatalf("in pieces %q, %v; whole %q, %v", payloads(got), err, payloads(whole), wholeErr)
		}
		for _, f := range got {
			if !f.Opcode.IsControl() && (f.Opcode != frame.Text || Terms{API: openAI}.judgeMessage(f.Payload) != nil) {
				t.Fatalf("the origin got %+v", f)
			}
		}
	})
}

func TestARefusalFollowsAWholeFrame(t *testing.T) {
	for final, want := range map[bool][]frame.Opcode{
		true:  {frame.Text, frame.Text, frame.Close},
		false: {frame.Text, frame.Close}, // an event would land within the origin's message
	} {
		said := frame.Append(nil, frame.Frame{Opcode: frame.Text, Final: final, Payload: []byte("hello")})
		s := NewGuard().WebSocket(t.Context(), &fakeOrigin{Reader: bytes.NewReader(said)}, judged(func(*Refusal) {}))
		start := make([]byte, 3)
		_, _ = s.Read(start)
		_, _ = io.WriteString(s, masked(frame.Text, true, withMCP))

		lane := frame.NewReader(io.MultiReader(bytes.NewReader(start), s))
		var got []frame.Opcode
		var last []byte
		for f, err := lane.Next(); err == nil; f, err = lane.Next() {
			got = append(got, f.Opcode)
			last = f.Payload
		}
		if !slices.Equal(got, want) || !bytes.HasPrefix(last, []byte("\x03\xf0laneward: the tool mcp")) {
			t.Errorf("the lane got %v, ending in %q", got, last)
		}
	}
}

func TestCloseEndsAWaitForMemory(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewGuard()
		g.memory.TryAcquire(maxHeld)
		s := g.WebSocket(t.Context(), &fakeOrigin{}, judged(nil))
		written := make(chan error)
		go func() {
			_, err := io.WriteString(s, masked(frame.Text, true, create))
			written <- err
		}()
		synctest.Wait()
		s.Close()
		if <-written == nil {
			t.Error("a message passed with no memory free")
		}
	})
}

func TestWebSocketThroughAProxy(t *testing.T) {
	origin := httptest.NewServer(websocket.Handler(func(conn *websocket.Conn) {
		for text := ""; websocket.Message.Receive(conn, &text) == nil; {
			_ = websocket.Message.Send(conn, text)
		}
	}))
	defer origin.Close()
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: origin.Listener.Addr().String()})
	refusals := make(chan *Refusal, 1)
	proxy.ModifyResponse = func(reply *http.Response) error {
		conn, _ := reply.Body.(io.ReadWriteCloser)
		reply.Body = NewGuard().WebSocket(reply.Request.Context(), conn, judged(func(r *Refusal) { refusals <- r }))
		return nil
	}
	gate := httptest.NewServer(proxy)
	defer gate.Close()
	lane, err := websocket.Dial("ws"+strings.TrimPrefix(gate.URL, "http"), "", gate.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer lane.Close()
	ask := func(message string) (reply string) {
		_ = websocket.Message.Send(lane, message)
		_ = websocket.Message.Receive(lane, &reply)
		return reply
	}

	if got := ask(long); got != long {
		t.Errorf("the echo is %.80q", got)
	}
	var event struct{ Error struct{ Message string } }
	got := ask(withMCP)
	if err := json.Unmarshal([]byte(got), &event); err != nil || event.Error.Message != "laneward: "+(<-refusals).Reason {
		t.Errorf("the lane was told %s", got)
	}
	if got := ask(create); got != "" {
		t.Errorf("after the refusal: %s", got)
	}
}

func BenchmarkWebSocketMegabyte(b *testing.B) {
	origin, sent := &fakeOrigin{}, []byte(masked(frame.Text, true, megabyte()))
	s := NewGuard().WebSocket(context.Background(), origin, judged(func(r *Refusal) { b.Fatal(r) }))
	for b.Loop() {
		origin.heard.Reset()
		_, _ = s.Write(sent)
	}
}

func judged(refused func(*Refusal)) SocketOptions {
	return SocketOptions{Terms: &Terms{API: openAI}, Refused: refused}
}
