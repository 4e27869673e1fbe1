// Package testfiles finds the edits that a lane made to the tests which judge it,
// so that the checks can be run again with those edits undone. Call Rules.Find.
//
// "The base" is the commit that the lane started from. The package does no I/O:
// the caller supplies functions that read files.
package testfiles

import (
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/lane/ownership"
)

// Rules say which files are tests, or control how tests run.
type Rules struct {
	// TestPaths is the setting checks.test_paths. If it is nil, the default patterns apply.
	TestPaths []string
	// Commands are the commands of the checks. With the default patterns, the files
	// that they name or run count too.
	Commands [][]string
	// BaseFile returns the content of a file in the base, or nil. Find reads scripts
	// and Makefiles with it, to see what the commands go on to run.
	BaseFile func(name string) ([]byte, error)
}

// Change is one path at which the lane's tree differs from the base.
type Change struct {
	Path string
	// Old and New identify the base's and the lane's version for a Reader. Old is ""
	// for an added file, and New is "" for a deleted one.
	Old, New string
	// InNewDirectory is set if the base has nothing in the directory of Path.
	InNewDirectory bool
}

// Reader returns the content of a version from a Change. It returns nil if that is
// not a regular file, or is too large to read.
type Reader func(version string) ([]byte, error)

// Edits are what a lane did to its tests.
type Edits struct {
	// Paths are the files to restore to the base's version: changed or deleted tests
	// and test settings, and added files that can affect existing tests.
	Paths []string
	// Merged is for those of Paths that hold more than tests, such as package.json.
	// It has the lane's version with only the tests restored. Use it in place of the base's.
	Merged map[string][]byte
	// Named are those of Paths that count only because a check's command names or runs
	// them. Such a file may really be the code under test.
	Named []string
	// Added are new tests, which need no approval.
	Added []string
	// Digest identifies the lane's versions of Paths. It is "" if there are none.
	Digest string
}

// Find returns the edits to tests among changes.
func (r Rules) Find(changes []Change, read Reader) (Edits, error) {
	var named map[string]bool
	if r.TestPaths == nil && len(changes) > 0 {
		var err error
		if named, err = filesNamedBy(r.Commands, r.BaseFile); err != nil {
			return Edits{}, err
		}
	}
	f := finder{Rules: r, read: read}
	edits := Edits{Merged: map[string][]byte{}}
	digest := sha256.New()
	for _, c := range changes {
		testsEdited, merged, err := f.classify(c)
		if err != nil {
			return Edits{}, err
		}
		if testsEdited && merged != nil {
			edits.Merged[c.Path] = merged
		}
		onlyNamed := !testsEdited && c.Old != "" && named[c.Path]
		if onlyNamed {
			edits.Named = append(edits.Named, c.Path)
		}
		if testsEdited || onlyNamed {
			edits.Paths = append(edits.Paths, c.Path)
			fmt.Fprintf(digest, "%q %s\n", c.Path, c.New)
		} else if c.Old == "" && f.IsTest(c.Path) {
			edits.Added = append(edits.Added, c.Path)
		}
	}
	if len(edits.Paths) > 0 {
		edits.Digest = fmt.Sprintf("%.16x", digest.Sum(nil))
	}
	return edits, nil
}

// RestoreSets returns sets of paths to restore. The caller runs the checks once for each set.
//
// Usually the only set is e.Paths. But a file in e.Named may be the code under test,
// and restoring it may undo the very bug that an edited test hides. So there are also
// sets that leave all named files, and each single one, as the lane has them.
func (e Edits) RestoreSets() [][]string {
	pathsExcept := func(kept ...string) []string {
		return slices.DeleteFunc(slices.Clone(e.Paths), func(name string) bool { return slices.Contains(kept, name) })
	}
	trials := [][]string{pathsExcept(e.Named...), e.Paths}
	for _, name := range e.Named {
		trials = append(trials, pathsExcept(name))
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

// classify reports whether c is an edit to tests. If only a part of the file is to be
// restored, it also returns the result as merged.
func (f finder) classify(c Change) (testsEdited bool, merged []byte, err error) {
	if f.TestPaths != nil {
		testsEdited, err = f.classifyByTestPaths(c)
		return testsEdited, nil, err
	}
	added := c.Old == ""
	switch {
	case added && configuresExistingTests(c):
		return true, nil, nil
	case added && f.IsTest(c.Path):
		testsEdited, err = f.canSkipOtherTests(c)
		return testsEdited, nil, err
	case !added && (f.IsTest(c.Path) || configPatterns.Owns(c.Path) || pluginPatterns.Owns(c.Path)):
		return true, nil, nil
	}
	if merge := mergerFor(c.Path); merge != nil && !c.InNewDirectory {
		return f.mergeFile(c, merge)
	}
	return false, nil, nil
}

// classifyByTestPaths is classify for a repository that sets checks.test_paths.
func (f finder) classifyByTestPaths(c Change) (testsEdited bool, err error) {
	if !f.IsTest(c.Path) {
		return false, nil
	}
	if c.Old != "" || listedByName(f.TestPaths, c.Path) || configuresExistingTests(c) {
		return true, nil
	}
	return f.canSkipOtherTests(c)
}

// IsTest reports whether the file is a test, by its path alone.
func (r Rules) IsTest(name string) bool {
	if r.TestPaths != nil {
		return ownership.Owned(r.TestPaths).Owns(name)
	}
	return testPatterns.Owns(name)
}

// configuresExistingTests reports whether the added file c is a plugin or a
// configuration that can change which of the existing tests run, or how.
func configuresExistingTests(c Change) bool {
	if pluginPatterns.Owns(c.Path) {
		return true
	}
	// A new go.mod takes its directory out of `go test ./...`.
	return !c.InNewDirectory && (configPatterns.Owns(c.Path) || path.Base(c.Path) == "go.mod")
}

// listedByName reports whether one of patterns matches the file and ends in its exact
// name. People list configuration files that way, and tests by directory or wildcard.
func listedByName(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return path.Base(pattern) == path.Base(name) && ownership.Owned{pattern}.Owns(name)
	})
}

// canSkipOtherTests reports whether the added test c can keep existing tests from
// running. If its content is not available, the answer is yes.
func (f finder) canSkipOtherTests(c Change) (bool, error) {
	pattern := skipsOtherTests[strings.TrimPrefix(path.Ext(c.Path), ".")]
	if pattern == nil {
		return false, nil
	}
	content, err := f.read(c.New)
	return content == nil || pattern.Match(content), err
}

// mergeFile is classify for a file that holds tests or their settings among other things.
func (f finder) mergeFile(c Change, merge merger) (testsEdited bool, merged []byte, err error) {
	base, err := f.readOrEmpty(c.Old)
	if err != nil {
		return false, nil, err
	}
	edited, err := f.readOrEmpty(c.New)
	if err != nil {
		return false, nil, err
	}
	if base == nil || edited == nil { // not available, so assume the worst
		return true, nil, nil
	}
	merged, testsEdited = merge(base, edited)
	if c.New == "" { // a deleted file is restored whole
		merged = nil
	}
	return testsEdited, merged, nil
}

// readOrEmpty reads a version. An absent one is empty, and not nil.
func (f finder) readOrEmpty(version string) ([]byte, error) {
	if version == "" {
		return []byte{}, nil
	}
	return f.read(version)
}
