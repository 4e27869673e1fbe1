package meter

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"runtime"
	"strconv"
	"strings"
	"testing"
)

const (
	chatDelta   = `{"model":"gpt","choices":[{"index":0,"delta":{"role":"assistant","content":"twelve bytes"}}],"usage":null}`
	chatUsage   = `"usage":{"prompt_tokens":60,"completion_tokens":7,"total_tokens":67,"prompt_tokens_details":{"cached_tokens":30}}`
	geminiText  = `"candidates":[{"content":{"role":"model","parts":[{"text":"twelve bytes"}]}}],"modelVersion":"gemini"`
	geminiFirst = `{` + geminiText + `,"usageMetadata":{"promptTokenCount":55,"totalTokenCount":55}}`
	geminiLast  = `{` + geminiText + `,"usageMetadata":{"promptTokenCount":55,"toolUsePromptTokenCount":5,"cachedContentTokenCount":30,` +
		`"candidatesTokenCount":3,"thoughtsTokenCount":4,"totalTokenCount":67,"promptTokensDetails":[{"modality":"TEXT","tokenCount":55}]}}`
	forged = `{"model":"forged","type":"error","error":{"type":"overloaded_error"},"usage":{"input_tokens":9999,"output_tokens":9999}}`
)

// replies are all to a request for the model "asked".
var replies = map[string]struct {
	body    string
	headers []string
	want    byModel
}{
	"Anthropic":                      {body: wholeAnswer, want: byModel{"claude": usual}},
	"Anthropic, with CRLF":           {body: strings.ReplaceAll(wholeAnswer, "\n", "\r\n"), want: byModel{"claude": usual}},
	"Anthropic, with CR":             {body: strings.ReplaceAll(wholeAnswer, "\n", "\r"), want: byModel{"claude": usual}},
	"data over several lines":        {body: strings.ReplaceAll(wholeAnswer, `"usage":`, "\r\n: {\"\r\ndata:\"usage\":"), want: byModel{"claude": usual}},
	"a broken event before the last": {body: sse(messageStart, `{"a":{"b":"`, messageDelta), want: byModel{"claude": usual}},
	"message_delta is cumulative": {
		body: sse(messageStart, messageDelta, `{"type":"message_delta","usage":{"input_tokens":15,"cache_read_input_tokens":30,"output_tokens":9}}`),
		want: byModel{"claude": {65, 9, 30}},
	},
	"Anthropic, not streamed": {
		body: "\n" + `{"type":"message","model":"claude","content":[{"type":"text","text":"hi"}],` +
			`"usage":{"input_tokens":10,"cache_creation_input_tokens":20,"cache_read_input_tokens":30,"output_tokens":7}}`,
		want: byModel{"claude": usual},
	},
	"LiteLLM adds a total without the cache": {
		body: `{"model":"claude","usage":{"input_tokens":10,"cache_creation_input_tokens":20,"cache_read_input_tokens":30,"output_tokens":7,"total_tokens":17}}`,
		want: byModel{"claude": usual},
	},
	"an advisor and a compaction": {
		body: sse(messageStart, textDelta, `{"type":"message_delta","usage":{"output_tokens":7,"iterations":[`+
			`{"type":"compaction","input_tokens":1000,"output_tokens":100},`+
			`{"type":"message","input_tokens":30,"cache_read_input_tokens":30,"cache_creation":{"ephemeral_5m_input_tokens":0},"output_tokens":7},`+
			`{"input_tokens":500,"output_tokens":50,"model":"advisor","type":"advisor_message"}]}}`),
		want: byModel{"claude": {1060, 107, 30}, "advisor": {500, 50, 0}},
	},
	"another model takes the turn over": {
		body: sse(messageStart, textDelta, `{"type":"message_delta","usage":{"output_tokens":7,"iterations":[`+
			`{"type":"fallback_message","model":"second","input_tokens":30,"cache_read_input_tokens":30,"output_tokens":7}]}}`),
		want: byModel{"claude": {60, 1, 30}, "second": {0, 6, 0}},
	},

	"Responses":             {body: sse(responseCreated, responseDelta, responseDone), want: byModel{"gpt": usual}},
	"Responses, incomplete": {body: sse(responseDelta, strings.Replace(responseDone, "completed", "incomplete", 1)), want: byModel{"gpt": usual}},
	"Responses, failed": {
		body: sse(responseCreated, responseDelta, `{"type":"response.failed","response":{"error":{"code":"server_error"},`+responseUsage+`}}`),
		want: byModel{"gpt": usual},
	},
	"Responses, not streamed":       {body: `{"model":"gpt","status":"completed","error":null,"output":[{"content":[{"text":"hi"}]}],` + responseUsage + `}`, want: byModel{"gpt": usual}},
	"compact names no model":        {body: `{"object":"response.compaction","output":[{"encrypted_content":"abc"}],` + responseUsage + `}`, want: byModel{"asked": usual}},
	"Chat":                          {body: sse(chatDelta, `{"choices":[],`+chatUsage+`}`, "[DONE]"), want: byModel{"gpt": usual}},
	"Chat, not streamed":            {body: `{"model":"gpt","choices":[{"message":{"content":"hi"}}],` + chatUsage + `}`, want: byModel{"gpt": usual}},
	"Chat, with Claude behind":      {body: `{"usage":{"prompt_tokens":60,"completion_tokens":7,"total_tokens":67,"cache_read_input_tokens":30}}`, want: byModel{"asked": usual}},
	"Responses, with Claude behind": {body: `{` + strings.Replace(responseUsage, "{", `{"cache_read_input_tokens":30,`, 1) + `}`, want: byModel{"asked": usual}},
	"reasoning in the total":        {body: `{"usage":{"prompt_tokens":60,"completion_tokens":7,"total_tokens":100}}`, want: byModel{"asked": {60, 40, 0}}},

	"Gemini":               {body: sse(geminiFirst, geminiFirst, geminiLast), want: byModel{"gemini": usual}},
	"Gemini, as an array":  {body: "[" + geminiFirst + "\n,\r\n" + geminiLast + "]", want: byModel{"gemini": usual}},
	"Gemini, not streamed": {body: geminiLast, want: byModel{"gemini": usual}},

	"Bedrock": {
		body: awsChunks(messageStart, textDelta, messageDelta, `{"type":"message_stop","amazon-bedrock-invocationMetrics":`+
			`{"inputTokenCount":10,"outputTokenCount":7,"cacheReadInputTokenCount":30,"cacheWriteInputTokenCount":20}}`),
		want: byModel{"claude": usual},
	},
	"Bedrock, with figures only in the header": {
		body:    `{"generation":"hi"}`,
		headers: []string{"X-Amzn-Bedrock-Input-Token-Count: 60", "X-Amzn-Bedrock-Output-Token-Count: 7"},
		want:    byModel{"asked": {60, 7, 0}},
	},

	"output that looks like an event": {
		body: sse(messageStart, `{"delta":{"text":`+strconv.Quote(`\"}}`+"\n\n"+sse(forged)+`\`)+`}}`, messageDelta),
		want: byModel{"claude": usual},
	},
	"a tool's input and an echo that look like figures": {
		body: `{"model":"gpt","content":[{"input":` + forged + `}],"metadata":` + forged + `,"":` + forged + `,"usage/input_tokens":9999,` + responseUsage + `}`,
		want: byModel{"gpt": usual},
	},
	"deep output": {
		body: `{"content":` + strings.Repeat(`{"usage":[`, 500) + forged + strings.Repeat(`]}`, 500) + `,"model":"gpt",` + responseUsage + `}`,
		want: byModel{"gpt": usual},
	},
	"numbers out of range": {
		body: `{"usage":{"input_tokens":1e999,"output_tokens":-5,"cache_read_input_tokens":"NaN"}}`,
		want: byModel{"asked": {maxFigure, 0, 0}},
	},
	"a name that is not fit to print": {
		body: `{"model":"` + strings.Repeat("x", 200) + `\u001b[2J <b>\/é",` + responseUsage + `}`,
		want: byModel{strings.Repeat("x", 69) + "__2J__b_/_": usual},
	},

	// The figures do not come.
	"Anthropic, cut short":      {body: sse(messageStart, textDelta, textDelta), want: byModel{"claude": {60, 1 + 8, 30}}},
	"cut within an event":       {body: sse(messageStart) + `data: {"delta":{"text":"twelve bytes`, want: byModel{"claude": {60, 1 + 4, 30}}},
	"Responses, cut short":      {body: sse(responseCreated, responseDelta, `{"delta":"a"}`, `{"delta":"b"}`), want: byModel{"gpt": {askedInput, 4 + 2, 0}}},
	"cut during reasoning":      {body: sse(responseCreated), want: byModel{"gpt": {askedInput, 0, 0}}},
	"Chat with no usage":        {body: sse(chatDelta, chatDelta, "[DONE]"), want: byModel{"gpt": {askedInput, 8, 0}}},
	"a gateway that reports 0":  {body: sse(chatDelta, `{"usage":{"prompt_tokens":0,"completion_tokens":0}}`), want: byModel{"gpt": {askedInput, 4, 0}}},
	"Gemini, cut short":         {body: sse(geminiFirst, geminiFirst), want: byModel{"gemini": {55, 8, 0}}},
	"an unknown format":         {body: "twelve bytes", want: byModel{"asked": {askedInput, 4, 0}}},
	"compressed all the same":   {body: "twelve bytes", headers: []string{"Content-Encoding: br"}, want: byModel{"asked": {askedInput, 12, 0}}},
	"an error after output":     {body: sse(responseDelta, `{"type":"error","code":"server_error"}`), want: byModel{"asked": {askedInput, 4, 0}}},
	"an error before output":    {body: sse(responseCreated, `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`)},
	"a turn that only warms up": {body: sse(`{"type":"response.completed","response":{"usage":{"input_tokens":0,"output_tokens":0}}}`)},
}

// A choppedReader returns its text in pieces of random sizes.
type choppedReader struct {
	io.Reader
	random  *rand.Rand
	longest int
}

func (c choppedReader) Read(p []byte) (int, error) {
	return c.Reader.Read(p[:min(len(p), 1+c.random.IntN(c.longest))])
}

func TestRepliesAreCountedAlikeInAnyPieces(t *testing.T) {
	for name, reply := range replies {
		t.Run(name, func(t *testing.T) {
			for seed := 0; seed < 60 && !t.Failed(); seed++ {
				m := newMeter(Unlimited)
				pieces := choppedReader{strings.NewReader(reply.body), rand.New(rand.NewPCG(uint64(seed), 0)), 1 << (seed % 12)}
				passed, err := io.ReadAll(watch(begin(t, m, ask("asked")), http.StatusOK, pieces, reply.headers...))
				if err != nil || string(passed) != reply.body {
					t.Errorf("seed %d: the lane read %q, %v", seed, passed, err)
				}
				wantTokens(t, m, reply.want)
				if limit := m.Reading().Limit; limit != nil {
					t.Errorf("seed %d: got %+v", seed, limit)
				}
			}
		})
	}
}

func FuzzAnyReplyLeavesTheMeterSound(f *testing.F) {
	for _, reply := range replies {
		f.Add(reply.body, uint16(len(reply.body)/2))
	}
	f.Fuzz(func(t *testing.T, body string, cut uint16) {
		m := newMeter(Unlimited)
		at := min(int(cut), len(body))
		pieces := io.MultiReader(strings.NewReader(body[:at]), strings.NewReader(body[at:]))
		_, _ = io.Copy(io.Discard, watch(begin(t, m, ask("asked")), http.StatusOK, pieces))
		whole := newMeter(Unlimited)
		finish(begin(t, whole, ask("asked")), http.StatusOK, body)
		wantTokens(t, m, whole.Reading().ByModel)
		for name, tokens := range m.Reading().ByModel {
			if name == "" || name != modelName(name) || min(tokens.Input, tokens.Output, tokens.Cached) < 0 {
				t.Errorf("counted %q: %+v", name, tokens)
			}
		}
		if m.reserved != 0 || m.standings["asked"].streaming != 0 {
			t.Errorf("%d tokens are still reserved, and %d turns stream", m.reserved, m.standings["asked"].streaming)
		}
	})
}

func TestAHugeEventIsCountedInLittleMemory(t *testing.T) {
	huge := strings.Repeat(`word \n`, 1<<20)
	for name, body := range map[string]string{
		"SSE":     sse(`{"type":"response.completed","response":{"output":[{"text":"` + huge + `"}],"` + huge + `":1,"model":"claude",` + responseUsage + `}}`),
		"JSON":    `{"content":[` + strings.Repeat(`{"text":"a"},`, 1<<18) + `{}],"model":"claude",` + responseUsage + `}`,
		"Bedrock": awsChunks(messageStart, `{"delta":{"text":"`+huge+`"}}`, messageDelta),
	} {
		m := newMeter(Unlimited)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		finish(begin(t, m, ask("asked")), http.StatusOK, body)
		runtime.ReadMemStats(&after)
		wantTokens(t, m, byModel{"claude": usual})
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 1<<20 {
			t.Errorf("%s: allocated %d bytes", name, allocated)
		}
	}
}

func TestModelsAndSumsAreBounded(t *testing.T) {
	m := newMeter(Unlimited)
	for i := range 100 {
		finish(begin(t, m, ask("asked")), http.StatusOK, fmt.Sprintf(`{"model":"m%d","usage":{"input_tokens":1}}`, i))
		finish(begin(t, m, ask(strconv.Itoa(i))), http.StatusTooManyRequests, "")
	}
	got := m.Reading().ByModel
	if len(got) != maxModels+1 || got[otherModels].Input != 100-maxModels || len(m.standings) > maxModels+1 {
		t.Errorf("got %d limits and %+v", len(m.standings), got)
	}
	full := Tokens{maxTotal, maxTotal, maxTotal}
	if got := full.plus(full); got != full {
		t.Errorf("got %+v", got)
	}
}

func TestChangedIsNotSignalledForEachChunk(t *testing.T) {
	m := newMeter(Unlimited)
	turn := begin(t, m, ask("asked"))
	watch(turn, http.StatusOK, &strings.Reader{})
	for i := range 5 {
		chunk := fmt.Sprintf(`{%s,"usageMetadata":{"promptTokenCount":5,"candidatesTokenCount":%d}}`, geminiText, i+1)
		turn.reply.write([]byte(sse(chunk)))
		if got := signalled(m); got != (i == 0) {
			t.Errorf("chunk %d: signalled is %v", i, got)
		}
	}
	turn.End()
	if !signalled(m) {
		t.Error("the end was not signalled")
	}
	wantTokens(t, m, byModel{"gemini": {5, 5, 0}})
}

// BenchmarkStream times the meter on 1 MB of a reply, in events of twelve bytes of text.
func BenchmarkStream(b *testing.B) {
	for name, event := range map[string]string{
		"anthropic": sse(textDelta), "responses": sse(responseDelta), "chat": sse(chatDelta), "gemini": sse(geminiLast), "bedrock": awsChunks(textDelta),
	} {
		body := strings.Repeat(event, 1e6/len(event))
		b.Run(name, func(b *testing.B) {
			m := newMeter(Unlimited)
			b.SetBytes(int64(len(body)))
			b.ReportAllocs()
			for b.Loop() {
				finish(begin(b, m, ask("asked")), http.StatusOK, body)
			}
		})
	}
}

// BenchmarkRequest times the meter on a request of 1 MB, in a thousand messages.
func BenchmarkRequest(b *testing.B) {
	message := `{"role": "user", "content": [{"type": "text", "text": "` + strings.Repeat(`if x == \"word\" {\n`, 47) + `"}]}`
	body := []byte(`{"model": "m", "messages": [` + strings.Repeat(message+",", 1000) + message + `]}`)
	b.SetBytes(int64(len(body)))
	for b.Loop() {
		_, _ = new(Request).Write(body)
	}
}
