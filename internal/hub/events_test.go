package hub

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"
)

// awaitLine reads a stream up to the next line that holds want.
func awaitLine(t *testing.T, stream *bufio.Scanner, want string) {
	t.Helper()
	for stream.Scan() {
		if strings.Contains(stream.Text(), want) {
			return
		}
	}
	t.Fatalf("the stream ended before %s: %v", want, stream.Err())
}

func TestEventsTellOfLanesAndToolCalls(t *testing.T) {
	f := newFixture(t)
	f.server.Client().Timeout = time.Minute
	response := f.open("GET /events", "")
	defer response.Body.Close()
	if got := response.Header.Get("Content-Type"); got != "text/event-stream" {
		t.Errorf("got %s", got)
	}
	stream := bufio.NewScanner(response.Body)

	f.run("exit 0")
	awaitLine(t, stream, `"lane_id":"a","status":"completed","moved":true`)
	id := f.addToolCall()
	awaitLine(t, stream, "event: tool_calls")
	awaitLine(t, stream, id)
	f.expect(200, "POST /approvals/"+id, `{"approved": false}`)
	awaitLine(t, stream, `{"ids":[]}`)
	f.expect(200, "DELETE /lanes/a", "")
	awaitLine(t, stream, `"lane_id":"a","status":"removed"`)
}

func TestServeEndsItsStreamsWhenItIsStopped(t *testing.T) {
	f := newFixture(t)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() {
		ended <- (&Hub{Runner: f.lanes.Runner, Token: testToken, Secret: "a-secret"}).Serve(ctx, listener)
	}()

	request, _ := http.NewRequest(http.MethodGet, "http://"+listener.Addr().String()+"/events", nil)
	request.Header.Set("Authorization", "Bearer "+testToken)
	response, err := (&http.Client{Timeout: time.Minute}).Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	stop()
	if text, err := io.ReadAll(response.Body); err != nil || string(text) != ": open\n\n" {
		t.Errorf("the stream gave %q, %v", text, err)
	}
	if err := <-ended; err != nil {
		t.Error(err)
	}
}
