package unit

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/util/fault"
)

func TestUnitKeepsTextAsText(t *testing.T) {
	text, err := Unit{Program: "/my bin/50%h/$HOME/laneward", Port: 1234, Environment: []string{"A=\"%n\" \\ é\nExecStart=/bin/false", "B="}}.Text()
	want := `ExecStart=:"/my bin/50%%h/$HOME/laneward" serve --port 1234
Environment="A=\x22%%n\x22 \x5c é\x0aExecStart=/bin/false"
Environment="B="
# `
	if err != nil || !strings.Contains(text, want) {
		t.Errorf("%v\n%s", err, text)
	}
}

func TestUnitRefusesWhatSystemdWould(t *testing.T) {
	for _, u := range []Unit{{Program: "/it's/laneward"}, {Program: "/a\nb"}, {Port: 65536}, {Environment: []string{"PATH=/\xff"}}} {
		if _, err := u.Text(); !fault.IsInput(err) {
			t.Errorf("%+v: got %v", u, err)
		}
	}
}

func TestEnvironmentHoldsNoSecret(t *testing.T) {
	env, withheld := Environment([]string{
		"PATH=/opt/node@22/bin", "LANEWARD_NOTIFY=", "LANEWARD_HOME=relative", "http_proxy=http://proxy.example.test",
		"HTTPS_PROXY=me:secret@proxy.example.test", "ANTHROPIC_API_KEY=secret", "LANEWARD_TOKEN=secret", "npm_config__auth=secret",
		"ANTHROPIC_BASE_URL=https://llm.example.test", "ANTHROPIC_DEFAULT_OPUS_MODEL=big", "ANTHROPIC_AUTH_TOKEN=secret", "OPENAI_BASE_URL=https://a.test?key=secret",
	}, home.Dirs{State: "/state", Logs: "/logs", Config: "/config/laneward"})
	want := []string{"ANTHROPIC_BASE_URL=https://llm.example.test", "ANTHROPIC_DEFAULT_OPUS_MODEL=big",
		"LANEWARD_HOME=/state", "LANEWARD_LOG_DIR=/logs", "LANEWARD_NOTIFY=", "PATH=/opt/node@22/bin",
		"XDG_CONFIG_HOME=/config", "http_proxy=http://proxy.example.test"}
	if !slices.Equal(env, want) || !slices.Equal(withheld, []string{"HTTPS_PROXY", "OPENAI_BASE_URL"}) {
		t.Errorf("got %q, and withheld %q", env, withheld)
	}
}

func TestEnvironmentLetsKubectlLogIn(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	env, _ := Environment([]string{"KUBECONFIG=:/kube/work:test.yaml", "AWS_PROFILE=work", "AWS_SECRET_ACCESS_KEY=secret"}, home.Dirs{})
	want := []string{"AWS_PROFILE=work", "KUBECONFIG=:/kube/work:" + dir + "/test.yaml"}
	if !slices.Equal(env[:2], want) || strings.Contains(strings.Join(env, " "), "secret") {
		t.Errorf("got %q", env)
	}
}
