package image

import (
	"testing"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

func TestOnlyNamesThatLanewardGivesMarkItsImages(t *testing.T) {
	b := &Builder{Engine: &engine.Engine{Home: t.TempDir()}}
	for name, want := range map[string]Sort{
		"localhost/laneward-project:0123456789abcdef": Project, "localhost/laneward-base:latest": "base",
		"localhost/laneward-project:latest": Foreign, "localhost/laneward-lane:latest": Foreign, "localhost/laneward-base:mine": Foreign,
	} {
		if got := b.sortOf(engine.Listed{Names: []string{name}}); got != want {
			t.Errorf("%s is of the sort %q", name, got)
		}
	}
}
