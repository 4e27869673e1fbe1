package ownership

import (
	"strings"
	"testing"
)

func TestDoubt(t *testing.T) {
	files := []string{"README.md", "docs/a.md", "lib/a", "src/auth/login.go", "src/lib/a"}
	for _, tt := range []struct{ entry, dir, want string }{
		{".", ".", ""},
		{"src", "src", ""},
		{"src/billing", ".", ""},
		{"docs/b.md", ".", ""},
		{"**/*.go", ".", ""},
		{".", "src", "whole repository"},
		{"**", "src", "is not src/**"},
		{"lib", "src", "is not src/lib"},
		{"auth", "src", "did you mean src/auth?"},
		{"scr", ".", "did you mean src?"},
		{"scr/**/*.go", ".", "did you mean src/**/*.go?"},
		{"src/Auth/login.go", ".", "did you mean src/auth/login.go?"},
		{`src\auth`, ".", "did you mean src/auth?"},
		{"src\r", ".", "did you mean src?"},
		{"source", ".", "there is no source"},
		{"src,new", ".", "repeat --own"},
		{"src, docs/", ".", "is a list"},
		{"src docs", ".", "is a list"},
	} {
		got, err := Doubt(tt.entry, tt.dir, files)
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, tt.want) || tt.want == "" && got != "" || (err != nil) != (tt.want == "is a list") {
			t.Errorf("%q in %s: got %q, want %q", tt.entry, tt.dir, got, tt.want)
		}
	}
}

func TestAnOwnedPathCannotExclude(t *testing.T) {
	for _, entry := range []string{"!docs", ":!docs", ":(exclude)docs", "^docs"} {
		if _, err := ParseTyped("/repo", entry); err == nil {
			t.Errorf("%s is accepted", entry)
		}
		if got, err := ParseTyped("/repo", "./"+entry); got != entry {
			t.Errorf("./%s gives %q, %v", entry, got, err)
		}
	}
}
