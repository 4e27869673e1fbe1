package config

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestEnvSet(t *testing.T) {
	s := newSite(t)
	s.user(`{"env": {"set": {"MODE": "mine", "EDITOR": "vi"}}}`)
	s.project(`{"env": {"set": {"MODE": "test", "PORT": 8080, "DB_PASSWORD": "postgres"}}}`)
	equal(t, s.load().EnvSet, []string{"EDITOR=vi", "MODE=test", "PORT=8080", "DB_PASSWORD=postgres"})

	s.user(`{"env": {"set": {"DB_PASSWORD": "hunter2"}}}`)
	if _, err := s.Load(); !fault.IsInput(err) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a password in the person's own file: %v", err)
	}
}

func TestEnvSetLeavesTheSandboxAlone(t *testing.T) {
	for _, name := range []string{"HOME", "https_proxy", "NO_PROXY", "GIT_DIR", "GIT_CONFIG_COUNT", "LANEWARD_LANE", "A=B", ""} {
		s := newSite(t)
		s.project(`{"env": {"set": {"` + name + `": "x"}}}`)
		if _, err := s.Load(); !fault.IsInput(err) {
			t.Errorf("%q: %v", name, err)
		}
	}
}
