package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"testing"
	"time"
)

// serve connects a client that writes raw JSON-RPC, without the SDK.
func serve(ctx context.Context) (client net.Conn, ended <-chan error) {
	client, server := net.Pipe()
	done := make(chan error, 1)
	go func() { done <- (&Set{}).ServeMCP(ctx, server) }()
	return client, done
}

func ping(id int) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": %d, "method": "ping"}`+"\r\n\n", id)
}

func TestAClientThatReadsNothingIsNotRead(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	client, ended := serve(ctx)
	err, sent := client.SetWriteDeadline(time.Now().Add(200*time.Millisecond)), 0
	for ; err == nil && sent < 100; sent++ {
		_, err = io.WriteString(client, ping(sent))
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) || sent > maxUnanswered+2 {
		t.Errorf("%d requests were sent, then %v", sent, err)
	}
	cancel()
	<-ended
}

func TestABadMessageEndsItsConnection(t *testing.T) {
	for want, input := range map[string]string{
		"not one JSON-RPC message": "[" + strings.TrimSpace(ping(1)) + "]\n",
		"over 1 MiB":               strings.Repeat("x", maxMessage+1),
	} {
		client, ended := serve(t.Context())
		_, _ = io.WriteString(client, input) // the server may hang up first
		contains(t, fmt.Sprint(<-ended), want)
	}
}
