// Package frame reads and writes WebSocket frames, as RFC 6455 defines them in section 5.2.
// NewReader reads what a server sends, and Append writes it. For what a client sends, which
// is masked, there are ParseHeader, Mask and WriteMasked.
package frame

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// Opcode says what a frame holds.
type Opcode byte

// The opcodes that are defined.
const (
	Continuation Opcode = 0x0
	Text         Opcode = 0x1
	Binary       Opcode = 0x2
	Close        Opcode = 0x8
	Ping         Opcode = 0x9
	Pong         Opcode = 0xa
)

// IsControl reports whether the frame stands alone, even between the fragments of a message.
func (o Opcode) IsControl() bool { return o >= Close }

// MaxControl is the longest payload of a control frame.
const MaxControl = 125

// The parts of a frame's first two bytes.
const (
	finalBit     = 0x80
	reservedBits = 0x70 // set by extensions, such as compression
	opcodeBits   = 0x0f

	maskBit    = 0x80
	lengthBits = 0x7f
	length16   = 126 // the length is in the next two bytes
	length64   = 127 // the length is in the next eight
)

// ErrUnreadable is the error for a frame that breaks the protocol or uses an extension.
var ErrUnreadable = errors.New("a WebSocket frame is malformed or uses an extension")

// A Frame is a whole frame, unmasked.
type Frame struct {
	Opcode Opcode
	// Final is set on the last frame of a message.
	Final   bool
	Payload []byte
}

// A Header is what comes before a frame's payload.
type Header struct {
	Opcode Opcode
	Final  bool
	Length uint64
	Masked bool
	Key    [4]byte
}

// HeaderSize returns the size of the header that start begins. Until start has
// the two bytes that tell, it returns 2.
func HeaderSize(start []byte) int {
	size := 2
	if len(start) < size {
		return size
	}
	switch start[1] & lengthBits {
	case length16:
		size += 2
	case length64:
		size += 8
	}
	if start[1]&maskBit != 0 {
		size += 4
	}
	return size
}

// ParseHeader parses b, which must be HeaderSize(b) bytes long.
func ParseHeader(b []byte) (Header, error) {
	h := Header{
		Opcode: Opcode(b[0] & opcodeBits), Final: b[0]&finalBit != 0,
		Length: uint64(b[1] & lengthBits), Masked: b[1]&maskBit != 0,
	}
	switch h.Length {
	case length16:
		h.Length = uint64(binary.BigEndian.Uint16(b[2:]))
	case length64:
		h.Length = binary.BigEndian.Uint64(b[2:])
	}
	if h.Masked {
		h.Key = [4]byte(b[len(b)-4:])
	}
	undefined := h.Opcode > Pong || h.Opcode > Binary && h.Opcode < Close
	badControl := h.Opcode.IsControl() && (!h.Final || h.Length > MaxControl)
	if b[0]&reservedBits != 0 || undefined || badControl {
		return Header{}, ErrUnreadable
	}
	return h, nil
}

func (h Header) append(out []byte) []byte {
	first := byte(h.Opcode)
	if h.Final {
		first |= finalBit
	}
	var mask byte
	if h.Masked {
		mask = maskBit
	}
	switch {
	case h.Length < length16:
		out = append(out, first, mask|byte(h.Length))
	case h.Length <= math.MaxUint16:
		out = binary.BigEndian.AppendUint16(append(out, first, mask|length16), uint16(h.Length))
	default:
		out = binary.BigEndian.AppendUint64(append(out, first, mask|length64), h.Length)
	}
	if h.Masked {
		out = append(out, h.Key[:]...)
	}
	return out
}

// Append appends f to out as a server sends it.
func Append(out []byte, f Frame) []byte {
	out = Header{Opcode: f.Opcode, Final: f.Final, Length: uint64(len(f.Payload))}.append(out)
	return append(out, f.Payload...)
}

// WriteMasked writes f to w as a client sends it. It overwrites f.Payload, to spare a copy.
func WriteMasked(w io.Writer, f Frame) error {
	h := Header{Opcode: f.Opcode, Final: f.Final, Length: uint64(len(f.Payload)), Masked: true}
	rand.Read(h.Key[:])
	Mask(f.Payload, h.Key)
	if _, err := w.Write(h.append(nil)); err != nil || len(f.Payload) == 0 {
		return err
	}
	_, err := w.Write(f.Payload)
	return err
}

// Mask masks the whole payload of a frame in place, or unmasks it.
func Mask(payload []byte, key [4]byte) {
	var keys [256]byte
	for i := range keys {
		keys[i] = key[i%len(key)]
	}
	for len(payload) > 0 {
		payload = payload[subtle.XORBytes(payload, payload, keys[:]):]
	}
}
