package agentfiles

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

const claudeDir = "${CLAUDE_CONFIG_DIR:-~/.claude}"

// person runs a script in a new HOME, in which `put FILE TEXT` writes a file, and returns a request for the default.
func person(t *testing.T, script string) Request {
	t.Helper()
	home := t.TempDir()
	cmd := exec.Command("sh", "-ec", `put() { mkdir -p "$(dirname "$1")"; printf -- "${2-x}" > "$1"; }; mkdir -p .claude/skills; `+script)
	cmd.Dir, cmd.Env = home, []string{"HOME=" + home, "PATH=/usr/bin:/bin"}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return Request{
		Entries: []string{Default}, Defaults: []string{claudeDir + "/CLAUDE.md", claudeDir + "/skills", claudeDir + "/agents"},
		HostEnv: cmd.Env, Forbidden: []string{home + "/state", ""},
		Known: func() (*secrets.Known, error) {
			known := &secrets.Known{}
			known.Add("DEPLOY", "made-up-value")
			return known, nil
		},
	}
}

// collect returns the text of each file by its place, and fails unless what was left out begins with leftOut, in order.
func collect(t *testing.T, r Request, leftOut ...string) map[string]string {
	t.Helper()
	result, err := Collect(r)
	if err != nil {
		t.Fatal(err)
	}
	if !slices.EqualFunc(result.LeftOut, leftOut, strings.HasPrefix) {
		t.Errorf("left out:\n%s\nwant:\n%s", strings.Join(result.LeftOut, "\n"), strings.Join(leftOut, "\n"))
	}
	texts := map[string]string{}
	for _, f := range result.Files {
		texts[f.Name] = string(f.Data)
		if isExecutable := f.Mode == 0o755; isExecutable != strings.HasSuffix(f.Name, ".sh") {
			t.Errorf("%s has the mode %v", f.Name, f.Mode)
		}
	}
	return texts
}

func wantPlaces(t *testing.T, texts map[string]string, want string) {
	t.Helper()
	if got := slices.Sorted(maps.Keys(texts)); !slices.Equal(got, strings.Fields(want)) {
		t.Errorf("got %q, want %q", got, strings.Fields(want))
	}
}

func TestLinksAreResolved(t *testing.T) {
	r := person(t, `put .dotfiles/.git/HEAD; put .dotfiles/rules.md rules; put .dotfiles/lib.sh; chmod 700 .dotfiles/lib.sh
		put .agents/skills/a/SKILL.md; put .agents/skills/a/.git/config; put .agents/skills/a/node_modules/m; put .claude/skills/.system/s
		ln -s ../.dotfiles/rules.md .claude/CLAUDE.md; ln -s ~/.dotfiles/lib.sh .agents/skills/a; ln -s . .agents/skills/a/self
		cd .claude/skills; ln -s ~/.agents/skills/a a; ln -s gone dangling; mkfifo fifo; ln -s loop loop`)
	got := collect(t, r, "~/.claude/skills/a/.git: no .git", "~/.claude/skills/a/node_modules: no node_modules",
		"~/.claude/skills/a/self: it leads to ~/.agents/skills/a, a directory above", "~/.claude/skills/dangling: it is a link that leads nowhere",
		"~/.claude/skills/fifo: it is a FIFO", "~/.claude/skills/loop: it cannot be read")
	wantPlaces(t, got, ".claude/CLAUDE.md .claude/skills/a/SKILL.md .claude/skills/a/lib.sh")
	if got[".claude/CLAUDE.md"] != "rules" {
		t.Errorf("got %q", got)
	}
}

