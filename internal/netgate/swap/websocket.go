package swap

import (
	"io"
	"slices"

	"github.com/laneward/laneward/internal/netgate/frame"
)

// scrubWebSocket scrubs each message that the origin sends on conn, even if a secret
// spans its fragments. What the lane sends passes unchanged.
func (s scrubber) scrubWebSocket(conn io.ReadWriteCloser) io.ReadWriteCloser {
	r := &reframer{scrubber: s, origin: frame.NewReader(conn)}
	return struct {
		io.Reader
		io.WriteCloser
	}{&chunkReader{next: r.next}, conn}
}

// A reframer reads the origin's frames and writes new ones, because scrubbing changes
// their lengths.
type reframer struct {
	scrubber
	origin *frame.Reader
	held   []byte // the end of the message so far, if it could begin a secret
}

// next appends one frame to out.
func (r *reframer) next(out []byte) ([]byte, error) {
	f, err := r.origin.Next()
	if err != nil {
		return out, err
	}
	if f.Opcode.IsControl() {
		f.Payload = r.scrubAll(f.Payload)
		f.Payload = f.Payload[:min(len(f.Payload), frame.MaxControl)]
	} else {
		f.Payload, r.held = r.scrub(nil, slices.Concat(r.held, f.Payload), f.Final)
	}
	return frame.Append(out, f), nil
}
