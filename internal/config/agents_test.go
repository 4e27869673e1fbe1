package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
)

func TestPresetsComeOnlyFromTheTopOfTheUserFile(t *testing.T) {
	s := newSite(t)
	s.user(`{"agents": {"mine": {}}}`)
	s.project(`{"agents": {"theirs": {}}}`)
	settings := s.load()
	if settings.Agents.Named("mine") == nil || settings.Agents.Named("theirs") != nil || len(settings.Warnings) != 1 {
		t.Errorf("got %q, and the warnings %q", settings.Agents.Names(), settings.Warnings)
	}

	s.user(`{"repositories": {"REPO": {"agents": {}}}}`)
	if _, err := s.Load(); err == nil || !strings.Contains(err.Error(), "belongs at the top") {
		t.Errorf("got %v", err)
	}
}

func TestABundlesLaneGetsThePersonsPresetsAndNothingElse(t *testing.T) {
	s := newSite(t)
	persons, temporary := home.At(t.TempDir()), home.At(t.TempDir())
	s.write(persons.ConfigFile(), `{"agents": {"mine": {}}, "vendor_search": true}`)
	s.must(CopyAgents(persons, temporary))

	pinned, err := LoadFor(persons, lane.Subject{Pin: &lane.Pin{}, Spec: lane.Spec{Agent: "mine"}})
	s.must(err)
	copied, err := SourceFor(temporary, "").Load()
	s.must(err)
	for _, settings := range []Settings{pinned, copied} {
		if !slices.Contains(settings.Agents.Names(), "mine") || settings.VendorSearch {
			t.Errorf("got %+v", settings)
		}
	}
}