func TestNoSecretComesAlong(t *testing.T) {
	const token = "q7Lm2Zr9Vb4Nk8Wd3Hs6Jf1C"
	for script, why := range map[string]string{
		`put ~/.ssh/config; ln -s ~/.ssh x`:                                            "x: it leads to ~/.ssh, which is named like a login",
		`put ../.credentials.json; ln -s ../.credentials.json x.md`:                    "x.md: it leads to ~/.claude/.credentials.json",
		`put ~/.config/.git; put ~/.config/unknown/session; ln -s ~/.config/unknown x`: "x: it leads to ~/.config/unknown, which may be",
		`put ~/.codex/AGENTS.md; put ~/.codex/history; ln -s ~/.codex x`:               "x: it leads to ~/.codex, which may be",
		`put ~/.bash_history; ln -s ~/.bash_history x.md`:                              "x.md: it leads to ~/.bash_history",
		`put ~/state/notes.md; ln -s ~/state/notes.md x.md`:                            "x.md: it is in Laneward's own files",
		`ln -s /proc/self/status x.md`:                                                 "x.md: it is in Laneward's own files or the kernel's",
		`ln -s ~ x`:                                                                    "x: it leads to /",
		`ln -s .. x`:                                                                   "x: it leads to ~/.claude, a directory above",
		`put x/.env A=b`:                                                               "x/.env: it is named like",
		`put x/deploy.pem`:                                                             "x/deploy.pem: it is named like",
		`put x/.env.example API_TOKEN=` + token:                                        "x/.env.example: it holds",
		`put x.md 'log in with made-up-value'`:                                         "x.md: it holds the value of your DEPLOY",
		`put x/examples/a.md AKIA` + strings.ToUpper(token[:16]):                       "x/examples/a.md: it holds an AWS key",
		`put x/run.py 'api_key = "` + token + `"'`:                                     "x/run.py: it holds what looks like a token",
		`put x/hooks/hooks.json {}`:                                                    "x/hooks/hooks.json: it sets hooks",
		`put x/settings.json '{"hooks": {"Stop": []}}'`:                                "x/settings.json: it sets hooks",
		`put x/.mcp.json '{"db": {"env": {"A": "b"}}}'`:                                "x/.mcp.json: it sets an MCP server",
		`put x.toml '[mcp_servers.db.http_headers]\nA = "b"'`:                          "x.toml: it sets an MCP server",
		`put x.md '---\n{name: x, hooks: {Stop: []}}\n---\n'`:                          "x.md: its front matter has",
		`put x.md '---\nx: &s {db: {env: {A: b}}}\nmcpServers: *s\n---\n'`:             "x.md: its front matter has",
		`put x.md '---\n  description: not: yaml\n  hooks:\n    Stop:\n---\n'`:         "x.md: its front matter has",
	} {
		t.Run(why, func(t *testing.T) {
			wantPlaces(t, collect(t, person(t, "cd .claude/skills; "+script), "~/.claude/skills/"+why), "")
		})
	}
}

func TestWhatOnlyLooksSecretComesAlong(t *testing.T) {
	r := person(t, `cd .claude/skills; put x/.env.example API_TOKEN=your-token-here; put x/credentials/how.md; put x/components.json '{"hooks": "@/hooks"}'
		put x/a.py 'token = os.environ["TOKEN"]'; put x/SKILL.md '---\ndescription: On hooks: all\nmcpServers:\n  - github\n---\nhooks:\n  env: x\n'`)
	wantPlaces(t, collect(t, r), `.claude/skills/x/.env.example .claude/skills/x/SKILL.md .claude/skills/x/a.py
		.claude/skills/x/components.json .claude/skills/x/credentials/how.md`)
}

func TestFrontMatterLosesHooksAndServersUnlessNamed(t *testing.T) {
	r := person(t, `put .claude/agents/a.md '---\r\nname: a\r\nhooks:\r\n  Stop:\r\n\r\n  - x\r\nmodel: m\r\n"mcpServers":\r\n- db:\r\n    headers: {A: b}\r\n---\r\nBody'`)
	got := collect(t, r, "hooks in the front matter of ~/.claude/agents/a.md", "mcpServers in the front matter")
	if want := "---\r\nname: a\r\nmodel: m\r\n---\r\nBody"; got[".claude/agents/a.md"] != want {
		t.Errorf("got %q", got)
	}
	r.Entries = append(r.Entries, "~/.claude/agents/a.md")
	if got := collect(t, r); !strings.Contains(got[".claude/agents/a.md"], "hooks:") {
		t.Errorf("got %q", got)
	}
}

