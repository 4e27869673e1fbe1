package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"
)

// ModeOf returns the mode that git would record, or "" for a directory, FIFO,
// socket or device.
func ModeOf(info fs.FileInfo) string {
	switch mode := info.Mode(); {
	case mode&fs.ModeSymlink != 0:
		return ModeLink
	case !mode.IsRegular():
		return ""
	case mode&0o100 != 0:
		return ModeExec
	}
	return ModeFile
}

// IsRegular reports whether mode is that of a file, executable or not.
func IsRegular(mode string) bool { return mode == ModeFile || mode == ModeExec }

// SetEntries puts entries into the index, and removes those whose mode is
// ModeAbsent. Git silently skips a path that it refuses to record.
func (g Client) SetEntries(ctx context.Context, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	records := make([]string, len(entries))
	for i, e := range entries {
		records[i] = fmt.Sprintf("%s %s\t%s", e.Mode, e.OID, e.Path)
	}
	return g.WithStdinRecords(records).Run(ctx, "update-index", "-z", "--index-info")
}

// Blob returns a file's content as git stores it.
func (g Client) Blob(ctx context.Context, oid string) ([]byte, error) {
	var out bytes.Buffer
	err := g.Stream(ctx, &out, "cat-file", "blob", "--end-of-options", oid)
	return out.Bytes(), err
}

// Entry is a file, symlink or submodule of a commit.
type Entry struct {
	Path, Mode, OID string
	Size            int64
}

// The modes of an Entry.
const (
	ModeAbsent    = "000000"
	ModeFile      = "100644"
	ModeExec      = "100755"
	ModeLink      = "120000"
	ModeSubmodule = "160000"
)

// Lookup returns the object that rev names, or "" if it names none.
func (g Client) Lookup(ctx context.Context, rev string) (string, error) {
	oid, err := g.Text(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev)
	if failure, ok := errors.AsType[*Error](err); ok && failure.Exited() && !failure.Mentions("not a git repository") {
		return "", nil
	}
	if err != nil || !IsOID(oid) {
		return "", err
	}
	return oid, nil
}

// IsOID reports whether s is a full object id.
func IsOID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// Files lists everything in commit, in git's order.
func (g Client) Files(ctx context.Context, commit string) ([]Entry, error) {
	records, err := g.List(ctx, "ls-tree", "-r", "-l", "-z", "--full-tree", "--end-of-options", commit)
	entries := make([]Entry, len(records))
	for i, record := range records {
		entries[i] = ParseEntry(record)
	}
	return entries, err
}

// ParseEntry reads a record of `ls-tree -l`.
func ParseEntry(record string) Entry {
	meta, name, _ := strings.Cut(record, "\t")
	f := strings.Fields(meta)
	size, _ := strconv.ParseInt(f[3], 10, 64) // a submodule's is "-"
	return Entry{Path: name, Mode: f[0], OID: f[2], Size: size}
}

// CommitEmail is the author and committer address of the commits that Laneward makes.
const CommitEmail = "laneward@localhost"

// CommitIdentity is the environment that sets the author, committer and date of
// Laneward's commits. The date is fixed so that the same change always gives the
// same commit, and lanes that are stacked on it merge cleanly.
var CommitIdentity = []string{
	"GIT_AUTHOR_NAME=Laneward", "GIT_AUTHOR_EMAIL=" + CommitEmail, "GIT_AUTHOR_DATE=2000-01-01T00:00:00Z",
	"GIT_COMMITTER_NAME=Laneward", "GIT_COMMITTER_EMAIL=" + CommitEmail, "GIT_COMMITTER_DATE=2000-01-01T00:00:00Z",
}

// Commit makes a commit with CommitIdentity, and moves no ref.
func (g Client) Commit(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	g.Env = CommitIdentity
	return g.Text(ctx, args...)
}

// WriteBlob stores content as it is, and returns its id.
func (g Client) WriteBlob(ctx context.Context, content []byte) (string, error) {
	return g.WithStdin(bytes.NewReader(content)).Text(ctx, "hash-object", "-w", "--no-filters", "--stdin")
}
