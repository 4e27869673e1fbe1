package meter

import (
	"encoding/base64"
	"encoding/binary"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

var noon = time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)

func newMeter(allowance int64) *Meter {
	m := New(allowance)
	m.now = func() time.Time { return noon }
	return m
}

// askedInput is the estimate of a request that ask makes.
const askedInput = 100

// ask returns a request for a model.
func ask(model string, fields ...string) string {
	text := `{"model":"` + model + `"` + strings.Join(slices.Insert(fields, 0, ""), ",") + `}`
	return text + strings.Repeat(" ", askedInput*bytesPerToken-len(text))
}

func requestOf(text string) *Request {
	var req Request
	_, _ = io.WriteString(&req, text)
	return &req
}

func begin(t testing.TB, m *Meter, request string) *Turn {
	t.Helper()
	turn, err := m.Begin(t.Context(), Call{}, requestOf(request))
	if err != nil {
		t.Fatal(err)
	}
	return turn
}

// watch returns the body of a reply as the lane gets it. The headers are "Name: value".
func watch(turn *Turn, status int, body io.Reader, headers ...string) io.Reader {
	r := &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(body)}
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		r.Header.Add(name, value)
	}
	turn.Watch(r)
	return r.Body
}

// finish gives a turn its whole reply.
func finish(turn *Turn, status int, body string, headers ...string) {
	_, _ = io.Copy(io.Discard, watch(turn, status, strings.NewReader(body), headers...))
	turn.End()
}

func sse(events ...string) string {
	var text strings.Builder
	for _, event := range events {
		text.WriteString("event: x\ndata: " + event + "\n\n")
	}
	return text.String()
}

// awsMessage returns a message of an event stream. The headers are names and values in turn.
func awsMessage(payload string, headers ...string) string {
	var head []byte
	for pair := range slices.Chunk(headers, 2) {
		head = append(append(head, byte(len(pair[0]))), pair[0]...)
		head = append(binary.BigEndian.AppendUint16(append(head, 7), uint16(len(pair[1]))), pair[1]...)
	}
	prelude := binary.BigEndian.AppendUint32(nil, uint32(16+len(head)+len(payload)))
	prelude = binary.BigEndian.AppendUint32(prelude, uint32(len(head)))
	return string(prelude) + "crc1" + string(head) + payload + "crc2"
}

func awsChunks(events ...string) string {
	var text strings.Builder
	for _, event := range events {
		payload := `{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(event)) + `","p":"abcd"}`
		text.WriteString(awsMessage(payload, ":event-type", "chunk", ":message-type", "event"))
	}
	return text.String()
}

type byModel = map[string]Tokens

func wantTokens(t testing.TB, m *Meter, want byModel) {
	t.Helper()
	if got := m.Reading().ByModel; !maps.Equal(got, want) {
		t.Errorf("counted %+v; want %+v", got, want)
	}
}

// signalled reports whether Changed has a value, and takes it.
func signalled(m *Meter) bool {
	select {
	case <-m.Changed():
		return true
	default:
		return false
	}
}

const (
	messageStart = `{"type":"message_start","message":{"model":"claude","content":[],"usage":{"input_tokens":10,` +
		`"cache_creation_input_tokens":20,"cache_read_input_tokens":30,"cache_creation":{"ephemeral_5m_input_tokens":20},"output_tokens":1}}}`
	textDelta    = `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"twelve bytes"}}`
	messageDelta = `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":null,"output_tokens":7}}`

	responseCreated = `{"type":"response.created","response":{"model":"gpt","error":null,"usage":null}}`
	responseDelta   = `{"type":"response.output_text.delta","delta":"twelve bytes"}`
	responseUsage   = `"usage":{"input_tokens":60,"input_tokens_details":{"cached_tokens":30},"output_tokens":7,"output_tokens_details":{"reasoning_tokens":5},"total_tokens":67}`
	responseDone    = `{"type":"response.completed","response":{"model":"gpt","error":null,` + responseUsage + `}}`
)

// usual is what the events above come to.
var usual = Tokens{Input: 60, Output: 7, Cached: 30}

var wholeAnswer = sse(messageStart, textDelta, messageDelta)
