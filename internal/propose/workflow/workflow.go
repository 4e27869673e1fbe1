// Package workflow supplies the CI configuration that replays the bundles in a
// repository. Call For, and then Write.
package workflow

import (
	"crypto/rand"
	_ "embed" // for go:embed
	"os"
	"path"

	"github.com/laneward/laneward/internal/util/fault"
)

//go:embed github.yml
var github string

// A Workflow is a configuration file for a CI system. It is the same for every repository.
type Workflow struct {
	// Path is where the file goes, and Bundles is the directory whose bundles it replays.
	// Both are relative to the repository's root.
	Path    string `json:"path"`
	Bundles string `json:"bundles"`
	Text    string `json:"text"`
}

// For returns the workflow of a CI system.
func For(system string) (Workflow, error) {
	if system != "github" {
		return Workflow{}, fault.Input("there is no workflow for %q", system).
			Hint("--ci github is the only one; on another system, have a job run: laneward replay FILE --junit junit.xml")
	}
	return Workflow{Path: ".github/workflows/laneward.yml", Bundles: ".github/bundles", Text: github}, nil
}

// Write writes the workflow into a checkout. It replaces an existing file only if replace is set.
func (w Workflow) Write(checkout string, replace bool) error {
	// os.Root follows no link out of the repository, which a cloned one may contain.
	root, err := os.OpenRoot(checkout)
	if err != nil {
		return err
	}
	defer root.Close()
	if _, err := root.Lstat(w.Path); err == nil && !replace {
		return fault.Input("%s exists already", w.Path).Hint("--dry-run prints the workflow, and --force replaces the file")
	}
	if err := w.writeAtomically(root); err != nil {
		return fault.Input("cannot write %s: %w", w.Path, err).Hint("%s must be a writable directory inside the repository", path.Dir(w.Path))
	}
	return nil
}

// writeAtomically writes a temporary file beside w.Path and renames it, so that the
// workflow appears whole or not at all.
func (w Workflow) writeAtomically(root *os.Root) error {
	if err := root.MkdirAll(path.Dir(w.Path), 0o777); err != nil {
		return err
	}
	draft := w.Path + "." + rand.Text()
	defer root.Remove(draft) //nolint:errcheck // after the rename there is nothing to remove
	if err := root.WriteFile(draft, []byte(w.Text), 0o666); err != nil {
		return err
	}
	return root.Rename(draft, w.Path)
}
