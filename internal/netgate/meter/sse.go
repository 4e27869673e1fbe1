package meter

import (
	"bytes"
	"strings"
)

const dataField = "data:"

// An sseStream passes the data of server-sent events to an eventReader. It keeps none of it.
type sseStream struct {
	events *eventReader

	column  int  // how much of the line has been seen, up to the length of dataField
	isOther bool // the line is a comment or another field
	afterCR bool
}

func (s *sseStream) write(p []byte) {
	for len(p) > 0 {
		end := lineEnd(p)
		if end > 0 {
			s.afterCR = false
			s.continueLine(p[:end])
		}
		if end == len(p) {
			return
		}
		if p[end] == '\r' || !s.afterCR {
			s.endLine()
		}
		s.afterCR = p[end] == '\r'
		p = p[end+1:]
	}
}

// lineEnd returns the index of the first CR or LF, or else len(p).
func lineEnd(p []byte) int {
	for _, c := range []byte{'\n', '\r'} {
		if i := bytes.IndexByte(p, c); i >= 0 {
			p = p[:i]
		}
	}
	return len(p)
}

func (s *sseStream) continueLine(p []byte) {
	// Gemini ends a stream that fails with an error in bare JSON, over several lines.
	if s.column == 0 && strings.IndexByte("{} ", p[0]) >= 0 {
		s.column = len(dataField)
	}
	n := min(len(p), len(dataField)-s.column)
	s.isOther = s.isOther || string(p[:n]) != dataField[s.column:s.column+n]
	s.column += n
	if !s.isOther {
		s.events.scan(p[n:])
	}
}

func (s *sseStream) endLine() {
	if s.column == 0 { // an empty line ends an event, so a broken one cannot spoil the next
		s.events.reset()
	}
	s.column, s.isOther = 0, false
}
