package frame

import (
	"bufio"
	"io"
)

// MaxFragment limits the memory that one frame of a Reader can take.
const MaxFragment = 1 << 20

// A Reader reads the frames that a server sends.
type Reader struct {
	server *bufio.Reader
	rest   Header // describes what is unread of the current frame
}

// NewReader returns a Reader of server.
func NewReader(server io.Reader) *Reader {
	return &Reader{server: bufio.NewReader(server)}
}

// Next returns the next frame. One that is longer than MaxFragment comes in several fragments.
func (r *Reader) Next() (Frame, error) {
	if r.rest.Length == 0 {
		if err := r.readHeader(); err != nil {
			return Frame{}, err
		}
	}
	f := Frame{Opcode: r.rest.Opcode, Payload: make([]byte, min(r.rest.Length, MaxFragment))}
	if _, err := io.ReadFull(r.server, f.Payload); err != nil {
		return Frame{}, err
	}
	r.rest.Opcode = Continuation
	r.rest.Length -= uint64(len(f.Payload))
	f.Final = r.rest.Final && r.rest.Length == 0
	return f, nil
}

func (r *Reader) readHeader() error {
	start, err := r.server.Peek(2)
	if err != nil {
		return err
	}
	head := make([]byte, HeaderSize(start))
	if _, err := io.ReadFull(r.server, head); err != nil {
		return err
	}
	h, err := ParseHeader(head)
	if err != nil || h.Masked {
		return ErrUnreadable
	}
	r.rest = h
	return nil
}
