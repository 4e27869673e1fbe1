// Package markers writes and finds the lines that mark a conflict in a file.
//
// Call Label on a merge that has conflicts, and later Find to see which files still have its markers.
package markers

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

const (
	opening = "<<<<<<< "
	closing = ">>>>>>> "
	newBase = "the new base"
)

// Note is the file that stands for the conflicts which can have no markers of their own,
// such as that in a binary file. It has markers itself, so deleting it resolves those.
const Note = "LANEWARD-CONFLICTS.txt"

// Labelled is what Label makes of a merge.
type Labelled struct {
	// Entries are to be put into the merged tree.
	Entries []git.Entry
	// Lines are how the markers begin.
	Lines []string
	// InNote lists the paths that Note stands for.
	InNote []string
}

// Label gives the markers of a merge names that a reader understands. ours is the name of our side.
func Label(ctx context.Context, g git.Client, merged git.Merged, ours string) (Labelled, error) {
	labelled := Labelled{Lines: []string{opening + ours, closing + newBase}}
	names := strings.NewReplacer(merged.Ours, ours, merged.Theirs, newBase)
	for _, path := range merged.Conflicts {
		entry, content, err := readFile(ctx, g, merged.Tree, path)
		if err != nil {
			return Labelled{}, err
		}
		if !bytes.Contains(content, []byte(opening+merged.Ours)) {
			labelled.InNote = append(labelled.InNote, path)
			continue
		}
		// Markers in a Git LFS pointer would take the place of the file that it stands for.
		own, ownContent, err := readFile(ctx, g, merged.Ours, path)
		if err != nil {
			return Labelled{}, err
		}
		if bytes.HasPrefix(ownContent, []byte("version https://git-lfs")) {
			labelled.InNote = append(labelled.InNote, path)
			labelled.Entries = append(labelled.Entries, own)
			continue
		}
		if entry.OID, err = g.WriteBlob(ctx, []byte(names.Replace(string(content)))); err != nil {
			return Labelled{}, err
		}
		labelled.Entries = append(labelled.Entries, entry)
	}
	if len(labelled.InNote) == 0 {
		return labelled, nil
	}
	note, err := g.WriteBlob(ctx, noteOn(labelled))
	labelled.Entries = append(labelled.Entries, git.Entry{Path: Note, Mode: git.ModeFile, OID: note})
	return labelled, err
}

// readFile returns no content unless tree has a regular file at path.
func readFile(ctx context.Context, g git.Client, tree, path string) (entry git.Entry, content []byte, err error) {
	records, err := g.List(ctx, "ls-tree", "-l", "-z", "--full-tree", tree, "--", ":(literal)"+path)
	if err != nil || len(records) == 0 {
		return entry, nil, err
	}
	if entry = git.ParseEntry(records[0]); !git.IsRegular(entry.Mode) {
		return entry, nil, nil
	}
	content, err = g.Blob(ctx, entry.OID)
	return entry, content, err
}

func noteOn(labelled Labelled) []byte {
	var note bytes.Buffer
	fmt.Fprintln(&note, labelled.Lines[0])
	note.WriteString("The lane and its new base disagree about the paths below, in a way that markers cannot show.\n" +
		"Where one side deleted a file, the other side's version is in the worktree. Where both changed\n" +
		"a binary file or a link, the lane's is. Make each path what it should be, then delete this file.\n\n")
	for _, path := range labelled.InNote {
		fmt.Fprintln(&note, quote.Name(path))
	}
	fmt.Fprintln(&note, labelled.Lines[1])
	return note.Bytes()
}

// Find returns, by path, the lines in tree's files that begin with one of lines, or with a longer marker of that name.
func Find(ctx context.Context, g git.Client, tree string, lines []string) (map[string][]string, error) {
	args := []string{"grep", "--null", "--text", "--extended-regexp"}
	for _, line := range lines {
		args = append(args, "-e", "^[<>]*"+regexp.QuoteMeta(line))
	}
	var out strings.Builder
	err := g.Stream(ctx, &out, append(args, tree, "--")...)
	if failure, ok := errors.AsType[*git.Error](err); ok && failure.ExitCode() == 1 {
		return nil, nil // there are none
	} else if err != nil {
		return nil, err
	}
	found := map[string][]string{}
	for rest := out.String(); rest != ""; { // each is TREE:PATH, a NUL, and the line
		var name, line string
		name, rest, _ = strings.Cut(rest, "\x00")
		line, rest, _ = strings.Cut(rest, "\n")
		path := strings.TrimPrefix(name, tree+":")
		found[path] = append(found[path], strings.TrimSuffix(line, "\r"))
	}
	return found, nil
}

// Added returns the markers of any merge that the files of tree have, and those of the earlier trees do not.
func Added(ctx context.Context, g git.Client, tree string, earlier ...string) (added []string, err error) {
	const most, longest = 50, 200
	found, err := Find(ctx, g, tree, []string{opening, closing})
	if err != nil {
		return nil, err
	}
	var known []string
	for _, other := range earlier {
		there, err := Find(ctx, g, other, []string{opening, closing})
		if err != nil {
			return nil, err
		}
		for _, lines := range there {
			known = append(known, lines...)
		}
	}
	for _, lines := range found {
		for _, line := range lines {
			if len(line) <= longest && !strings.ContainsRune(line, 0) && !slices.Contains(known, line) {
				added = append(added, line)
			}
		}
	}
	slices.Sort(added)
	added = slices.Compact(added)
	return added[:min(len(added), most)], nil
}
