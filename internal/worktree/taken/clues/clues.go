// Package clues rules out, without a merge, that a version of a file contains an edit.
// Call Of with the file before and after the edit, then Fit with the Lines of each version.
//
// Clues that fit prove nothing: only a merge can say that the edit is there. Where that
// merge conflicts, Remains says whether most of the edit is left.
package clues

import (
	"bytes"
	"hash/fnv"
	"slices"
	"unicode/utf8"
)

// maxClues bounds each of the two lists of Clues.
const maxClues = 32

// Lines stands for the content of a file. The zero value is a file that is not text.
type Lines struct {
	isText bool
	hashes []uint64 // of its distinct lines, sorted
}

// LinesOf leaves out what git may convert in a checkout: line endings, lines that
// are not ASCII, and lines with $Id. A pointer of Git LFS does not count as text.
func LinesOf(content []byte) Lines {
	if bytes.IndexByte(content, 0) >= 0 || bytes.HasPrefix(content, []byte("version https://git-lfs")) {
		return Lines{}
	}
	var hashes []uint64
	hash := fnv.New64a()
	for line := range bytes.Lines(content) {
		if slices.Max(line) >= utf8.RuneSelf || bytes.Contains(line, []byte("$Id")) {
			continue
		}
		hash.Reset()
		hash.Write(bytes.TrimRight(line, "\r\n"))
		hashes = append(hashes, hash.Sum64())
	}
	slices.Sort(hashes)
	return Lines{isText: true, hashes: slices.Clone(slices.Compact(hashes))}
}

func (l Lines) has(hash uint64) bool {
	_, found := slices.BinarySearch(l.hashes, hash)
	return found
}

func (l Lines) lacks(hash uint64) bool { return !l.has(hash) }

// notIn returns some of the lines that other does not have.
func (l Lines) notIn(other Lines) (hashes []uint64) {
	for _, hash := range l.hashes {
		if len(hashes) < maxClues && other.lacks(hash) {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

// Clues are some of the lines that tell an edit. They can be stored with gob.
type Clues struct {
	// IsText says that the file is text before and after the edit. If not, there are no clues.
	IsText bool
	// New lines were nowhere in the file before the edit. Gone lines are nowhere in it afterwards.
	New, Gone []uint64
}

// Of returns the clues to an edit.
func Of(before, after Lines) *Clues {
	if !before.isText || !after.isText {
		return &Clues{}
	}
	return &Clues{IsText: true, New: after.notIn(before), Gone: before.notIn(after)}
}

// Fit reports whether a version may contain the edit. It must have every new line. If the edit has
// none, the version must lack one of the lines that are gone; another edit may have brought back the rest.
func (c *Clues) Fit(version Lines) bool {
	switch {
	case !version.isText:
		return true
	case len(c.New) > 0:
		return !slices.ContainsFunc(c.New, version.lacks)
	}
	return len(c.Gone) == 0 || slices.ContainsFunc(c.Gone, version.lacks)
}

// FoundIn reports whether the edit has new lines, and the version has them all.
func (c *Clues) FoundIn(version Lines) bool {
	return version.isText && len(c.New) > 0 && c.Fit(version)
}
