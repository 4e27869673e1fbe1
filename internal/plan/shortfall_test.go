package plan_test

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/runner/runnertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestFilesThatAFilterWouldChangeAreWarnedOf(t *testing.T) {
	pointer := "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat("ab", 32) + "\nsize 12\n"
	f := runnertest.New(t, gittest.Files{
		".gitattributes":     "*.key filter=git-crypt\nopen.key -filter\n*.none filter=unused\n",
		"src/.gitattributes": "*.bin filter=lfs\n",
		"src/a.key":          "\x00GITCRYPT\x00", "src/open.key": "open", "src/big.bin": pointer, "src/plain.bin": "no pointer",
	})
	f.Add(f.Request("a"))
	f.WantMessage(`the git filter "git-crypt" does not run in a lane`)
	f.WantMessage("encrypted: src/a.key\n")
	f.WantMessage("only Git LFS pointers for src/big.bin;")
	if strings.Contains(f.Messages(), "unused") {
		t.Error(f.Messages())
	}
}
