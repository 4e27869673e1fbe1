package telegram

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/channel"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/test/botapi"
)

const (
	token = "1:made-up"
	me    = 5_000_000_001 // more than 32 bits
)

func newBot(t *testing.T) (*Bot, *botapi.Server) {
	t.Parallel()
	api := botapi.New(token, me)
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	b, err := New(token, server.URL)
	if err != nil {
		t.Fatal(err)
	}
	return b, api
}

type listener struct {
	received      chan channel.Incoming
	trouble, done chan error
}

// listen returns once b is polling.
func listen(t *testing.T, b *Bot, api *botapi.Server) listener {
	l := listener{make(chan channel.Incoming, 200), make(chan error, 200), make(chan error, 1)}
	polls := api.Polls()
	go func() {
		l.done <- b.Listen(t.Context(), func(in channel.Incoming) { l.received <- in }, func(err error) { l.trouble <- err })
	}()
	for api.Polls() == polls {
		time.Sleep(time.Millisecond)
	}
	return l
}

func next[T any](t *testing.T, from chan T) (value T) {
	t.Helper()
	select {
	case value = <-from:
	case <-time.After(30 * time.Second):
		t.Fatal("nothing came")
	}
	return value
}

func TestOnlyAPersonsOwnPrivateWordsArrive(t *testing.T) {
	b, api := newBot(t)
	l := listen(t, b, api)
	api.Push("edited_message", me, "edited", nil)
	api.Push("channel_post", me, "post", nil)
	api.Push("business_message", me, "business", nil)
	for _, extra := range []botapi.Object{
		{"chat": botapi.Object{"id": -5, "type": "group"}},
		{"forward_origin": botapi.Object{"type": "hidden_user", "date": 1, "sender_user_name": "x"}},
		{"forward_origin": botapi.Object{"type": "yet to be invented"}},
		{"via_bot": botapi.Object{"id": 2, "is_bot": true}},
		{"from": botapi.Object{"id": me, "is_bot": true}},
		{"from": nil},
		{"text": "", "caption": "/lanes"},
	} {
		api.Push("message", me, fmt.Sprint(extra), extra)
	}
	api.Write(me, "typed")
	if in := next(t, l.received); in.Text != "typed" || in.Sender != "5000000001" || in.Backlog || time.Since(in.Sent).Abs() > time.Hour {
		t.Errorf("got %+v", in)
	}
}

func TestTheBacklogIsMarkedAndNothingComesTwice(t *testing.T) {
	b, api := newBot(t)
	const queued = 130 // more than one poll gives
	for i := range queued {
		api.Write(me, fmt.Sprint(i))
	}
	l := listen(t, b, api)
	api.Write(me, fmt.Sprint(queued))
	for i := range queued + 1 {
		if in := next(t, l.received); in.Text != fmt.Sprint(i) || in.Backlog != (i < queued) {
			t.Fatalf("message %d is %+v", i, in)
		}
	}
}

func TestListenOutlastsAllButARevokedToken(t *testing.T) {
	b, api := newBot(t)
	l := listen(t, b, api)
	rival, stop := context.WithCancel(t.Context())
	go b.api().Start(rival)
	if err := next(t, l.trouble); !strings.Contains(fault.HintOf(err), "another program") {
		t.Errorf("got %v", err)
	}
	stop()

	api.SetDown(true)
	for err := error(nil); err == nil || !strings.Contains(err.Error(), "no upstream for /bot1:***/"); {
		if err = next(t, l.trouble); strings.Contains(err.Error(), "made-up") {
			t.Fatalf("the token is in %v", err)
		}
	}
	api.Write(me, "meanwhile")
	api.SetDown(false)
	if in := next(t, l.received); in.Text != "meanwhile" || in.Backlog {
		t.Errorf("got %+v", in)
	}

	api.Revoke()
	if err := next(t, l.done); !fault.IsInput(err) || !strings.Contains(fault.HintOf(err), loginCommand) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyLanewardsProseIsLive(t *testing.T) {
	b, api := newBot(t)
	if err := b.Send(t.Context(), fmt.Sprint(me), channel.Message{
		{Kind: channel.Own, Text: "😀 asks:"},
		{Kind: channel.Quoted, Text: "😀 <b>/stop</b> ```"}, {Kind: channel.Quoted, Text: "https://example.test"},
		{Kind: channel.Literal, Text: "/approve a:1"}, {Kind: channel.Literal, Text: "/reject a:1"},
	}); err != nil {
		t.Fatal(err)
	}
	m := api.Sent(me)[0]
	want := []string{"│ 😀 <b>/stop</b> ```\n│ https://example.test", "/approve a:1", "/reject a:1"}
	if strings.TrimSpace(m.Live) != "😀 asks:" || !slices.Equal(m.Code, want) || m.Preview || m.ParseMode != "" {
		t.Errorf("got %+v", m)
	}
}

func TestSendReportsTheAPIsLimits(t *testing.T) {
	b, api := newBot(t)
	send := func(to int64, text string) error {
		return b.Send(t.Context(), fmt.Sprint(to), channel.Message{{Kind: channel.Own, Text: text}})
	}
	full := strings.Repeat("😀", b.Limit()/2)
	if err := send(me, full); err != nil {
		t.Error(err)
	}
	for _, err := range []error{send(me, full+"x"), send(7, "they have not started the bot")} {
		if !errors.Is(err, channel.ErrUndeliverable) {
			t.Errorf("got %v", err)
		}
	}
	api.Throttle(me, time.Hour)
	if asked, _ := errors.AsType[channel.SlowDown](send(me, "x")); time.Duration(asked) < 59*time.Minute {
		t.Errorf("got %v", asked)
	}
}
