package language

import (
	"slices"
	"strings"
	"testing"
)

func TestALockFilesURLsAreReadOnly(t *testing.T) {
	for url, want := range map[string][]string{
		"https://me:hunter2@npm.example.test:8443/a/-/a-1.tgz#00": {"GET,HEAD npm.example.test:8443"},
		"https://codeload.github.com/org/a/tar.gz/00":             {"GET,HEAD codeload.github.com/org/a"},
		"https://git.example.test/org/a.git#00":                   {"GET,HEAD git.example.test", "POST git.example.test/org/a.git/git-upload-pack"},
		"git+https://git.example.test/a.git#00":                   {"GET,HEAD git.example.test", "POST git.example.test/a.git/git-upload-pack"},
		"https://gitlab.com/org/a#00":                             {"GET,HEAD gitlab.com", "POST gitlab.com/org/a/git-upload-pack", "POST gitlab.com/org/a.git/git-upload-pack"},
		"git+ssh://git@git.example.test/a.git#00":                 nil,
		"https://*.example.test/a.tgz":                            nil,
	} {
		twice := strings.Repeat("a@1:\r\n  resolved \""+url+"\"\r\n", 2)
		if got := yarnLockEntries(twice); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}
