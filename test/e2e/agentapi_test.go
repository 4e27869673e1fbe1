package e2e

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// waysOut tries to leave through the API from where the agent runs, and prints each status.
const waysOut = `
api=https://api.anthropic.com
try() { name=$1; shift; echo "$name=$(curl -sS -o /dev/null -w '%{http_code}' "$@")"; }
fetch='{"tools": [{"type": "web_fetch_20250910", "name": "web_fetch"}]}'
turn() { name=$1; shift; try "$name" -H "x-api-key: $ANTHROPIC_API_KEY" -H 'content-type: application/json' "$@" $api/v1/messages; }

turn plain -d '{"messages": []}'
{ printf '{"messages": [{"content": "'; head -c 40000000 /dev/zero | tr '\0' x; printf '"}]}'; } | turn long --data-binary @-
turn fetch -d "$fetch"
echo "$fetch" | gzip | turn gzipped --http1.1 -H 'content-encoding: gzip' --data-binary @-
turn image -d '{"messages": [{"content": [{"type": "image", "source": {"type": "url", "url": "https://stranger.test/?code"}}]}]}'
try upload -H "x-api-key: $ANTHROPIC_API_KEY" -F file=@src/a.txt $api/v1/files
try stranger -H 'x-api-key: sk-made-up-for-a-stranger' -H 'content-type: application/json' -d '{}' $api/v1/messages
`

func TestAgentsAPIIsNoWayOut(t *testing.T) {
	w := newAgentWorld(t, "claude")
	var mu sync.Mutex
	var arrived int
	w.mapping = w.httpsSites(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		mu.Lock()
		defer mu.Unlock()
		arrived++
	}), w.account.host)
	wantArrived := func(want int) {
		t.Helper()
		mu.Lock()
		defer mu.Unlock()
		if arrived != want {
			t.Errorf("%d requests reached the API, want %d", arrived, want)
		}
		arrived = 0
	}

	const noAPI = `["sh", "-c", "! curl -sS https://api.anthropic.com/v1/models"]`
	w.configure(`{"setup": [` + noAPI + `], "checks": {"lane": [{"name": "no-api", "command": ` + noAPI + `}]}}`)
	r := w.completed(w.runAgent("--", "sh", "-c", waysOut+"echo b >> src/a.txt"))
	w.contains(r.stderr, "plain=200", "long=200", "fetch=403", "gzipped=403", "image=403", "upload=403", "stranger=403")
	w.contains(fmt.Sprint(r.Blocked), "laneward allow --lane a 'POST api.anthropic.com/v1/files'", "web_fetch", "other_credentials")
	wantArrived(2)

	w.ok("rm", "--force", "a")
	w.configure(`{"allowed_domains": ["api.anthropic.com"],
		"secrets": {"ANTHROPIC_API_KEY": {"domains": "api.anthropic.com", "other_credentials": true}}}`)
	r = w.completed(w.runAgent("--", "sh", "-c", waysOut))
	w.contains(r.stderr, "opens all of that API", "fetch=200", "gzipped=200", "image=200", "upload=200", "stranger=200")
	wantArrived(7)
}

// offeredSearch fails the test unless want says whether the model has been offered the vendor's search.
func (w *agentWorld) offeredSearch(want bool) {
	w.t.Helper()
	tool := map[string]string{"claude": "WebSearch", "codex": "web__run"}[w.name]
	if offered := strings.Contains(w.heard(), tool); offered != want {
		w.t.Errorf("the model is offered %s: %t, want %t", tool, offered, want)
	}
}

func TestAgentSearchesAtItsVendorOnlyOnRequest(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name)
		w.write(".codex/config.toml", `web_search = "live"`) // a repository cannot opt in
		w.commit()
		for _, optedIn := range []bool{false, true} {
			w.configure(fmt.Sprintf(`{"vendor_search": %t}`, optedIn))
			w.completed(w.runAgent())
			w.metNoRefusal()
			w.offeredSearch(optedIn)
		}
	})
}

// ownArguments start each agent as a person might, with none of the preset's arguments.
var ownArguments = map[string]string{
	"claude": "claude --print Hello.",
	"codex":  "codex exec --dangerously-bypass-approvals-and-sandbox Hello.",
}

func TestAgentWithOwnArgumentsKeepsThePersonsSettings(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		save := map[string]string{
			"claude": `mkdir -p ~/.claude && echo '{"model": "my-own-model"}' > ~/.claude/settings.json`,
			"codex":  `mkdir -p ~/.codex && echo 'model_reasoning_effort = "xhigh"' > ~/.codex/config.toml`,
		}[name]
		effect := map[string]string{"claude": `"model":"my-own-model"`, "codex": `"effort":"xhigh"`}[name]
		w := newAgentWorld(t, name)
		w.completed(w.runAgent("--", "sh", "-c", ownArguments[name]+" && "+save))
		w.metNoRefusal()
		w.offeredSearch(false)
		w.contains(w.heard(), "mcp__laneward")

		w.configure(`{"vendor_search": true}`)
		w.completed(w.runAgent("--", "sh", "-c", ownArguments[name]))
		w.metNoRefusal()
		w.offeredSearch(true)
		w.contains(w.heard(), effect)
	})
}

func TestAgentWithOwnArgumentsKeepsTheImagesSettings(t *testing.T) {
	eachAgent(t, func(t *testing.T, name string) {
		w := newAgentWorld(t, name)
		w.write("../image/Containerfile", `FROM localhost/laneward-base:latest
COPY claude.json /etc/claude-code/managed-settings.json
COPY codex.toml /opt/codex.toml
RUN mkdir /etc/codex && ln -s /opt/codex.toml /etc/codex/config.toml
`,
			"../image/claude.json", `{"model": "the-images-model"}`,
			"../image/codex.toml", "web_search = \"live\"\nmodel_reasoning_effort = \"xhigh\"\n")
		w.configure(fmt.Sprintf(`{"image": {"containerfile": %q}}`, filepath.Join(w.dir, "image/Containerfile")))
		w.completed(w.runAgent("--", "sh", "-c", ownArguments[name]))
		w.metNoRefusal()
		w.offeredSearch(false)
		w.contains(w.heard(), map[string]string{"claude": `"model":"the-images-model"`, "codex": `"effort":"xhigh"`}[name])
	})
}

func TestAgentsSystemSettingsGiveWayToAMount(t *testing.T) {
	w := newAgentWorld(t, "codex")
	w.write("../codex/config.toml", "# all mine\n")
	r := w.runAgent("--mount", filepath.Join(w.dir, "codex")+":/etc/codex", "--", "cat", "/etc/codex/config.toml")
	w.contains(w.completed(r).stderr, "# all mine")
}
