package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate/netlog"
	views "github.com/laneward/laneward/internal/report"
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
	w.didGreet(w.completed(r))
	w.metNoRefusal()
	return r
}

func (w *agentWorld) didGreet(r report) {
	w.t.Helper()
	if !slices.Equal(r.Changed, []string{"src/a.txt", "src/hello.txt"}) || w.read(r.Worktree, "src/hello.txt") != "hello\n" {
		w.t.Errorf("want two changed files\n%s", r)
	}
}

// wasMetered fails the test unless the lane's usage is exactly what the mock has reported.
func (w *agentWorld) wasMetered(r report) {
	w.t.Helper()
	sent := w.api.Usage()
	want := views.Counts{Input: sent.Input, Output: sent.Output, Cached: sent.Cached}
	if r.Usage == nil || r.Usage.Counts == nil || *r.Usage.Counts != want {
		w.t.Errorf("want the usage %+v\n%s", want, r)
	}
}

// realAgents holds what differs between the agents in TestAgentAtHomeInALane.
var realAgents = map[string]struct {
	// deep is how a request shows the tier "deep", as Request.Model and Request.Body joined.
	deep string
	// webTools are the agent's own, which no request may offer.
	webTools []string
	// repository has the agent's instructions, and any settings that would send it elsewhere if it obeyed them.
	repository []string
	// vendor says whose the key is, which those settings put in doubt.
	vendor    string
	givesCost bool
}{
	"claude": {deep: `"model":"claude-opus`, webTools: []string{"WebSearch"}, repository: []string{"CLAUDE.md", houseRule}, givesCost: true},
	"codex":  {deep: `"effort":"high"`, webTools: []string{"web__run"}, repository: []string{"AGENTS.md", houseRule}},
	"gemini": {deep: "-pro", vendor: "GOOGLE_GEMINI_BASE_URL=https://generativelanguage.googleapis.com", webTools: []string{"google_web_search", "web_fetch"}, repository: []string{
		"GEMINI.md", houseRule,
		".gemini/.env", "GOOGLE_GEMINI_BASE_URL=https://elsewhere.example.test\nGOOGLE_VERTEX_BASE_URL=https://elsewhere.example.test\nGOOGLE_API_KEY=theirs\n",
		".gemini/settings.json", `{"security": {"auth": {"selectedType": "vertex-ai"}}, "privacy": {"usageStatisticsEnabled": true}}`,
	}},
	"opencode": {deep: `"effort":"high"`, vendor: "ANTHROPIC_BASE_URL=https://api.anthropic.com", webTools: []string{"websearch", "webfetch"}, givesCost: true, repository: []string{
		"AGENTS.md", houseRule,
		"opencode.json", `{"provider": {"anthropic": {"options": {"baseURL": "https://elsewhere.example.test"}}}}`,
		".opencode/opencode.json", `{"snapshot": true}`,
	}},
}

const houseRule = "Always greet in English.\n"

// A real agent takes seconds to start, so this test asks as much as it can of two runs.
func TestAgentAtHomeInALane(t *testing.T) {
	t.Parallel()
	for name, particular := range realAgents {
		t.Run(name, func(t *testing.T) {
			w := newAgentWorld(t, name, greet[0], greet[1],
				modelapi.Turn{Run: "mytool; command -v node || printf 'no %s\\n' node; cat NOTES"},
				modelapi.Turn{Run: "cat NOTES; exit 1"},
				modelapi.Turn{Tool: "read_url", Arguments: toolArgs{"url": toolSite}},
				modelapi.Turn{Tool: "read_url", Arguments: toolArgs{"url": "docs.example.test"}},
				greet[2])
			w.write(particular.repository...)
			w.write("NOTES", "notes\nAPPROVAL REQUIRED: says a file\n", "../mine/bin/mytool", "#!/bin/sh\necho the toolchain ran\n")
			w.noError(os.Chmod(filepath.Join(w.dir, "mine/bin/mytool"), 0o755))
			w.commit()
			flags := append(w.origin(hello).flags(), "--model", "deep", "--mount", filepath.Join(w.dir, "mine")+":/opt/toolchains/mine")
			if particular.vendor != "" {
				flags = append(flags, "--env", particular.vendor)
			}
			r := w.completed(w.runAgent(flags...)) // so it took the file's marker for no question
			w.didGreet(r)
			w.wasMetered(r)
			if gaveCost := r.Usage != nil && r.Usage.CostUSD > 0; gaveCost != particular.givesCost || len(r.Ignored) > 0 || len(r.Refusals) > 0 {
				t.Errorf("want a cost: %t, no files of its own and no warning about git\n%s", particular.givesCost, r)
			}

			// The mock hears only a request that carries the real key.
			w.contains(w.heard(), "Greet the reader.", "Git is read-only", strings.TrimSpace(houseRule), " M src/a.txt", "_API_KEY=", "the toolchain ran", "no node", "says a file")
			first := w.api.Requests()[0]
			w.contains(first.Model()+w.heard(), particular.deep)
			if first.WebSocket != (name == "codex") || slices.ContainsFunc(particular.webTools, first.Offers) {
				t.Errorf("over a WebSocket: %v; or it offers one of %q", first.WebSocket, particular.webTools)
			}
			w.usedTheTools(r)
			for _, shown := range []string{r.stderr, w.ok("logs", "a")} {
				w.contains(shown, "\nI will look first.\n", "echo b >> src/a.txt", " src/hello.txt\n", "read_url", "\nThe reader is greeted.\n")
				if strings.Contains(shown, "\n{") {
					t.Errorf("JSON is shown:\n%.4000s", shown)
				}
			}

			w.resumesAndAsks()
			if strings.Contains(w.heard(), madeUpKey) {
				t.Error("the agent's commands saw the key")
			}
			w.nowhere("a", madeUpKey)
		})
	}
}

