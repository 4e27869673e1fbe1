package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/laneward/laneward/test/modelapi"
)

func TestClaudeThroughAGatewayAndAtBedrock(t *testing.T) {
	const gateway, bedrock = "llm.example.test", "bedrock-runtime.eu-west-1.amazonaws.com"
	w := newAgentWorld(t, "claude", modelapi.Turn{Run: "env; curl -sS https://api.anthropic.com/v1/models"}, modelapi.Turn{Say: "Done."})
	var mu sync.Mutex
	var asked []string
	atBedrock := &modelapi.Server{Key: "made-up-for-bedrock"}
	sites := http.NewServeMux()
	sites.Handle(gateway+"/team/", http.StripPrefix("/team", w.api))
	sites.Handle(bedrock+"/", atBedrock.Bedrock())
	w.mapping = w.httpsSites(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		mu.Lock()
		asked = append(asked, r.Host+r.URL.Path)
		mu.Unlock()
		if r.Host != "api.anthropic.com" {
			sites.ServeHTTP(rw, r)
		}
	}), gateway, bedrock, "api.anthropic.com")
	wantAsked := func(host, path string) {
		t.Helper()
		mu.Lock()
		defer mu.Unlock()
		isElsewhere := func(url string) bool { return !strings.HasPrefix(url, host+"/") }
		if !slices.Contains(asked, host+path) || slices.ContainsFunc(asked, isElsewhere) {
			t.Errorf("the servers were asked for %q, want %s at %s and nothing elsewhere", asked, path, host)
		}
		asked = nil
	}
	w.configure(`{"allowed_domains": ["api.anthropic.com"]}`)
	w.setKeys("ANTHROPIC_API_KEY=sk-made-up-for-the-vendor", "ANTHROPIC_AUTH_TOKEN="+madeUpKey, "ANTHROPIC_MODEL=teams-model")

	w.env = append(w.env, "ANTHROPIC_BASE_URL=http://"+gateway+"/team")
	w.refusedAtOnce("in the clear")

	w.env = append(w.env, "ANTHROPIC_BASE_URL=https://"+gateway+"/team")
	r := w.completed(w.runAgent())
	wantAsked(gateway, "/team/v1/messages")
	w.contains(w.heard(), `"model":"teams-model"`, "ANTHROPIC_AUTH_TOKEN=laneward-")
	w.contains(fmt.Sprint(r.Blocked), "in this vendor's place")

	w.ok("rm", "--force", "a")
	w.env = append(w.env, "CLAUDE_CODE_USE_BEDROCK=1", "AWS_REGION=eu-west-1", "ANTHROPIC_MODEL=eu.anthropic.claude-made-up-v1:0")
	w.refusedAtOnce("SigV4")

	w.env = append(w.env, "AWS_BEARER_TOKEN_BEDROCK="+atBedrock.Key)
	r = w.completed(w.runAgent())
	wantAsked(bedrock, "/model/eu.anthropic.claude-made-up-v1:0/invoke-with-response-stream")
	w.account.host = bedrock
	w.metNoRefusal()
	if used := atBedrock.Usage(); r.Usage == nil || r.Usage.Input != used.Input || r.Usage.Output != used.Output {
		t.Errorf("the lane used %+v, and Bedrock says %+v", r.Usage, used)
	}
}
