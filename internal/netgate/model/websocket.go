package model

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/laneward/laneward/internal/netgate/frame"
)

// policyViolation is the status of the close frame that follows a refusal.
const policyViolation = 1008

// SocketOptions say what is done with the messages of a WebSocket.
type SocketOptions struct {
	Terms   *Terms  // if nil, the lane's messages are not judged
	Watcher Watcher // may be nil
	Refused func(*Refusal)
}

// A Watcher sees the messages in both directions, each before it is passed on.
type Watcher interface {
	// Admit gets a whole message of the lane, after it has been judged. An error ends the
	// connection, and the lane is told of one that is a *Refusal.
	Admit(ctx context.Context, message []byte) error
	// Hear gets each fragment of the origin's messages.
	Hear(fragment []byte, isLast bool)
}

// admit returns an error unless a message of the lane may pass.
func (o SocketOptions) admit(ctx context.Context, message []byte) error {
	if o.Terms != nil {
		if err := o.Terms.judgeMessage(message); err != nil {
			return err
		}
	}
	if o.Watcher == nil {
		return nil
	}
	return o.Watcher.Admit(ctx, message)
}

// WebSocket wraps origin, the body of a 101 response. What is written to the result must be the
// lane's frames. Each message goes on to origin only when the whole of it has been judged.
//
// At the first refusal it calls opts.Refused and closes origin. Read then gives an error event and
// a close frame that tell the lane why, and fails after those.
func (g *Guard) WebSocket(ctx context.Context, origin io.ReadWriteCloser, opts SocketOptions) io.ReadWriteCloser {
	ctx, cancel := context.WithCancel(ctx)
	return &socket{
		origin: origin, opts: opts, cancel: cancel,
		fromLane: assembler{
			origin: origin,
			admit:  func(message []byte) error { return opts.admit(ctx, message) },
			lease:  func(size int64) (*lease, error) { return g.lease(ctx, size) },
		},
		fromOrigin: frame.NewReader(origin),
	}
}

type socket struct {
	origin  io.Closer
	opts    SocketOptions
	cancel  func() // ends a wait for memory, or for the Watcher
	refusal atomic.Pointer[Refusal]

	mu       sync.Mutex // guards fromLane and writeErr
	fromLane assembler
	writeErr error

	// Only Read uses these.
	fromOrigin *frame.Reader
	unread     []byte // the rest of a frame for the lane
	midMessage bool   // the lane has had the start of a message, but not its end
	readErr    error
}

func (s *socket) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writeErr == nil {
		s.writeErr = s.fromLane.take(p)
		if s.writeErr != nil {
			s.stop(s.writeErr)
		}
	}
	// After a refusal the lane's frames are dropped. An error would make
	// the proxy hang up before the lane has read why.
	if s.writeErr != nil && s.refusal.Load() == nil {
		return 0, s.writeErr
	}
	return len(p), nil
}

// stop ends the way to the origin because of err.
func (s *socket) stop(err error) {
	s.fromLane.dropMessage()
	if refusal, ok := errors.AsType[*Refusal](err); ok {
		s.opts.Refused(refusal)
		s.refusal.Store(refusal)
		s.origin.Close() // this wakes Read
	}
}

// Read passes on only whole frames, so that a refusal can follow at any time.
func (s *socket) Read(p []byte) (int, error) {
	if len(s.unread) == 0 && s.readErr == nil {
		s.unread, s.readErr = s.nextForLane()
	}
	if len(s.unread) == 0 {
		return 0, s.readErr
	}
	n := copy(p, s.unread)
	s.unread = s.unread[n:]
	return n, nil
}

func (s *socket) nextForLane() ([]byte, error) {
	f, err := s.fromOrigin.Next()
	if refusal := s.refusal.Load(); refusal != nil {
		return s.explain(refusal), refusal
	}
	if err != nil {
		return nil, err
	}
	if !f.Opcode.IsControl() {
		s.midMessage = !f.Final
		if s.opts.Watcher != nil {
			s.opts.Watcher.Hear(f.Payload, f.Final)
		}
	}
	return frame.Append(nil, f), nil
}

// explain returns the frames that tell the lane of a refusal.
func (s *socket) explain(refusal *Refusal) []byte {
	var frames []byte
	why := "laneward: " + refusal.Reason
	if !s.midMessage {
		// Codex shows an error with the status 400, and would retry after any other.
		// A reason is printable ASCII, which Go and JSON quote alike.
		event := fmt.Appendf(nil, `{"type":"error","status":%d,"error":{"type":"invalid_request_error","message":%q}}`, http.StatusBadRequest, why)
		frames = frame.Append(frames, frame.Frame{Opcode: frame.Text, Final: true, Payload: event})
	}
	status := append(binary.BigEndian.AppendUint16(nil, policyViolation), why...)
	return frame.Append(frames, frame.Frame{Opcode: frame.Close, Final: true, Payload: status[:min(len(status), frame.MaxControl)]})
}

func (s *socket) Close() error {
	// These two end a Write that is waiting, and holds the lock.
	s.cancel()
	err := s.origin.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fromLane.dropMessage()
	s.writeErr = io.ErrClosedPipe
	return err
}