func TestImports(t *testing.T) {
	r := person(t, `put dots/main.md "@style.md#top @someone me@near.md\nSee @~/notes/my\\\\ own.md\n@settings.json @~/.npmrc @near.md\n\140@code.md\140\n~~~\n@code.md\n~~~\n"
		ln -s ~/dots/main.md .claude/CLAUDE.md; put dots/style.md @CLAUDE.md; put dots/code.md; put dots/settings.json {}; put .npmrc; put .claude/near.md
		put "notes/my own.md" "@$HOME/notes/deep.md"; put notes/deep.md deep; ln -s main.md dots/CLAUDE.md`)
	got := collect(t, r, "~/.npmrc: it is named like")
	words := strings.Fields(got[".claude/CLAUDE.md"])
	imported := func(dir, word string) string {
		return strings.ReplaceAll(dir+strings.TrimPrefix(word, "@./"), "//", "/")
	}
	if len(got) != 6 || got[".claude/style.md"] != "@CLAUDE.md" || got[".claude/near.md"] == "" || words[0] != "@style.md#top" {
		t.Fatalf("got %q", got)
	}
	if own := got[imported(".claude/", words[4])]; got[imported(".claude/imported/", strings.Replace(own, "../", "", 1))] != "deep" {
		t.Errorf("an import of an import leads nowhere: %q", got)
	}
	if settings := imported(".claude/", words[5]); got[settings] != "{}" || !strings.Contains(settings, "/imported/") {
		t.Errorf("an import could be taken for settings: %q", got)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	r := person(t, `bom='\357\273\277'; cd .claude; put CLAUDE.md "$bom@style.md\r\n"; put style.md
		put agents/a.toml "$bom[hooks]\r\n"; put agents/b.JSON '{"mcpServers": {"db": {"env": {}}}}'; put agents/c.MD "$bom---\r\nhooks:\r\n---\r\n"`)
	got := collect(t, r, "~/.claude/agents/a.toml: it sets hooks", "~/.claude/agents/b.JSON: it sets an MCP server", "hooks in the front matter of ~/.claude/agents/c.MD")
	wantPlaces(t, got, ".claude/CLAUDE.md .claude/agents/c.MD .claude/style.md")
}

func TestEntries(t *testing.T) {
	r := person(t, `put .claude/CLAUDE.md usual; put .claude/skills/a/SKILL.md; put .claude/skills/b/SKILL.md; put work/CLAUDE.md work; put .claude/.credentials.json`)
	with := func(entries ...string) Request {
		changed := r
		changed.Entries = entries
		return changed
	}
	wantPlaces(t, collect(t, with()), "")
	wantPlaces(t, collect(t, with("~/work", "~/typo"), "~/typo: there is no such file"), "work/CLAUDE.md")
	wantPlaces(t, collect(t, with("~/.claude/.credentials.json"), "~/.claude/.credentials.json: it is named like"), "")
	got := collect(t, with(Default, "!~/.claude/skills/a", "~/work/CLAUDE.md:~/.claude/CLAUDE.md"))
	wantPlaces(t, got, ".claude/CLAUDE.md .claude/skills/b/SKILL.md")
	r.HostEnv = append(r.HostEnv, "CLAUDE_CONFIG_DIR=~/work")
	if moved := collect(t, r); got[".claude/CLAUDE.md"] != "work" || moved[".claude/CLAUDE.md"] != "work" || len(moved) != 1 {
		t.Errorf("got %q and %q", got, moved)
	}
	r.LaneEnv = []string{"CLAUDE_CONFIG_DIR=/home/lane/c"}
	wantPlaces(t, collect(t, r), "c/CLAUDE.md")

	for _, bad := range []string{"", "~", "~/", "skills", "/srv/skills", "~/../x", "~/a:/etc/a", "~/a:~/..", "$HOME/x", "~/a\n", "@defaults", "!", "~/a/*.md"} {
		if !fault.IsInput(CheckEntry(bad)) {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestLimits(t *testing.T) {
	r := person(t, `cd .claude/skills; put a/SKILL.md; truncate -s 1T a/model; put b/SKILL.md; (cd b; seq 1000 | xargs touch); put c/SKILL.md`)
	got := collect(t, r, "~/.claude/skills/a: it has more than 1000 files or 16 MiB", "~/.claude/skills/b: it has more than")
	wantPlaces(t, got, ".claude/skills/c/SKILL.md")
	if err := Check(r); err != nil {
		t.Error(err)
	}
	r.Entries = []string{"~/.claude/skills"}
	if err := Check(r); !fault.IsInput(err) || !strings.Contains(err.Error(), "more than 5000 files or 32 MiB, at ~/.claude/skills") {
		t.Errorf("got %v", err)
	}
}
