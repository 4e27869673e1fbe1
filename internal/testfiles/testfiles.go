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
	// Added are the new tests, which need no consent.
	Added []string
	// Digest stands for the lane's versions of Paths.
	Digest string
}

// Find returns the edits among changes.
func (r Rules) Find(changes []Change, read Reader) (Edits, error) {
	f := finder{Rules: r, named: namedBy(r.Commands), read: read}
	edits, digest := Edits{Merged: map[string][]byte{}}, sha256.New()
	for _, c := range changes {
		counts, merged, err := f.judge(c)
		if err != nil {
			return Edits{}, err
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

type finder struct {
	Rules
	named map[string]bool
	read  Reader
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
		if counts, merged, err = f.merge(c, merge); counts || err != nil {
			return counts, merged, err
		}
	}
	return !added && f.named[c.Path], nil, nil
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
