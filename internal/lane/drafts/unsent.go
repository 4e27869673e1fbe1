package drafts

import (
	"encoding/json"
	"strings"

	"github.com/laneward/laneward/internal/util/plain"
)

// The names of a lane's values, as drafts.js and answers.js of the dashboard give them.
const (
	noteName      = "note"
	commentPrefix = "comment-"
	answerPrefix  = "answer-"
)

// Unsent names what the person has written to the lane with that directory and not sent,
// such as "2 comments" and "a revision". Blank text is left out.
func Unsent(laneDir string) (names []string, err error) {
	values, err := Load(laneDir)
	if err != nil {
		return nil, err
	}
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
	var note string
	if json.Unmarshal(value, &note) == nil {
		return strings.TrimSpace(note) == ""
	}
	var written struct {
		Text string `json:"text"`
		// Typed is what the field of an open comment holds.
		Typed string `json:"typed"`
	}
	return json.Unmarshal(value, &written) == nil && strings.TrimSpace(written.Text+written.Typed) == ""
}
