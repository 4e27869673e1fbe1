package image

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

func TestPodGetsNoImageThatWasNotPushed(t *testing.T) {
	t.Setenv("PATH", "") // so that no lookup can reach Podman
	b := &Builder{Engine: &engine.Engine{Source: &engine.Source{}}}
	check := func(_ *engine.Image, err error) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), "was not sent") {
			t.Errorf("got %v", err)
		}
	}
	for _, recipe := range []Recipe{{}, {Base: PushedLane}, {Base: "r.test/x"}, {Containerfile: "Containerfile"}, {Packages: []string{"jq"}}} {
		check(b.Lane(t.Context(), recipe))
	}
	for _, name := range []string{"", DefaultDatabase, DefaultRedis, "r.test/x"} {
		check(b.Service(t.Context(), name))
	}
}

func TestSortsOfRemoteImages(t *testing.T) {
	b := &Builder{Engine: &engine.Engine{Home: t.TempDir()}}
	for name, want := range map[string]Sort{
		"agent:0123456789abcdef": Agent, "runner:0123456789abcdef": Runner, "runner-base:latest": "runner-base", "runner:mine": Foreign,
	} {
		if got := b.sortOf(engine.Listed{Names: []string{bundledPrefix + name}}); got != want {
			t.Errorf("%s is of the sort %q, want %q", name, got, want)
		}
	}
}

func TestPushedShowsItsLoginOnlyAsJSON(t *testing.T) {
	pushed := &Pushed{Source: engine.Source{Registry: engine.RegistryAccess{Login: engine.Login{Auth: "secret"}}}}
	var shown strings.Builder
	fmt.Fprintf(&shown, "%v %+v %#v", pushed, pushed, pushed)
	slog.New(slog.NewJSONHandler(&shown, nil)).Info("", "pushed", pushed)
	if strings.Contains(shown.String(), "secret") {
		t.Errorf("the login shows in %s", &shown)
	}
	if text, _ := json.Marshal(pushed); !strings.Contains(string(text), "secret") {
		t.Errorf("the pod would get no login from %s", text)
	}
}
