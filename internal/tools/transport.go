package tools

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"
)

// These limit the memory and work that one client can cause on the host.
const (
	maxMessage    = 1 << 20
	maxUnanswered = 4
	maxPerSecond  = 1000
)

// A transport is MCP's stdio transport, for a client that may be hostile. The SDK's
// own transport reads ahead without limit. This one stops reading while maxUnanswered
// requests are waiting for an answer.
type transport struct {
	stream     io.ReadWriteCloser
	lines      *bufio.Scanner
	limiter    *rate.Limiter
	slots      *semaphore.Weighted
	unanswered sync.Map // the ids of the unanswered requests, each of which holds a slot

	writing sync.Mutex
	ctx     context.Context // cancelled by Close
	cancel  context.CancelFunc
}

func newTransport(stream io.ReadWriteCloser) *transport {
	t := &transport{stream: stream, lines: bufio.NewScanner(stream), limiter: rate.NewLimiter(maxPerSecond, maxPerSecond), slots: semaphore.NewWeighted(maxUnanswered)}
	t.lines.Buffer(nil, maxMessage)
	t.ctx, t.cancel = context.WithCancel(context.Background())
	return t
}

func (t *transport) Connect(context.Context) (mcp.Connection, error) { return t, nil }
func (t *transport) SessionID() string                               { return "" }

func (t *transport) Close() error {
	t.cancel()
	t.stream.Close()
	return nil
}

func (t *transport) Read(context.Context) (jsonrpc.Message, error) {
	for t.lines.Scan() && t.limiter.Wait(t.ctx) == nil {
		line := bytes.TrimSpace(t.lines.Bytes())
		if len(line) == 0 {
			continue
		}
		message, err := jsonrpc.DecodeMessage(bytes.Clone(line))
		if err != nil {
			return nil, fmt.Errorf("the client sent a line that is not one JSON-RPC message: %.200s", err.Error())
		}
		if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
			if t.slots.Acquire(t.ctx, 1) != nil {
				break
			}
			if _, twice := t.unanswered.LoadOrStore(request.ID, true); twice {
				return nil, errors.New("the client sent two requests with one id")
			}
		}
		return message, nil
	}
	if errors.Is(t.lines.Err(), bufio.ErrTooLong) {
		return nil, errors.New("the client sent a message of over 1 MiB")
	}
	// The client has closed its writing side. Wait until its requests have been answered.
	if t.lines.Err() == nil {
		_ = t.slots.Acquire(t.ctx, maxUnanswered)
	}
	return nil, io.EOF
}

func (t *transport) Write(_ context.Context, message jsonrpc.Message) error {
	t.writing.Lock()
	defer t.writing.Unlock()
	if response, ok := message.(*jsonrpc.Response); ok {
		if _, held := t.unanswered.LoadAndDelete(response.ID); held {
			defer t.slots.Release(1)
		}
	}
	line, err := jsonrpc.EncodeMessage(message)
	if err == nil {
		_, err = t.stream.Write(append(line, '\n'))
	}
	if err != nil {
		t.Close()
	}
	return err
}
