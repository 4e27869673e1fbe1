package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/shim"
	"github.com/laneward/laneward/test/modelapi"
)

// greet changes files through the shell and through the agent's own tool, and
// shows the model all that the agent's process holds.
var greet = []modelapi.Turn{
	{Say: "I will look first.", Run: "echo b >> src/a.txt; git status --short; env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline 2>/dev/null | tr '\\0' '\\n' | sort -u"},
	{Create: "/workspace/src/hello.txt", Content: "hello"},
	{Say: "The reader is greeted."},
}

// greeted fails the test unless the lane completed with the work of greet.
func (w *agentWorld) greeted(r report) report {
	w.t.Helper()
	w.completed(r)
	if !slices.Equal(r.Changed, []string{"src/a.txt", "src/hello.txt"}) || w.read(r.Worktree, "src/hello.txt") != "hello\n" || len(r.BlockedHosts) > 0 {
		w.t.Errorf("want two changed files and no blocked host\n%s", r)
	}
	w.metNoRefusal()
	return r
}

func TestAgentWorksWithoutItsKey(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name, greet...)
		r := w.greeted(w.runAgent("--model", "deep"))

		// The mock hears only a request that carries the real key.
		w.contains(w.heard(), "Greet the reader.", "Git is read-only", " M src/a.txt", "_API_KEY=", map[string]string{"claude": `"model":"claude-opus`, "codex": `"effort":"high"`}[name])
		if strings.Contains(w.heard(), madeUpKey) {
			t.Error("the agent's commands saw the key")
		}
		w.nowhere("a", madeUpKey)
		if got := w.api.Requests()[0].WebSocket; got != (name == "codex") {
			t.Errorf("over a WebSocket: %v", got)
		}

		for _, shown := range []string{r.stderr, w.ok("logs", "a")} {
			w.contains(shown, "\nI will look first.\n", "echo b >> src/a.txt", " src/hello.txt\n", "\nThe reader is greeted.\n")
			if strings.Contains(shown, `"type":`) {
				t.Errorf("JSON is shown:\n%.4000s", shown)
			}
		}

		// What it asks git by itself is refused only if no agent may ask that.
		for line := range strings.Lines(w.read(r.LogDir, "a.git-guard.jsonl")) {
			argv := decode[lane.Refusal](w.world, line).Argv
			for len(argv) > 2 && argv[0] == "-c" {
				argv = argv[2:]
			}
			if (shim.Policy{}).Decide(shim.Call{Args: argv}).Action == shim.Run {
				t.Errorf("a read was refused for its settings: %s", line)
			}
		}
	})
}

func TestAgentWithoutWebSocket(t *testing.T) {
	w := newAgentWorld(t, "codex", greet...)
	w.api.NoWebSocket = true
	w.greeted(w.runAgent())
	if w.api.Requests()[0].WebSocket {
		t.Error("it used a WebSocket")
	}
}

func TestAgentPrefersASubscription(t *testing.T) {
	w := newAgentWorld(t, "claude", greet...)
	w.setKeys("ANTHROPIC_API_KEY=sk-made-up-and-unused", "CLAUDE_CODE_OAUTH_TOKEN="+madeUpKey)
	w.greeted(w.runAgent())
	for _, r := range w.api.Requests() {
		if r.Header.Get("Authorization") != "Bearer "+madeUpKey || r.Header.Get("X-Api-Key") != "" {
			t.Errorf("the API got %v", r.Header)
		}
	}
	w.nowhere("a", madeUpKey, "sk-made-up-and-unused")
}

func TestAgentWithAWrongKey(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name)
		w.api.Key, w.api.NoWebSocket = "sk-made-up-another", true // Codex would retry with each transport
		w.contains(w.failed(w.runAgent("--env", "CLAUDE_CODE_MAX_RETRIES=1"), lane.KindAgent, "code 1").stderr, "  ! ", "401")
	})
}

func TestAgentThatCannotStart(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name)
		w.setKeys()
		w.refusedAtOnce("laneward secret set")
		w.setKeys(w.preset.UsualProvider().Keys[0].Name + "=" + madeUpKey)
		w.uninstall()
		w.refusedAtOnce("npm install -g")
		w.env = append(w.env, "LANEWARD_AGENT_BIN="+w.program)
		w.completed(w.runAgent())
	})
}

// The image's agent is a script, since the real one takes many seconds to copy.
func TestAgentFromTheImageWins(t *testing.T) {
	w := newAgentWorld(t, "claude")
	w.write("../image/Containerfile", "FROM localhost/laneward-base:latest\nCOPY claude /usr/local/bin/\n",
		"../image/claude", "#!/bin/sh\ntest ! -e /opt/toolchains/claude && echo \"$0 $1\" && cat\n")
	w.configure(fmt.Sprintf(`{"image": {"containerfile": %q}}`, filepath.Join(w.dir, "image/Containerfile")))
	w.contains(w.completed(w.runAgent()).stderr, "/usr/local/bin/claude --print", "Greet the reader.")
}

func TestAgentUnderStrictGit(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name, greet...)
		w.configure(`{"git": {"strict": true}}`)
		r := w.greeted(w.runAgent())
		w.contains(w.read(r.LogDir, "a.git-guard.jsonl"), `"core.hooksPath=/dev/null"`)
	})
}

func TestAgentThatCommits(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name, modelapi.Turn{Run: "echo b >> src/a.txt; git commit -am mine"})
		w.contains(w.failed(w.runAgent(), lane.KindGit, "commit -am mine").stderr, "REFUSED: git commit")
		w.contains(w.heard(), "Laneward owns Git")
	})
}

func TestAgentAsksForApproval(t *testing.T) {
	const question = "APPROVAL REQUIRED: may I reach cdn.example.test?"
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name, modelapi.Turn{Say: "I need a font.\n\n" + question})
		if r := w.runAgent(); r.Status != lane.WaitingApproval || r.code != 10 || r.Question != question {
			t.Error(r)
		}
	})
}

func TestAgentReadsAMarkerAndAsksNothing(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name, modelapi.Turn{Run: "cat NOTES"}, modelapi.Turn{Run: "cat NOTES; exit 1"})
		w.write("NOTES", "notes\nAPPROVAL REQUIRED: says a file\n")
		w.commit()
		w.completed(w.runAgent())
		w.contains(w.heard(), "says a file")
	})
}

func TestAgentWithThePersonsOwnArguments(t *testing.T) {
	w := newAgentWorld(t, "claude", modelapi.Turn{Say: "Hello yourself."})
	w.contains(w.completed(w.runAgent("--", "claude", "--print", "Hello.")).stderr, "Hello yourself.")
}
