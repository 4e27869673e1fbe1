package replay

import (
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
)

func TestTheAgentsHostsAreMissedOnlyInARerun(t *testing.T) {
	record := &bundle.Record{
		RunConfig: lane.RunConfig{Podman: "4.3.1", HostInputs: lane.HostInputs{Env: []string{"CI"}}},
		Contacted: []string{"agent.example.test", "check.example.test"}, ContactedWhileJudging: []string{"check.example.test"},
	}
	here, contacted := &lane.RunConfig{Podman: "5.0.0"}, []string{"check.example.test", "new.example.test"}
	want := []Drift{
		{"podman", "was 4.3.1, here 5.0.0"},
		{"hosts", "contacted only here: new.example.test"},
		{"variables", "the lane had CI; only --env gives one"},
	}
	if got := findDrift(record, here, contacted, false); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	want = slices.Insert(want, 2, Drift{"hosts", "not contacted here: agent.example.test"})
	if got := findDrift(record, here, contacted, true); !slices.Equal(got, want) {
		t.Errorf("in a rerun, got %q", got)
	}
}
