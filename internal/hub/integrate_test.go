package hub

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

// startIntegration returns the path of a new integration.
func (f *fixture) startIntegration(body string) string {
	f.t.Helper()
	return "/integrations/" + parse[integration](f.expect(http.StatusAccepted, "POST /integrations", body)).ID
}

func (f *fixture) awaitIntegration(path string) answer {
	f.t.Helper()
	for {
		if got := f.get(path); parse[integration](got).Done {
			return got
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func TestIntegrateAndApply(t *testing.T) {
	f := newFixture(t)
	gittest.Commit(t, f.lanes.Repo, gittest.Files{config.ProjectFile: `{"checks": {"lane": [{"name": "test", "command": ["exit", "0"]}]}}`})
	f.run("write src/a.txt new")
	f.lanes.Run(f.lanes.Request("b", "write src/b.txt new"))

	f.awaitIntegration(f.startIntegration(`{"lanes": ["a"]}`)).has(`"status":"passed"`, `"check_runs":1`, `"applied":false`, `"run 1: HEAD with a"`)
	f.awaitIntegration(f.startIntegration(`{"lanes": ["a"], "apply": true}`)).has(`"check_runs":0`, `"applied":true`)
	f.expect(http.StatusOK, "POST /lanes/b/apply", "").has(`"is_judged_tree":false`, `"checkout_differs":["src/a.txt"]`, "laneward integrate")
	f.awaitIntegration(f.startIntegration(fmt.Sprintf(`{"repo": %q}`, f.lanes.Repo))).has(`"in_checkout":["a","b"]`, `"check_runs":1`)
}

func TestBadIntegrations(t *testing.T) {
	f := newFixture(t)
	f.run("exit 1")
	f.expect(http.StatusBadRequest, "POST /integrations", `{}`).has(`"field":"lanes"`)
	f.expect(http.StatusBadRequest, "POST /integrations", `{"repo": "."}`).has(`"field":"repo"`)
	f.expect(http.StatusNotFound, "POST /integrations", `{"lanes": ["a", "none"]}`)
	f.expect(http.StatusNotFound, "GET /integrations/none", "")
	f.awaitIntegration(f.startIntegration(`{"lanes": ["a"]}`)).has("lane a is failed, not completed", `"result":null`)
}

func TestAnIntegrationCanBeStopped(t *testing.T) {
	f := newFixture(t)
	f.run("write src/a.txt new")
	started := make(chan struct{})
	f.lanes.Runtime.Programs["wait"] = func(call *containertest.Call, _ []string) int {
		close(started)
		return call.Run("hang")
	}
	gittest.Commit(t, f.lanes.Repo, gittest.Files{config.ProjectFile: `{"checks": {"lane": [{"name": "test", "command": ["wait"]}]}}`})
	path := f.startIntegration(`{"lanes": ["a"], "apply": true}`)
	<-started
	f.expect(http.StatusConflict, "POST /integrations", `{"lanes": ["a"]}`).has("under way")
	f.expect(http.StatusAccepted, "DELETE "+path, "")
	f.awaitIntegration(path).has("was stopped, and nothing was applied", `"stopped":true`)
}
