// Package languagetest helps the tests of each language.
package languagetest

import (
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/propose/source/sourcetest"
)

// Read reads a project that consists of pairs of path and content.
func Read(t *testing.T, read func(source.Dir) (language.Recipe, error), files ...string) language.Recipe {
	t.Helper()
	r, err := read(sourcetest.Dir(t, files...))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// Commands returns a recipe's tools, install steps, setup, migration and checks on one line.
func Commands(r language.Recipe) string {
	var parts []string
	for _, tool := range r.Tools {
		parts = append(parts, "tool: "+strings.Join(tool.Command, " "))
	}
	for _, step := range r.Install {
		parts = append(parts, "step: "+strings.Join(step.Command, " "))
	}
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

// Inputs returns the inputs of a recipe's install steps on one line.
func Inputs(r language.Recipe) string {
	var inputs []string
	for _, step := range r.Install {
		inputs = append(inputs, step.Inputs...)
	}
	return strings.Join(inputs, " ")
}
