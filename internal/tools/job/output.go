package job

import "errors"

// MaxOutput is the most bytes of a body, or of a command's output, that are kept.
const MaxOutput = 10_000_000

// CutNotice ends a text that was cut at MaxOutput.
const CutNotice = "\n[The output was cut at 10 MB.]"

var errOutputTooLong = errors.New("the output is past its limit")

// A Head keeps the first Limit bytes written to it. After that Write fails, so that
// the writer stops.
type Head struct {
	Limit int
	Data  []byte
	Cut   bool
}

func (h *Head) Write(p []byte) (int, error) {
	n := min(len(p), h.Limit-len(h.Data))
	h.Data = append(h.Data, p[:n]...)
	if n < len(p) {
		h.Cut = true
		return n, errOutputTooLong
	}
	return n, nil
}

func (h *Head) String() string {
	if h.Cut {
		return string(h.Data) + CutNotice
	}
	return string(h.Data)
}

// A Tail keeps the last 64 KiB written to it.
type Tail struct{ data []byte }

func (t *Tail) Write(p []byte) (int, error) {
	const keep = 64 << 10
	t.data = append(t.data, p...)
	t.data = t.data[max(0, len(t.data)-keep):]
	return len(p), nil
}

func (t *Tail) String() string { return string(t.data) }

// Clip returns text, cut at MaxOutput with a notice if it is longer.
func Clip(text string) string {
	if len(text) > MaxOutput {
		return text[:MaxOutput] + CutNotice
	}
	return text
}
