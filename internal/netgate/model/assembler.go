package model

import (
	"io"
	"slices"

	"github.com/laneward/laneward/internal/netgate/frame"
)

// An assembler puts the lane's WebSocket messages together, and sends the origin those that may
// pass. It writes each as one new frame, so that the origin cannot divide the bytes otherwise.
type assembler struct {
	origin io.Writer
	admit  func(message []byte) error
	lease  func(size int64) (*lease, error)

	head    []byte       // the current frame's header, so far
	header  frame.Header // head, once it is whole
	missing int          // how much of the current frame's payload is still to come

	control []byte // the current control frame's payload, so far
	message []byte // the current message, so far
	held    *lease // the memory for message; nil between messages
}

// take takes the next bytes of the lane's frames, which may end anywhere.
func (a *assembler) take(p []byte) error {
	for len(p) > 0 {
		if a.missing == 0 {
			a.head = append(a.head, p[0])
			p = p[1:]
			if len(a.head) < frame.HeaderSize(a.head) {
				continue
			}
			if err := a.beginFrame(); err != nil {
				return err
			}
		}
		n := min(len(p), a.missing)
		if a.header.Opcode.IsControl() {
			a.control = append(a.control, p[:n]...)
		} else {
			a.message = append(a.message, p[:n]...)
		}
		p = p[n:]
		a.missing -= n
		if a.missing == 0 {
			if err := a.endFrame(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *assembler) beginFrame() error {
	h, err := frame.ParseHeader(a.head)
	switch {
	case err != nil, !h.Masked:
		return unreadable(frame.ErrUnreadable.Error())
	case h.Opcode == frame.Binary:
		return unreadable("a binary WebSocket message cannot be read")
	case h.Opcode == frame.Text && a.held != nil, h.Opcode == frame.Continuation && a.held == nil:
		return unreadable("the fragments of a WebSocket message are out of order")
	case !h.Opcode.IsControl() && h.Length > uint64(maxBody-len(a.message)):
		return tooLarge()
	}
	a.head = a.head[:0]
	a.header = h
	a.missing = int(h.Length)
	if h.Opcode == frame.Text {
		need := int64(maxBody) // the fragments to come have no known length
		if h.Final {
			need = int64(h.Length)
		}
		if a.held, err = a.lease(need); err != nil {
			return err
		}
	}
	if !h.Opcode.IsControl() {
		a.message = slices.Grow(a.message, a.missing)
	}
	return nil
}

func (a *assembler) endFrame() error {
	h := a.header
	if h.Opcode.IsControl() {
		payload := a.control
		a.control = nil
		frame.Mask(payload, h.Key)
		return frame.WriteMasked(a.origin, frame.Frame{Opcode: h.Opcode, Final: true, Payload: payload})
	}
	frame.Mask(a.message[len(a.message)-int(h.Length):], h.Key)
	if !h.Final {
		return nil
	}
	defer a.dropMessage()
	a.held.shrink(int64(len(a.message)))
	if err := a.admit(a.message); err != nil {
		return err
	}
	return frame.WriteMasked(a.origin, frame.Frame{Opcode: frame.Text, Final: true, Payload: a.message})
}

// dropMessage forgets the current message, and gives its memory back.
func (a *assembler) dropMessage() {
	if a.held != nil {
		a.held.shrink(0)
	}
	a.held = nil
	a.message = nil
}
