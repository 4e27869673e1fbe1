package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/test/modelapi"
)

func TestAgentGetsThePersonsFiles(t *testing.T) {
	const leftOut = "agent_files leaves out"
	w := newAgentWorld(t, "claude", modelapi.Turn{Run: "~/.claude/skills/ferns/water; echo b >> src/a.txt"})
	w.write("../dotfiles/CLAUDE.md", "Answer in haiku.\n@tone.txt\n", "../dotfiles/tone.txt", "Be gentle.\n",
		"../dotfiles/skills/ferns/SKILL.md", "---\nname: ferns\ndescription: Waters the ferns\n---\nRun water.\n",
		"../dotfiles/skills/ferns/water", "#!/bin/sh\necho watered $((6*7))\n", "../dotfiles/skills/ferns/notes.md", "my key is "+madeUpKey)
	if err := os.Symlink("dotfiles", filepath.Join(w.dir, "claude")); err != nil {
		t.Fatal(err)
	}
	const without = `["sh", "-c", "test ! -e ~/.claude/CLAUDE.md"]`
	w.configure(`{"setup": [` + without + `], "checks": {"lane": [{"name": "without", "command": ` + without + `}]}}`)

	r := w.completed(w.runAgent())
	w.contains(w.heard(), "Answer in haiku.", "Be gentle.", "Waters the ferns", "watered 42")
	w.contains(r.stderr, leftOut, "notes.md: it holds the value of your ANTHROPIC_API_KEY")
	if len(r.Refusals) > 0 || exists(r.Worktree, "../home/.claude/skills") {
		t.Errorf("want no refused git call, and no skill left in HOME\n%s", r)
	}

	w.write("../dotfiles/CLAUDE.md", "Answer in prose.\n")
	again := w.sh("a", "grep prose ~/.claude/CLAUDE.md; test ! -e ~/.claude/imported; ls ~/.claude/projects/*/*.jsonl")
	if again.code != 0 || strings.Contains(again.stderr, leftOut) {
		t.Errorf("want the new instructions beside the agent's session, and no second warning\n%s", again)
	}
}
