package logs

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/plain"
)

// The limits of an Excerpt.
const (
	keptBytes  = 1 << 20 // of the start of the output, and again of its end
	keptLines  = 3000    // of those, likewise, not counting lines of progress
	causeLines = 16
	endLines   = 4
	lineBytes  = 300
)

// gap stands for lines that an excerpt passes over.
const gap = "..."

// Excerpt is a writer that picks the lines which say why a command failed. Build tools
// and test runners print the cause first and end with a trailer, so the last lines seldom do.
type Excerpt struct{ start, end []byte }

func (e *Excerpt) Write(p []byte) (int, error) {
	n := min(len(p), keptBytes-len(e.start))
	e.start = append(e.start, p[:n]...)
	e.end = append(e.end, p[n:]...)
	if len(e.end) > 2*keptBytes {
		e.end = append(e.end[:0], e.end[len(e.end)-keptBytes:]...)
	}
	return len(p), nil
}

// End returns the last lines, as a Tail does.
func (e *Excerpt) End() string {
	var tail Tail
	_, _ = tail.Write(e.start) // a Tail does not fail
	_, _ = tail.Write(e.end)
	return tail.String()
}

// Cause returns the lines that best explain a failure, then the last few, without
// control sequences. A short output is returned whole.
func (e *Excerpt) Cause() string {
	text := strings.TrimSpace(plain.Text(string(e.start) + string(e.end)))
	if strings.Count(text, "\n") < tailLines && len(text) <= tailBytes {
		return text
	}
	lines := classify(shortenTracebacks(strings.Split(text, "\n")))
	if len(lines) == 0 {
		return e.End()
	}
	picked := pickCauses(lines)
	fromEnd := endLines
	if len(picked) == 0 {
		fromEnd = tailLines
	}
	for i := max(0, len(lines)-fromEnd); i < len(lines); i++ {
		picked[i] = true
	}

	var quoted []string
	for i, l := range lines {
		if !picked[i] {
			continue
		}
		if len(quoted) > 0 && !picked[i-1] {
			quoted = append(quoted, gap)
		}
		quoted = append(quoted, shorten(l.text))
	}
	return strings.Join(quoted, "\n")
}

// A line is a line of output that may be quoted.
type line struct {
	text   string
	marker *marker // nil if it shows no cause
	// part counts the lines of progress before it. Lines of different parts are not about the same thing.
	part int
}

// classify drops the blank lines, trailers and lines of progress, and finds the markers of the rest.
func classify(texts []string) (lines []line) {
	part := 0
	for _, text := range texts {
		switch message := messageOf(text); {
		case progressLine.MatchString(message):
			part++
		case message != "":
			lines = append(lines, line{text: strings.TrimRight(text, " \t\r"), part: part})
		}
	}
	if len(lines) > 2*keptLines {
		lines = slices.Delete(lines, keptLines, len(lines)-keptLines)
	}
	lines = slices.DeleteFunc(lines, func(l line) bool { return trailerLine.MatchString(messageOf(l.text)) })
	for i, l := range lines {
		lines[i].marker = markerOf(messageOf(l.text))
	}
	return lines
}

// messageOf returns what patterns are matched against: the start of a line, without its indent and relayPrefix.
func messageOf(text string) string {
	text = text[:min(len(text), lineBytes)]
	return strings.TrimSpace(text[len(relayPrefix.FindString(text)):])
}

// pickCauses returns the indexes of the lines that have the most telling kind of marker,
// and of the lines around them.
func pickCauses(lines []line) map[int]bool {
	best := noCause
	for _, l := range lines {
		if l.marker != nil {
			best = max(best, l.marker.kind)
		}
	}
	var marked []int
	for i, l := range lines {
		if l.marker != nil && l.marker.kind == best {
			marked = append(marked, i)
		}
	}
	if best == anyError {
		slices.Reverse(marked) // an early one was probably survived
	}
	picked, seen := map[int]bool{}, map[string]bool{}
	for _, at := range marked {
		l := lines[at]
		if seen[l.text] {
			continue
		}
		seen[l.text] = true
		var around []int
		for i := max(0, at-l.marker.before); i <= min(len(lines)-1, at+l.marker.after); i++ {
			if lines[i].part == l.part && !picked[i] {
				around = append(around, i)
			}
		}
		if len(picked)+len(around) > causeLines {
			break
		}
		for _, i := range around {
			picked[i] = true
		}
	}
	return picked
}

// shortenTracebacks keeps only the last frame of each Python traceback, which brings its
// exception close to its first line.
func shortenTracebacks(texts []string) (kept []string) {
	const frameLines = 3 // the place, the code and the carets under it
	indent := func(text string) int { return len(text) - len(strings.TrimLeft(text, " ")) }
	for i := 0; i < len(texts); i++ {
		kept = append(kept, texts[i])
		if !strings.HasSuffix(texts[i], "Traceback (most recent call last):") {
			continue
		}
		end := i + 1
		for end < len(texts) && indent(texts[end]) > indent(texts[i]) {
			end++
		}
		i = max(i, end-frameLines-1)
	}
	return kept
}

// shorten cuts a long line. It cuts between words or JSON values if it can, because part
// of a secret would no longer be recognised and redacted.
func shorten(text string) string {
	if len(text) <= lineBytes {
		return text
	}
	text = text[:lineBytes]
	if end := strings.LastIndexAny(text, " \t\""); end > 0 {
		text = text[:end]
	}
	return strings.ToValidUTF8(text, "") + " " + gap
}
