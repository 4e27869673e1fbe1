package drafts

import (
	"os"
	"strings"
	"testing"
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
		names, err := Unsent(dir)
		if got := strings.Join(names, ", "); got != want || err != nil {
			t.Errorf("%s: got %q, %v", file, got, err)
		}
	}
}
