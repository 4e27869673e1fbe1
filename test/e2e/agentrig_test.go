package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laneward/laneward/internal/netgate/netlog"
	"github.com/laneward/laneward/test/modelapi"
)

// installedAgents returns the directory that holds the real agents.
var installedAgents = sync.OnceValues(func() (string, error) {
	install := exec.Command("../../scripts/install-agents")
	install.Stderr = os.Stderr
	dir, err := install.Output()
	return strings.TrimSpace(string(dir)), err
})

// An account is an API's host, and the variable that holds a person's key for it.
type account struct{ host, key string }

var (
	anthropicAccount = account{"api.anthropic.com", "ANTHROPIC_API_KEY"}
	openAIAccount    = account{"api.openai.com", "OPENAI_API_KEY"}
	googleAccount    = account{"generativelanguage.googleapis.com", "GEMINI_API_KEY"}

	usualAccounts = map[string]account{"claude": anthropicAccount, "codex": openAIAccount, "gemini": googleAccount, "opencode": anthropicAccount}
)

// An agentWorld has a real agent on its PATH, a key for it, and a mock of its API.
type agentWorld struct {
	*world
	name    string
	account account
	// program is the agent as npm installed it.
	program string
	api     *modelapi.Server
	mapping []string
}

func newAgentWorld(t *testing.T, name string, script ...modelapi.Turn) *agentWorld {
	t.Helper()
	w := &agentWorld{world: newWorld(t), name: name, api: &modelapi.Server{Key: madeUpKey, Script: script}}
	dir, err := installedAgents()
	if err != nil {
		t.Fatalf("scripts/install-agents: %v", err)
	}
	w.program = filepath.Join(dir, name)
	w.write("../brief.md", "Greet the reader.\n")
	w.env = append(w.env, "PATH="+dir+":"+bin+":"+os.Getenv("PATH"))
	w.useAccount(usualAccounts[name])
	return w
}

// useAccount puts the mock at the account's host, and gives the person that key alone.
func (w *agentWorld) useAccount(a account) {
	w.t.Helper()
	w.setKeys(a.key + "=" + madeUpKey)
	w.account, w.mapping = a, w.httpsSites(w.api, a.host)
}

// eachAgent runs a test with Claude Code and with Codex, which start sooner than the other two.
func eachAgent(t *testing.T, test func(t *testing.T, name string)) {
	t.Parallel()
	for _, name := range []string{"claude", "codex"} {
		t.Run(name, func(t *testing.T) { test(t, name) })
	}
}

// setKeys replaces the person's keys with these, given as NAME=VALUE.
func (w *agentWorld) setKeys(keys ...string) {
	w.env = slices.DeleteFunc(w.env, func(entry string) bool { return strings.HasSuffix(entry, "="+madeUpKey) })
	w.env = append(w.env, keys...)
}

// uninstall gives the world a PATH with every program of this machine but the agent.
func (w *agentWorld) uninstall() {
	w.t.Helper()
	links := w.t.TempDir()
	if err := os.Chmod(filepath.Dir(links), 0o755); err != nil { // for root's engine
		w.t.Fatal(err)
	}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		programs, _ := os.ReadDir(dir) // a PATH may name what does not exist
		for _, program := range programs {
			if name := program.Name(); name != w.name && !exists(links, name) {
				if err := os.Symlink(filepath.Join(dir, name), filepath.Join(links, name)); err != nil {
					w.t.Fatal(err)
				}
			}
		}
	}
	w.env = append(w.env, "PATH="+bin+":"+links)
}

// arguments run the agent in the lane "a", which owns src.
func (w *agentWorld) arguments(flags ...string) []string {
	return slices.Concat([]string{
		"run", "a", "--json", "--agent", w.name, "--brief", "../brief.md", "--own", "src", "--timeout", "3m",
	}, w.mapping, flags)
}

func (w *agentWorld) runAgent(flags ...string) report {
	w.t.Helper()
	return w.report(w.laneward(w.arguments(flags...)...))
}

// heard returns all that the model was sent.
func (w *agentWorld) heard() string {
	var all strings.Builder
	for _, r := range w.api.Requests() {
		all.WriteString(r.Body)
	}
	return all.String()
}

// metNoRefusal fails the test unless the lane's network log has only allowed requests, all to the API.
func (w *agentWorld) metNoRefusal() {
	w.t.Helper()
	hosts := decode[netlog.Summary](w.world, w.ok("net", "log", "a", "--json")).Hosts
	if len(hosts) != 1 || hosts[0].Host != w.account.host || hosts[0].Allowed == 0 || hosts[0].Blocked+hosts[0].Failed > 0 {
		w.t.Errorf("the network log has %+v", hosts)
	}
}

// refusedAtOnce fails the test unless the run is refused with that advice and leaves nothing.
func (w *agentWorld) refusedAtOnce(advice string) {
	w.t.Helper()
	r := w.laneward(w.arguments()...)
	w.contains(r.stderr, advice)
	if r.code != 2 || len(decode[[]report](w.world, w.ok("ls", "--json"))) != 0 || w.git("branch", "--list", "lane/*") != "" {
		w.t.Errorf("want exit code 2, no lane and no branch\n%s", r)
	}
}
