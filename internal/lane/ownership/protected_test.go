package ownership

import "testing"

func TestProtectedFilesAreOwnedOnlyByName(t *testing.T) {
	for _, tt := range []struct {
		file        string
		wide, named []string
	}{
		{".laneward/project.json", []string{".", "**", "**/*.json", "*/project.json", ".*/**"}, []string{".laneward", ".laneward/project.json", ".laneward/*.json"}},
		{".github/workflows/ci.yml", []string{".", "**/*.yml", "**/ci.yml"}, []string{".github", ".github/workflows", ".github/workflows/*.yml"}},
		{"web/.vscode/tasks.json", []string{"web", "web/**"}, []string{"web/.vscode", "**/.vscode"}},
		{".VSCode/tasks.json", []string{"."}, []string{".VSCode"}},
		{"web/.envrc", []string{"web", "web/.*"}, []string{"web/.envrc"}},
		{"app.code-workspace", []string{"*"}, []string{"app.code-workspace"}},
		{"docs/AGENTS.md", []string{"docs", "**/*.md"}, []string{"docs/AGENTS.md"}},
		{".claude/skills/.envrc", []string{".claude"}, []string{".claude/skills/.envrc"}},
		{".github", []string{"."}, []string{".github"}}, // a link in the directory's place
		{".github/CODE_OF_CONDUCT.md", nil, []string{"."}},
		{"fixtures/.github/workflows/ci.yml", nil, []string{"."}},
		{"agents.md", []string{"."}, []string{"agents.md"}},
		{"docs/agents.md", nil, []string{"docs"}},
		{"src/claude.go", nil, []string{"."}},
	} {
		for _, entry := range tt.wide {
			if !(Owned{entry}).Owns(tt.file) || DefaultProtected.Owns(Owned{entry, "elsewhere/" + tt.file}, tt.file) {
				t.Errorf("%s should match %s, and not own it", entry, tt.file)
			}
		}
		for _, entry := range tt.named {
			if !DefaultProtected.Owns(Owned{".", entry}, tt.file) {
				t.Errorf("%s does not own %s", entry, tt.file)
			}
		}
	}
}

func TestProtectionFollowsLinks(t *testing.T) {
	p := DefaultProtected.Through(map[string]string{
		".laneward/project.json": "../config/a.json", "config/a.json": "b.json", "config/b.json": "a.json",
		".vscode": "editor", ".envrc": "/etc/envrc", ".claude": ".", "latest": "src",
	})
	for file, want := range map[string]bool{"config/b.json": false, "editor/tasks.json": false, "config/c.json": true, "src/a": true} {
		if got := p.Owns(Owned{".", "config"}, file); got != want {
			t.Errorf("%s: owned is %v", file, got)
		}
	}
}
