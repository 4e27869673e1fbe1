package drafts

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
)

// A sending is the dashboard's record of the note and comments that it last sent as one revision.
type sending struct {
	Text string `json:"text"`
	// Revisions is how many the lane had before.
	Revisions int    `json:"revisions"`
	Note      string `json:"note"`
	// Comments has their texts, by name.
	Comments map[string]string `json:"comments"`
}

// dropArrived deletes the values that the lane has received, and that have not been edited since.
// The dashboard deletes them too, but its tab may be closed before it can.
func (v Values) dropArrived(l *lane.Lane) {
	for _, decision := range l.Decisions {
		v.dropIfItSays(answerPrefix+decision.ID, decision.Answer)
	}
	var sent sending
	if json.Unmarshal(v[sentName], &sent) != nil || !sent.hasReached(l) {
		return
	}
	v.dropIfItSays(noteName, sent.Note)
	for name, text := range sent.Comments {
		v.dropIfItSays(name, text)
	}
}

func (s sending) hasReached(l *lane.Lane) bool {
	if s.Revisions < 0 || s.Revisions > len(l.Revisions) {
		return false
	}
	return slices.ContainsFunc(l.Revisions[s.Revisions:], func(r lane.Revision) bool { return r.Text == s.Text })
}

func (v Values) dropIfItSays(name, text string) {
	if w, known := writtenIn(v[name]); known && w.latest() == strings.TrimSpace(text) {
		delete(v, name)
	}
}
