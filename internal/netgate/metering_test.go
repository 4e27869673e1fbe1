package netgate

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"golang.org/x/net/websocket"

	"github.com/laneward/laneward/internal/netgate/meter"
	"github.com/laneward/laneward/internal/netgate/netlog"
)

const (
	answerStart = `data: {"type":"message_start","message":{"model":"m-1","usage":{"input_tokens":70,"cache_read_input_tokens":20,"output_tokens":1}}}` + "\n\n" +
		`data: {"type":"content_block_delta","delta":{"type":"text_delta","text":"twelve bytes"}}` + "\n\n"
	answerEnd = `data: {"type":"message_delta","usage":{"output_tokens":10}}` + "\n\n"
	// socketAnswer is a whole turn on a WebSocket.
	socketAnswer = `{"type":"response.completed","response":{"model":"m-1","usage":{"input_tokens":90,"output_tokens":10}}}`
)

// meterWith makes the client that of a new agent, which may spend allowance.
func (s *site) meterWith(allowance int64) *meter.Meter {
	s.namespace = newFakeNamespace()
	inside := s.namespace.inside()
	inside.IsAgent, inside.Meter = true, meter.New(allowance)
	var err error
	s.detach, err = s.Attach(inside)
	must(s.t, err)
	s.addr = s.namespace.hostAddr(proxyAddress)
	return inside.Meter
}

func answerTurn(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	if r.Header.Get("Accept-Encoding") != "identity" {
		w.Header().Set("Content-Encoding", "gzip")
		flush(w, gzipped(answerStart+answerEnd))
		return
	}
	flush(w, answerStart+answerEnd)
}

func wantTokens(t *testing.T, m *meter.Meter, model string, want meter.Tokens) {
	t.Helper()
	if got := m.Reading().ByModel; !maps.Equal(got, map[string]meter.Tokens{model: want}) {
		t.Errorf("counted %+v; want %s: %+v", got, model, want)
	}
}

// wantNothingBlocked closes the gate, and checks that its log has a refusal for the budget and no other.
func (s *site) wantNothingBlocked() {
	s.t.Helper()
	must(s.t, s.Close())
	summary, err := netlog.Summarize(bytes.NewReader(s.logText.Bytes()))
	must(s.t, err)
	if len(s.Blocked()) > 0 || summary.Hosts[0].Blocked > 0 || !strings.Contains(s.logText.String(), `"over_budget"`) {
		s.t.Errorf("blocked %+v, and logged %s", s.Blocked(), &s.logText)
	}
}

func TestTurnsAreCountedAndHeldToTheBudget(t *testing.T) {
	sites := map[string]func(t *testing.T, protocol string) *site{
		"judged": func(t *testing.T, protocol string) *site {
			return newAPI(t, protocol, withAPI("anthropic"), answerTurn)
		},
		"opened": func(t *testing.T, protocol string) *site {
			return newAPI(t, protocol, withAPI("anthropic", siteHost), answerTurn)
		},
		"opened, with no key": func(t *testing.T, protocol string) *site {
			return newSite(t, protocol, withAPI("anthropic", siteHost), answerTurn)
		},
	}
	for name, newSite := range sites {
		t.Run(name, func(t *testing.T) {
			eachProtocol(t, func(t *testing.T, protocol string) {
				s := newSite(t, protocol)
				m := s.meterWith(200)
				turn := func(path string) *http.Request {
					return s.request("POST "+path, plainTurn, "Content-Type: application/json", "Accept-Encoding: gzip, br")
				}
				for range 2 {
					if got := s.wantPassed(turn("/v1/messages")); got.text != answerStart+answerEnd {
						t.Errorf("the lane read %q", got.text)
					}
				}
				if m.Reading().OverBudget {
					t.Error("over budget before a turn was refused")
				}
				s.wantRefused(turn("/v1/messages"), `{"type":"error","error":{"type":"invalid_request_error","message":"laneward: this lane's budget is spent`)
				s.wantPassed(turn("/v1/messages/count_tokens"))
				s.wantPassed(s.request("GET /v1/models", ""))
				wantTokens(t, m, "m-1", meter.Tokens{Input: 180, Output: 20, Cached: 40})
				if got := m.Reading(); !got.OverBudget || got.Answered != 2 || got.Limit != nil {
					t.Errorf("got %+v", got)
				}
				s.wantNothingBlocked()
			})
		})
	}
}

func TestAnOpenedHostCountsATurnHoweverItIsSent(t *testing.T) {
	s := newAPI(t, "http/1.1", withAPI("anthropic", siteHost), answerTurn)
	m := s.meterWith(meter.Unlimited)
	s.wantPassed(s.request("POST /v1//%6dessages/", "{"))
	s.wantPassed(s.request("POST /v1/messages", ""))
	s.wantPassed(s.turn(gzipped(fetchTurn), "Content-Encoding: gzip", "Connection: accept-encoding"))
	s.wantRefused(s.turn(plainTurn, "Content-Encoding: br"), "could not be counted")
	wantTokens(t, m, "m-1", meter.Tokens{Input: 270, Output: 30, Cached: 60})
}

