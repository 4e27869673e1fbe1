// Package testfiles finds, in a lane's change, the edits to the tests that judge
// it, and says how to take them back. Rules.Find is where to start. It does no I/O of its own.
package testfiles

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane"
)

// Rules say which files are tests, or run them.
type Rules struct {
	// Paths is checks.test_paths. Nil stands for the default.
	Paths []string
	// Commands are those of the checks. The default covers the files that they name.
	Commands [][]string
	// BaseFile returns a file of the base, or nil, to follow what those commands go on to run.
	BaseFile func(name string) ([]byte, error)
}

// Change is one path at which the lane's tree differs from the base.
type Change struct {
	Path string
	// Old and New identify the two versions, and are "" for one that is absent.
	Old, New string
	// InNewDirectory says that the base has nothing in the directory of Path.
	InNewDirectory bool
}

// Reader returns the content of a version, or nil if that is no regular file of a modest size.
type Reader func(version string) ([]byte, error)

// Edits are what a lane did to its tests.
type Edits struct {
	// Paths are to be as in the base: existing tests and settings, and added hooks.
	Paths []string
	// Merged has, for those of Paths that hold more than tests, the lane's file with the base's tests in it.
	Merged map[string][]byte
	// Named are those of Paths that count only because a command names them. They may be the code under test.
	Named []string
	// Added are the new tests, which need no consent.
	Added []string
	// Digest stands for the lane's versions of Paths.
	Digest string
}

// Find returns the edits among changes.
func (r Rules) Find(changes []Change, read Reader) (Edits, error) {
	f := finder{Rules: r, read: read}
	var named map[string]bool
	if r.Paths == nil && len(changes) > 0 {
		var err error
		if named, err = namedBy(r.Commands, r.BaseFile); err != nil {
			return Edits{}, err
		}
	}
	edits, digest := Edits{Merged: map[string][]byte{}}, sha256.New()
	for _, c := range changes {
		counts, merged, err := f.judge(c)
		if err != nil {
			return Edits{}, err
		}
		if !counts && c.Old != "" && named[c.Path] {
			counts, merged = true, nil
			edits.Named = append(edits.Named, c.Path)
		}
		if counts {
			edits.Paths = append(edits.Paths, c.Path)
			fmt.Fprintf(digest, "%q %s\n", c.Path, c.New)
		} else if c.Old == "" && f.isTest(c.Path) {
			edits.Added = append(edits.Added, c.Path)
		}
		if counts && merged != nil {
			edits.Merged[c.Path] = merged
		}
	}
	if len(edits.Paths) > 0 {
		edits.Digest = fmt.Sprintf("%.16x", digest.Sum(nil))
	}
	return edits, nil
}

// Trials returns the sets of paths to put back, each for one run of the checks.
// There is one, unless a named file is among several edits. Putting that back may
// undo the very change that another edit hides, so it is also left as the lane has it.
func (e Edits) Trials() [][]string {
	without := func(left ...string) []string {
		return slices.DeleteFunc(slices.Clone(e.Paths), func(name string) bool { return slices.Contains(left, name) })
	}
	trials := [][]string{without(e.Named...), e.Paths}
	for _, name := range e.Named {
		trials = append(trials, without(name))
	}
	var distinct [][]string
	for _, trial := range trials {
		if len(trial) > 0 && !slices.ContainsFunc(distinct, func(other []string) bool { return slices.Equal(other, trial) }) {
			distinct = append(distinct, trial)
		}
	}
	return distinct
}

type finder struct {
	Rules
	read Reader
}

// judge reports whether c counts as an edit to tests. merged is nil if the whole file is to be put back.
func (f finder) judge(c Change) (counts bool, merged []byte, err error) {
	added := c.Old == ""
	if f.Paths != nil {
		switch {
		case !f.isTest(c.Path):
			return false, nil, nil
		case !added, spellsOut(f.Paths, c.Path), isHook(c):
			return true, nil, nil
		}
		counts, err = f.takesOverTheRun(c)
		return counts, nil, err
	}

	switch merge := mergerFor(c.Path); {
	case added && isHook(c):
		return true, nil, nil
	case added && f.isTest(c.Path):
		counts, err = f.takesOverTheRun(c)
		return counts, nil, err
	case !added && (f.isTest(c.Path) || settings.Owns(c.Path) || plugins.Owns(c.Path)):
		return true, nil, nil
	case merge != nil && !c.InNewDirectory:
		return f.merge(c, merge)
	}
	return false, nil, nil
}

func (f finder) isTest(name string) bool {
	if f.Paths != nil {
		return lane.Owned(f.Paths).Owns(name)
	}
	return tests.Owns(name)
}

// isHook reports whether adding the file can change what becomes of existing tests.
func isHook(c Change) bool {
	if plugins.Owns(c.Path) {
		return true
	}
	// A new module takes its directory out of ./...
	return !c.InNewDirectory && (settings.Owns(c.Path) || path.Base(c.Path) == "go.mod")
}

// spellsOut reports whether an entry gives the file's own name, as one would for a setting.
func spellsOut(entries []string, name string) bool {
	return slices.ContainsFunc(entries, func(entry string) bool {
		return path.Base(entry) == path.Base(name) && lane.Owned{entry}.Owns(name)
	})
}

// takesOverTheRun reports whether a new test can keep the existing ones from running.
func (f finder) takesOverTheRun(c Change) (bool, error) {
	pattern := takeovers[strings.TrimPrefix(path.Ext(c.Path), ".")]
	if pattern == nil {
		return false, nil
	}
	content, err := f.read(c.New)
	return content == nil || pattern.Match(content), err
}

// merge judges a file that holds tests or their settings among other things.
func (f finder) merge(c Change, merge merger) (counts bool, merged []byte, err error) {
	base, edited := []byte{}, []byte{}
	if c.Old != "" {
		if base, err = f.read(c.Old); err != nil {
			return false, nil, err
		}
	}
	if c.New != "" {
		if edited, err = f.read(c.New); err != nil {
			return false, nil, err
		}
	}
	if base == nil || edited == nil {
		return true, nil, nil
	}
	merged, counts = merge(base, edited)
	if c.New == "" {
		merged = nil
	}
	return counts, merged, nil
}
