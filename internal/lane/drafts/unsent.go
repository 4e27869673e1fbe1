package drafts

import (
	"encoding/json"
	"strings"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/util/plain"
)

// The names of a lane's values, as drafts.js and answers.js of the dashboard give them.
const (
	noteName      = "note"
	sentName      = "sent"
	commentPrefix = "comment-"
	answerPrefix  = "answer-"
)

// Unsent names what the person has written to a lane and not sent,
// such as "2 comments" and "a revision". Blank text is left out.
func Unsent(l *lane.Lane) (names []string, err error) {
	values, err := Load(l.Dir)
	if err != nil {
		return nil, err
	}
	values.dropArrived(l)
	comments, answers := 0, 0
	for name, value := range values {
		switch {
		case isBlank(value):
		case strings.HasPrefix(name, commentPrefix):
			comments++
		case strings.HasPrefix(name, answerPrefix):
			answers++
		}
	}
	if comments > 0 {
		names = append(names, plain.Count(comments, "comment"))
	}
	if note, found := values[noteName]; found && !isBlank(note) {
		names = append(names, "a revision")
	}
	if answers > 0 {
		names = append(names, plain.Count(answers, "answer"))
	}
	return names, nil
}

// isBlank reports whether a value holds no text of the person's. One of an unknown shape may hold some.
func isBlank(value json.RawMessage) bool {
	w, known := writtenIn(value)
	return known && strings.TrimSpace(w.Text) == "" && w.latest() == ""
}

// written is the person's text in a note, a comment or an answer.
type written struct {
	Text string `json:"text"`
	// Typed is what the field of a comment holds. It is nil unless that is open.
	Typed *string `json:"typed"`
}

// writtenIn reads a value, and reports whether it knows its shape.
func writtenIn(value json.RawMessage) (w written, known bool) {
	if json.Unmarshal(value, &w.Text) == nil { // a note is only its text
		return w, true
	}
	err := json.Unmarshal(value, &w)
	return w, err == nil
}

// latest returns the text that the dashboard would send.
func (w written) latest() string {
	if w.Typed != nil {
		return strings.TrimSpace(*w.Typed)
	}
	return strings.TrimSpace(w.Text)
}
