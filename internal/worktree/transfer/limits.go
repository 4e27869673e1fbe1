package transfer

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// The limits on the files in a bundle.
const (
	maxExportPaths     = 1_000_000
	maxExportNameBytes = 128 * maxExportPaths // of all paths together
	maxExportBytes     = 8 << 30              // when checked out, so a blob counts once for each path
)

// An exportSize adds up entries, to hold them to the limits.
type exportSize struct{ paths, nameBytes, contentBytes int64 }

func (s *exportSize) add(entries ...git.Entry) error {
	for _, entry := range entries {
		if fileio.TooDeep(entry.Path) {
			return fault.Input("%w", errTooDeep)
		}
		s.paths++
		s.nameBytes += int64(len(entry.Path))
		s.contentBytes += entry.Size
	}
	if s.paths > maxExportPaths || s.nameBytes > maxExportNameBytes || s.contentBytes > maxExportBytes {
		return fault.Input("the source is too large: the limits are %d paths and %d GiB", maxExportPaths, maxExportBytes>>30)
	}
	return nil
}

// listWithinLimits lists everything in a commit or tree, including directories. It
// stops with an error at the export limits, because a few trees that refer to each
// other many times can expand to billions of paths.
func listWithinLimits(ctx context.Context, g git.Client, id string) (entries []git.Entry, err error) {
	read := func(r io.Reader) (err error) {
		entries, err = readEntriesWithinLimits(r)
		return err
	}
	err = g.Piped(ctx, read, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", "--end-of-options", id)
	return entries, err
}

// readEntriesWithinLimits parses the output of `git ls-tree -l -z`.
func readEntriesWithinLimits(r io.Reader) (entries []git.Entry, err error) {
	var size exportSize
	records := bufio.NewReaderSize(r, 2*fileio.MaxPathLen)
	for {
		record, err := records.ReadSlice(0)
		if errors.Is(err, io.EOF) {
			return entries, nil
		}
		if err != nil { // the path does not fit into the buffer
			return nil, fault.Input("%w", errTooDeep)
		}
		entry := git.ParseEntry(string(record[:len(record)-1]))
		if err := size.add(entry); err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
}

var errTooDeep = fmt.Errorf("the source is too large: a path has more than %d levels or %d bytes", fileio.MaxDepth, fileio.MaxPathLen)
