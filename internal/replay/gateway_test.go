package replay_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/container/containertest"
	"github.com/laneward/laneward/internal/replay"
	"github.com/laneward/laneward/internal/worktree/gittest"
)

func TestABundleHasNeitherAGatewaysKeyNorItsURL(t *testing.T) {
	const key, provider = "made-up-for-a-gateway", "model_provider = 'corp'\n[model_providers.corp]\nbase_url = 'https://llm.example.test/v1'\n"
	for name, setting := range map[string]string{"CORP": "env_key = 'CORP'", "CODEX_API_KEY": "experimental_bearer_token = '" + key + "'"} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			gittest.Write(t, dir, gittest.Files{"config.toml": provider + setting})
			t.Setenv("CODEX_HOME", dir)
			if name == "CORP" {
				t.Setenv(name, key)
			}
			f := newFixture(t)
			f.Runtime.Programs["sh"] = func(*containertest.Call, []string) int { return 0 } // the image has the agent
			req := f.Request("a", "exit 0")
			req.Spec.Agent = "codex"
			f.Run(req)
			if _, _, text := export(t, f, "a", replay.ExportOptions{}); strings.Contains(text, "llm.example.test") {
				t.Error("the bundle names the gateway")
			}

			req.Spec.Brief = "Use " + key
			f.Run(req)
			_, err := replay.Export(t.Context(), f.Runner, "a", replay.ExportOptions{File: filepath.Join(dir, "lane.tar.gz")})
			if err == nil || !strings.Contains(err.Error(), "the value of "+name) {
				t.Errorf("got %v", err)
			}
		})
	}
}
