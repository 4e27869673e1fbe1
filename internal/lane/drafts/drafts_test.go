package drafts

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestUnsentNamesOnlyWhatHasText(t *testing.T) {
	for file, want := range map[string]string{
		`{}`:   "",
		`null`: "",
		`{"note": " \n", "comment-1": {"text": "", "typed": " ", "quote": ["+code"]}, "answer-a:1": {"question": "Which?", "text": " "}}`: "",
		`{"sent": {"text": "Thanks"}}`:                      "",
		`{"note": "Shorter"}`:                               "a revision",
		`{"comment-1": {"text": "", "typed": "Half a th"}}`: "1 comment",
		`{"comment-1": {"text": "Saved", "typed": ""}, "comment-2": ["an unknown shape"]}`: "2 comments",
		`{"answer-a:1": {"text": "Blue"}, "note": "Shorter", "comment-1": {"text": "No"}}`: "1 comment, a revision, 1 answer",
	} {
		dir := t.TempDir()
		if err := os.WriteFile(Path(dir), []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		names, err := Unsent(&lane.Lane{Dir: dir})
		if got := strings.Join(names, ", "); got != want || err != nil {
			t.Errorf("%s: got %q, %v", file, got, err)
		}
	}
}

func TestUnsentLeavesOutOnlyWhatHasArrivedAsItIs(t *testing.T) {
	l := &lane.Lane{
		Dir:       t.TempDir(),
		Revisions: []lane.Revision{{Text: "Earlier"}, {Text: "All"}},
		Decisions: []lane.Decision{{ID: "a:1", Answer: "Blue"}},
	}
	const both = `"note": "Shorter ", "comment-1": {"text": "", "typed": "No"}`
	sent := func(text string, revisions int) string {
		return fmt.Sprintf(`, "sent": {"text": %q, "revisions": %d, "note": "Shorter ", "comments": {"comment-1": "No"}}`, text, revisions)
	}
	for name, tc := range map[string]struct{ values, want string }{
		"arrived":                   {both + sent("All", 1), ""},
		"lost on the way":           {both + sent("Other", 1), "1 comment, a revision"},
		"like an earlier revision":  {both + sent("Earlier", 1), "1 comment, a revision"},
		"a count that cannot be":    {both + sent("All", 3), "1 comment, a revision"},
		"edited since":              {`"note": "Longer", "comment-1": {"text": "No", "typed": "Not so"}` + sent("All", 1), "1 comment, a revision"},
		"an answer that arrived":    {`"answer-a:1": {"text": "Blue\n"}`, ""},
		"answered otherwise":        {`"answer-a:1": {"text": "Red"}`, "1 answer"},
		"for the question after it": {`"answer-a:2": {"text": "Blue"}`, "1 answer"},
	} {
		if err := os.WriteFile(Path(l.Dir), []byte("{"+tc.values+"}"), 0o600); err != nil {
			t.Fatal(err)
		}
		names, err := Unsent(l)
		if got := strings.Join(names, ", "); got != tc.want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}