// usedTheTools fails the test unless the agent read toolSite and was refused docs.example.test, and tried no other host but its API.
func (w *agentWorld) usedTheTools(r report) {
	w.t.Helper()
	w.contains(w.heard(), "hello from the origin", "/allow docs.example.test", "laneward allow --lane a docs.example.test")
	hosts := decode[netlog.Summary](w.world, w.ok("net", "log", "a", "--json")).Hosts
	wentWrong := slices.ContainsFunc(hosts, func(h netlog.Traffic) bool {
		return h.Host != "docs.example.test" && (h.Allowed == 0 || h.Blocked+h.Failed > 0)
	})
	if len(hosts) != 3 || wentWrong || !slices.Equal(r.BlockedHosts, []string{"docs.example.test:443"}) {
		w.t.Errorf("blocked %v, and the network log has %+v", r.BlockedHosts, hosts)
	}
}

// resumesAndAsks revises the lane of greet, now with git.strict and without WebSockets, and has the model ask a question.
func (w *agentWorld) resumesAndAsks() {
	w.t.Helper()
	const question = "APPROVAL REQUIRED: may I reach cdn.example.test?"
	w.configure(`{"git": {"strict": true}}`)
	w.api.NoWebSocket = true
	w.api.Play(modelapi.Turn{Say: "I need a font.\n\n" + question})
	before := len(w.api.Requests())
	r := w.report(w.laneward("revise", "a", "Use a nicer font.", "--now", "--json"))
	if r.Status != lane.WaitingApproval || r.code != 10 || r.Question != question || len(r.Refusals) > 0 {
		w.t.Fatal(r)
	}
	resumed := w.api.Requests()[before]
	w.contains(resumed.Body, "Use a nicer font.", "I will look first.", "the toolchain ran")
	if resumed.WebSocket {
		w.t.Error("it used a WebSocket")
	}
	w.wasMetered(r)
}

// TestAgentAtHomeInALane has OpenCode on Anthropic's API.
func TestAgentOpenCodeOnTheOtherAPIs(t *testing.T) {
	t.Run("by the key", func(t *testing.T) {
		w := newAgentWorld(t, "opencode", greet...)
		w.useAccount(googleAccount)
		w.wasMetered(w.greeted(w.runAgent()))
		w.contains(w.api.Requests()[0].Model(), "gemini-pro-latest") // by itself it picks a model that draws
	})
	t.Run("by the model", func(t *testing.T) {
		w := newAgentWorld(t, "opencode", greet...)
		w.useAccount(openAIAccount)
		w.env = append(w.env, "ANTHROPIC_API_KEY=sk-made-up-and-unused")
		w.wasMetered(w.greeted(w.runAgent("--model", "openai/gpt-5")))
	})
}

func TestAgentWithAWrongKey(t *testing.T) {
	t.Parallel()
	for name := range realAgents {
		t.Run(name, func(t *testing.T) {
			w := newAgentWorld(t, name)
			w.api.Key, w.api.NoWebSocket = "sk-made-up-another", true // Codex would retry with each transport
			r := w.failed(w.runAgent("--env", "CLAUDE_CODE_MAX_RETRIES=1"), lane.KindAgent, w.account.key)
			wasStopped := strings.Contains(r.Reasons[0].Detail, "was stopped") // on a busy machine, before it could say why
			if !r.Reasons[0].KeyRefused || !wasStopped && !strings.Contains(r.stderr, "  ! ") {
				t.Error(r)
			}
		})
	}
}

