// Package diff describes how two git trees differ: as a patch, as a list of files, and
// line by line. Get a Range from the worktree package, and call Patch or Files. Pass the
// blobs of a File to Lines.
//
// All of them find renames and count lines in the same way, so they agree. None
// escapes what a terminal would act on.
package diff

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// A Range is two trees or commits, and a git that can read both.
type Range struct {
	Git      git.Client
	From, To string
}

// Status says what happened to a file.
type Status string

// The statuses of a File.
const (
	Added    Status = "added"
	Deleted  Status = "deleted"
	Modified Status = "modified"
	Renamed  Status = "renamed"
)

// A File is one file that differs.
type File struct {
	Path string
	// OldPath is set only for a renamed file.
	OldPath string
	Status  Status
	Old     Version
	New     Version
	// Binary files have no lines to count.
	Binary  bool
	Added   int
	Deleted int
}

// A Version is a file on one side of a Range. It is zero where the file is absent.
type Version struct {
	Mode string `json:"mode"`
	// Blob is the id of the content. A submodule has none.
	Blob string `json:"blob"`
	// Size is in bytes. Only AddSizes sets it.
	Size int64 `json:"size"`
}

// Totals sum up a list of files.
type Totals struct{ Renamed, Added, Deleted int }

// Sum returns the totals of files.
func Sum(files []File) (totals Totals) {
	for _, file := range files {
		totals.Added += file.Added
		totals.Deleted += file.Deleted
		if file.Status == Renamed {
			totals.Renamed++
		}
	}
	return totals
}

// command returns the arguments of a git diff-tree over the range.
func (r Range) command(options ...string) []string {
	shared := []string{"diff-tree", "-r", "--find-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"}
	return slices.Concat(shared, options, []string{"--end-of-options", r.From, r.To, "--"})
}

// Patch writes the difference in the form that `git apply` takes.
func (r Range) Patch(ctx context.Context, out io.Writer, color bool) error {
	colorOption := "--color=never"
	if color {
		colorOption = "--color=always"
	}
	return r.Git.Stream(ctx, out, r.command("--patch", "--binary", colorOption)...)
}

// Files lists the files that differ, in the order of the patch.
func (r Range) Files(ctx context.Context) ([]File, error) {
	records, err := r.Git.List(ctx, r.command("-z", "--raw", "--numstat")...)
	if err != nil {
		return nil, err
	}
	next := func() (record string) {
		if len(records) > 0 {
			record, records = records[0], records[1:]
		}
		return record
	}

	// First each file has ":OLDMODE NEWMODE OLDID NEWID STATUS" and its path, or both paths of a rename.
	var files []File
	for len(records) > 0 && strings.HasPrefix(records[0], ":") {
		fields := strings.Fields(next()[1:])
		file := File{Status: statusOf(fields[4]), Old: newVersion(fields[0], fields[2]), New: newVersion(fields[1], fields[3])}
		if file.Status == Renamed {
			file.OldPath = next()
		}
		file.Path = next()
		files = append(files, file)
	}
	// Then each has "ADDED\tDELETED\tPATH". A rename has its paths in two more records.
	for i := range files {
		file := &files[i]
		counts := strings.SplitN(next(), "\t", 3)
		if len(counts) < 3 {
			return nil, fmt.Errorf("git diff-tree did not count the lines of %q", file.Path)
		}
		file.Binary = counts[0] == "-"
		file.Added, _ = strconv.Atoi(counts[0])
		file.Deleted, _ = strconv.Atoi(counts[1])
		if file.Status == Renamed {
			next()
			next()
		}
	}
	return files, nil
}

func statusOf(letters string) Status {
	switch letters[0] {
	case 'A':
		return Added
	case 'D':
		return Deleted
	case 'R':
		return Renamed
	}
	return Modified
}

func newVersion(mode, oid string) Version {
	switch mode {
	case git.ModeAbsent:
		return Version{}
	case git.ModeSubmodule:
		return Version{Mode: mode}
	}
	return Version{Mode: mode, Blob: oid}
}

// AddSizes sets the sizes of the files' versions.
func (r Range) AddSizes(ctx context.Context, files []File) error {
	var blobs []string
	for _, file := range files {
		blobs = append(blobs, file.Old.Blob, file.New.Blob)
	}
	sizes, err := blobSizes(ctx, r.Git, blobs...)
	for i := range files {
		files[i].Old.Size = sizes[files[i].Old.Blob]
		files[i].New.Size = sizes[files[i].New.Blob]
	}
	return err
}

// blobSizes returns the size of each of ids that names a blob.
func blobSizes(ctx context.Context, g git.Client, ids ...string) (map[string]int64, error) {
	var asked strings.Builder
	for _, id := range ids {
		if git.IsOID(id) {
			asked.WriteString(id + "\n")
		}
	}
	out, err := g.WithStdin(strings.NewReader(asked.String())).Text(ctx, "cat-file", "--batch-check", "--buffer")
	sizes := make(map[string]int64)
	for _, line := range git.Lines(out) {
		if id, size, isBlob := strings.Cut(line, " blob "); isBlob {
			sizes[id], _ = strconv.ParseInt(size, 10, 64)
		}
	}
	return sizes, err
}
