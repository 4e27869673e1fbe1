package language

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/source/sourcetest"
)

// recipeOf reads a project that consists of pairs of path and content.
func recipeOf(t *testing.T, read func(source.Dir) (Recipe, error), files ...string) Recipe {
	t.Helper()
	r, err := read(sourcetest.Dir(t, files...))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// commandsOf is a recipe's setup, migration and checks on one line.
func commandsOf(r Recipe) string {
	var parts []string
	for _, argv := range r.Setup {
		parts = append(parts, strings.Join(argv, " "))
	}
	if r.Migrate != nil {
		parts = append(parts, "migrate: "+strings.Join(r.Migrate, " "))
	}
	for _, check := range r.Checks {
		parts = append(parts, check.Name+": "+strings.Join(check.Command, " "))
	}
	return strings.Join(parts, "; ")
}