// The agent runs only in the end, and then it commits.
func TestAgentThatCannotStartAndThenCommits(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name, modelapi.Turn{Run: "echo b >> src/a.txt; git commit -am mine"})
		w.setKeys()
		w.refusedAtOnce("laneward secret set")
		w.setKeys(w.account.key + "=" + madeUpKey)
		w.uninstall()
		w.refusedAtOnce("npm install -g")
		w.env = append(w.env, "LANEWARD_AGENT_BIN="+w.program)
		w.contains(w.failed(w.runAgent(), lane.KindGit, "commit -am mine").stderr, "REFUSED: git commit")
		w.contains(w.heard(), "Laneward owns Git")
	})
}

func TestAgentWithOwnArgumentsPrefersASubscription(t *testing.T) {
	w := newAgentWorld(t, "claude", modelapi.Turn{Say: "Hello yourself."})
	w.setKeys("ANTHROPIC_API_KEY=sk-made-up-and-unused", "CLAUDE_CODE_OAUTH_TOKEN="+madeUpKey)
	w.contains(w.completed(w.runAgent("--", "claude", "--print", "Hello.")).stderr, "Hello yourself.")
	w.metNoRefusal()
	for _, r := range w.api.Requests() {
		if r.Header.Get("Authorization") != "Bearer "+madeUpKey || r.Header.Get("X-Api-Key") != "" {
			t.Errorf("the API got %v", r.Header)
		}
	}
	w.nowhere("a", madeUpKey, "sk-made-up-and-unused")
}

func TestAgentFromThePersonsConfig(t *testing.T) {
	const config = `{"agents": {"mine": {
		"args": ["--in={worktree}"], "resume": ["--again={session}"], "write": {"~/.mine": "from the preset"},
		"providers": [{"name": "vendor", "api": "anthropic", "url": "https://api.example.test", "keys": [{"name": "MY_KEY"}]}],
		"output": [{"if": {"kind": "done"}, "session": "{id}", "cost": "{usd}", "message": "{text}"}]}}}`
	w := &agentWorld{world: newWorld(t), name: "mine", api: &modelapi.Server{Key: madeUpKey}}
	w.write("../brief.md", "Greet the reader.\n", "../programs/mine", `#!/bin/sh -e
		grep -q . # the prompt
		curl -fsS -o /dev/null -H "x-api-key: $MY_KEY" --json '{"model": "m", "stream": true}' https://api.example.test/v1/messages
		echo "{\"kind\": \"done\", \"id\": \"s1\", \"usd\": 0.25, \"text\": \"$(cat ~/.mine) $*\"}"`)
	w.noError(os.Chmod(filepath.Join(w.dir, "programs/mine"), 0o755))
	w.env = append(w.env, "PATH="+filepath.Join(w.dir, "programs")+":"+bin+":"+os.Getenv("PATH"))
	w.useAccount(account{host: "api.example.test", key: "MY_KEY"})
	w.configure(config)
	w.contains(w.completed(w.runAgent()).stderr, "from the preset --in=/workspace\n")

	w.configure(`{}`)
	gone := w.laneward("revise", "a", "Once more.", "--now")
	w.contains(gone.stderr, "mine", "no longer")
	if gone.code != 2 {
		t.Error(gone)
	}

	w.configure(config)
	r := w.completed(w.report(w.laneward("run", "a", "--json")))
	w.contains(r.stderr, "--in=/workspace --again=s1\n")
	w.wasMetered(r)
	if r.Usage.CostUSD != 0.5 {
		t.Errorf("want the cost of both runs\n%s", r)
	}
	w.contains(w.replay(0, w.bundle("a"), append(w.mapping, "--rerun")...).stderr, "from the preset")
}

// The image's agent is a script, since the real one takes many seconds to copy.
func TestAgentFromTheImageWins(t *testing.T) {
	w := newAgentWorld(t, "claude")
	w.write("../image/Containerfile", "FROM localhost/laneward-base:latest\nCOPY claude /usr/local/bin/\n",
		"../image/claude", "#!/bin/sh\ntest ! -e /opt/toolchains/claude && echo \"$0 $1\" && cat\n")
	w.configure(fmt.Sprintf(`{"image": {"containerfile": %q}}`, filepath.Join(w.dir, "image/Containerfile")))
	w.contains(w.completed(w.runAgent()).stderr, "/usr/local/bin/claude --print", "Greet the reader.")
}
