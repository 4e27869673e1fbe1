package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/test/modelapi"
)

// A terminal has a command running in it.
type terminal struct {
	w      *world
	master *os.File
	screen output
}

func (w *world) atTerminal(cmd *exec.Cmd) *terminal {
	w.t.Helper()
	master, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	w.noError(err)
	w.t.Cleanup(func() {
		master.Close() // which hangs up
		_ = cmd.Wait()
	})
	t := &terminal{w: w, master: master}
	go func() { _, _ = io.Copy(&t.screen, master) }()
	return t
}

// press types keys, and waits until want appears on the screen.
func (t *terminal) press(keys, want string) {
	t.w.t.Helper()
	seen := 0
	if keys != "" {
		seen = len(t.screen.String())
	}
	_, err := t.master.WriteString(keys)
	t.w.noError(err)
	t.w.eventually("the screen shows "+want, func() bool { return strings.Contains(t.screen.String()[seen:], want) }, &t.screen)
}

func TestSecretPrompt(t *testing.T) {
	for name, c := range map[string]struct{ keys, want, stored string }{
		"typed":       {madeUpKey + "x\x7f\r", "stored KEY", madeUpKey},
		"two lines":   {"made-up-first\rmade-up-second", "several lines", ""},
		"too long":    {strings.Repeat("made-up-", 600) + "\r", "too long for a terminal", ""},
		"nothing":     {"\x04", "is empty", ""},
		"interrupted": {"made-up-half\x03", "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			at := w.atTerminal(w.command("sh", "-c", `trap : INT; laneward secret set KEY; echo over; read -r next; echo "the shell got [$next]"`))
			at.press("", "value of KEY: ")
			at.press(c.keys, "over")
			at.press("echoed\r", "echoed\r\nthe shell got [echoed]")
			if w.contains(at.screen.String(), c.want); strings.Contains(at.screen.String(), "made-up") {
				t.Errorf("the value is on the screen:\n%s", &at.screen)
			}
			stored := ""
			if files, _ := filepath.Glob(filepath.Join(w.dir, "*/secrets/KEY")); len(files) > 0 { // the pattern is valid
				stored = w.read(files[0])
			}
			if stored != c.stored {
				t.Errorf("stored %q, want %q", stored, c.stored)
			}
		})
	}
}

func TestAgentAtATerminal(t *testing.T) {
	w := newAgentWorld(t, "claude", modelapi.Turn{Say: "Greetings."})
	at := w.atTerminal(w.command("laneward", slices.Concat([]string{"run", "a", "--agent", "claude"}, w.mapping, []string{"--", "claude", "Hello."})...))
	at.press("", "Greetings.")
	w.ok("stop", "a")
	if log := w.ok("net", "log", "a"); strings.Contains(log, "blocked:") {
		t.Error(log)
	}
}

func TestCodexAtATerminal(t *testing.T) {
	const recipe = "printenv CODEX_API_KEY | codex login --with-api-key && exec codex --dangerously-bypass-approvals-and-sandbox Hello."
	greeting := modelapi.Turn{Say: "Greetings."}
	w := newAgentWorld(t, "codex", greeting, greeting) // it also asks the model for a title
	at := w.atTerminal(w.command("laneward", slices.Concat([]string{"run", "a", "--agent", "codex"}, w.mapping, []string{"--", "sh", "-c", recipe})...))
	at.press("", "Trust and continue")
	w.eventually("Codex has an answer", func() bool {
		_, err := at.master.WriteString("\r") // repeated, in case Codex is not reading keys yet
		w.noError(err)
		return strings.Contains(at.screen.String(), greeting.Say)
	}, &at.screen)
	w.ok("stop", "a")
	w.offeredSearch(false)
	for _, host := range decode[netlog.Summary](w.world, w.ok("net", "log", "a", "--json")).Hosts {
		if host.Blocked > 0 && host.Host != "raw.githubusercontent.com" { // Codex looks for announcements there
			t.Errorf("the network log has %+v", host)
		}
	}
	w.ok("exec", "a", "--", "sh", "-c", "grep trusted ~/.codex/config.toml && test ! -e ~/.codex/packages")
}