func TestATurnThatIsCutShortIsEstimatedByTheTimeOfDetach(t *testing.T) {
	eachProtocol(t, func(t *testing.T, protocol string) {
		s := newAPI(t, protocol, withAPI("anthropic"), func(w http.ResponseWriter, r *http.Request) {
			flush(w, answerStart)
			<-r.Context().Done()
		})
		m := s.meterWith(meter.Unlimited)
		hungUp := s.open(s.turn(plainTurn)).Body
		expect(t, hungUp, answerStart)
		hungUp.Close()
		expect(t, s.open(s.turn(plainTurn)).Body, answerStart)
		s.detach()
		wantTokens(t, m, "m-1", meter.Tokens{Input: 2 * 90, Output: 2 * (1 + 4), Cached: 2 * 20})
	})
}

func TestHangingUpBeforeTheReplyCostsTheRequestAsDecompressed(t *testing.T) {
	ctx, hangUp := context.WithCancel(t.Context())
	s := newAPI(t, "http/1.1", withAPI("anthropic"), func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		hangUp()
		<-r.Context().Done()
	})
	m := s.meterWith(meter.Unlimited)
	body := fmt.Sprintf("%-3000s", plainTurn)
	if reply, err := s.client.Do(s.turn(gzipped(body), "Content-Encoding: gzip").WithContext(ctx)); err == nil {
		reply.Body.Close()
		t.Fatal("there was a reply")
	}
	s.detach()
	wantTokens(t, m, "m", meter.Tokens{Input: 1000})
}

func TestManyCallsAtOnceDoNotMultiplyTheBudget(t *testing.T) {
	s := newAPI(t, "h2", withAPI("anthropic"), answerTurn)
	m := s.meterWith(250)
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { s.do(s.turn(plainTurn)) })
	}
	calls.Wait()
	wantTokens(t, m, "m-1", meter.Tokens{Input: 270, Output: 30, Cached: 60})
}

func TestOnlyTheAPIsOwnRefusalsAreLimits(t *testing.T) {
	var status atomic.Int32
	s := newAPI(t, "http/1.1", withAPI("anthropic"), func(w http.ResponseWriter, r *http.Request) {
		switch code := int(status.Load()); code {
		case 0:
			answerRaw("")(w, r)
		case http.StatusOK:
			answerTurn(w, r)
		default:
			w.Header().Set("Retry-After", "30")
			w.WriteHeader(code)
		}
	})
	m := s.meterWith(meter.Unlimited)
	if got := s.do(s.turn(plainTurn)); got.StatusCode != http.StatusBadGateway {
		t.Errorf("got %s", got.Status)
	}
	status.Store(http.StatusTooManyRequests)
	s.do(s.request("POST /v1/messages/count_tokens", plainTurn, "Content-Type: application/json"))
	if got := m.Reading(); got.Limit != nil || got.ByModel != nil {
		t.Errorf("after the gate's 502 and a refused count: %+v", got)
	}
	s.do(s.turn(plainTurn))
	<-m.Changed()
	if got := m.Reading(); got.Limit == nil || got.Limit.Until.IsZero() || !got.Stalled || got.ByModel != nil {
		t.Errorf("after a 429: %+v", got)
	}
	status.Store(http.StatusOK)
	s.do(s.turn(plainTurn))
	if got := m.Reading(); got.Limit != nil || got.Stalled {
		t.Errorf("after an answer: %+v", got)
	}
}

func TestEachTurnOfAWebSocketIsCountedAndHeldToTheBudget(t *testing.T) {
	for name, widened := range map[string][]string{"judged": nil, "opened": {siteHost}} {
		t.Run(name, func(t *testing.T) {
			var heard atomic.Int32
			s := newAPI(t, "http/1.1", withAPI("openai", widened...), websocket.Handler(func(conn *websocket.Conn) {
				for text := ""; websocket.Message.Receive(conn, &text) == nil; {
					heard.Add(1)
					_ = websocket.Message.Send(conn, socketAnswer)
				}
			}).ServeHTTP)
			m := s.meterWith(200)
			conn, err := s.dialWebSocket("/v1/responses", "Authorization: Bearer "+placeholder)
			must(t, err)
			for _, want := range []string{socketAnswer, socketAnswer, `"status":400,"error":{"type":"invalid_request_error","message":"laneward: this lane's budget`} {
				var got string
				must(t, websocket.Message.Send(conn, `{"type": "response.create", "model": "m"}`))
				must(t, websocket.Message.Receive(conn, &got))
				if !strings.Contains(got, want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}
			s.detach()
			wantTokens(t, m, "m-1", meter.Tokens{Input: 180, Output: 20})
			if !m.Reading().OverBudget || heard.Load() != 2 {
				t.Errorf("got %+v, and the origin heard %d turns", m.Reading(), heard.Load())
			}
			s.wantNothingBlocked()
		})
	}
}

func TestARefusedHandshakeIsALimit(t *testing.T) {
	s := newAPI(t, "http/1.1", withAPI("openai"), func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":{"type":"insufficient_quota"}}`, http.StatusTooManyRequests)
	})
	m := s.meterWith(meter.Unlimited)
	got := s.connectTLS().send("GET /v1/responses", "Host: "+siteHost, "Connection: Upgrade", "Upgrade: websocket")
	if limit := m.Reading().Limit; got.code != http.StatusTooManyRequests || limit == nil || limit.Cause != meter.Quota {
		t.Errorf("got %v and %+v", got, limit)
	}
}
