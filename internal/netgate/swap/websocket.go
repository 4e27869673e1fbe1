package swap

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"slices"
)

// A frame's first two bytes, from RFC 6455, section 5.2.
const (
	finalBit     = 0x80
	reservedBits = 0x70 // set by extensions, such as compression
	controlBit   = 0x08
	opcodeBits   = 0x0f
	maskBit      = 0x80

	maxShort = 125 // the longest payload whose length fits the second byte, and the most for a control frame
	length16 = 126
	length64 = 127
)

// maxFragment limits the memory that one frame can take. A longer frame is forwarded
// in fragments.
const maxFragment = 1 << 20

var errFrame = errors.New("a WebSocket frame cannot be checked for secrets")

// scrubWebSocket scrubs each message that the origin sends on conn, even if a secret
// spans its fragments. What the lane sends passes unchanged.
func (s scrubber) scrubWebSocket(conn io.ReadWriteCloser) io.ReadWriteCloser {
	f := &reframer{scrubber: s, origin: bufio.NewReader(conn)}
	return struct {
		io.Reader
		io.WriteCloser
	}{&chunkReader{next: f.next}, conn}
}

// A reframer reads the origin's frames and writes new ones, because scrubbing changes
// their lengths.
type reframer struct {
	scrubber
	origin    *bufio.Reader
	firstByte byte   // the first byte of the frame being read
	remaining uint64 // how much of its payload is unread
	held      []byte // the end of the message so far, if it could begin a secret
}

// next appends one frame to out.
func (f *reframer) next(out []byte) ([]byte, error) {
	if f.remaining == 0 {
		if err := f.readHeader(); err != nil {
			return out, err
		}
	}
	payload := make([]byte, min(f.remaining, maxFragment))
	if _, err := io.ReadFull(f.origin, payload); err != nil {
		return out, err
	}
	f.remaining -= uint64(len(payload))
	if f.firstByte&controlBit != 0 {
		payload = f.scrubAll(payload)
		return appendFrame(out, f.firstByte, payload[:min(len(payload), maxShort)]), nil
	}
	first := f.firstByte
	if f.remaining > 0 {
		first &^= finalBit
		f.firstByte &^= opcodeBits // the rest is a continuation
	}
	payload, f.held = f.scrub(nil, slices.Concat(f.held, payload), first&finalBit != 0)
	return appendFrame(out, first, payload), nil
}

func (f *reframer) readHeader() error {
	var head [2]byte
	if _, err := io.ReadFull(f.origin, head[:]); err != nil {
		return err
	}
	f.firstByte = head[0]
	f.remaining = uint64(head[1])
	switch {
	case head[0]&reservedBits != 0, head[1]&maskBit != 0, head[0]&controlBit != 0 && head[1] > maxShort:
		return errFrame
	case head[1] == length16:
		var n uint16
		err := binary.Read(f.origin, binary.BigEndian, &n)
		f.remaining = uint64(n)
		return err
	case head[1] == length64:
		return binary.Read(f.origin, binary.BigEndian, &f.remaining)
	}
	return nil
}

func appendFrame(out []byte, first byte, payload []byte) []byte {
	n := uint64(len(payload))
	switch {
	case n <= maxShort:
		out = append(out, first, byte(n))
	case n <= math.MaxUint16:
		out = binary.BigEndian.AppendUint16(append(out, first, length16), uint16(n))
	default:
		out = binary.BigEndian.AppendUint64(append(out, first, length64), n)
	}
	return append(out, payload...)
}
