package swap

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/netgate/frame"
)

func reframe(frames []byte) ([]byte, error) {
	f := &reframer{scrubber: scrubberFor(bound), origin: frame.NewReader(bytes.NewReader(frames))}
	return io.ReadAll(&chunkReader{next: f.next})
}

func TestFrames(t *testing.T) {
	const finalBit, text, more, ping = 0x80, 0x01, 0x00, 0x89
	wire := func(first byte, payload string) string {
		return string(frame.Append(nil, frame.Frame{Opcode: frame.Opcode(first &^ finalBit), Final: first&finalBit != 0, Payload: []byte(payload)}))
	}
	long := strings.Repeat("x", frame.MaxFragment-5)
	for name, c := range map[string]struct {
		in, want string
		err      error
	}{
		"split around a ping": {
			wire(text, "a "+value[:7]) + wire(ping, value) + wire(finalBit|more, value[7:]),
			wire(text, "a ") + wire(ping, placeholder) + wire(finalBit|more, placeholder), nil,
		},
		"a message's end is not held": {wire(finalBit|text, value[:7]), wire(finalBit|text, value[:7]), nil},
		"longer than a fragment":      {wire(finalBit|text, long+value), wire(text, long) + wire(finalBit|more, placeholder), nil},
		"a ping that outgrows itself": {wire(ping, long[:90]+value), wire(ping, (long[:90] + placeholder)[:frame.MaxControl]), nil},
		"compressed":                  {wire(finalBit|0x40|text, value), "", frame.ErrUnreadable},
		"masked":                      {"\x81\x81\x00\x00\x00\x00x", "", frame.ErrUnreadable},
		"a length it does not have":   {"\x81\x7f\xff\xff\xff\xff\xff\xff\xff\xffx", "", io.ErrUnexpectedEOF},
	} {
		if got, err := reframe([]byte(c.in)); string(got) != c.want || !errors.Is(err, c.err) {
			t.Errorf("%s: got %.200q, %v", name, got, err)
		}
	}
}
