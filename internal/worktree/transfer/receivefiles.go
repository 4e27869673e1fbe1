package transfer

import (
	"context"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/objstream"
)

// A fileChecker holds the state of one call of checkFiles.
type fileChecker struct {
	receiver Receiver
	in       *incoming
	// paths counts the paths that have each blob.
	paths map[string]int64
	bytes int64
	// newLFS has the ids of the stream's LFS content that a file refers to.
	newLFS map[string]bool
}

// checkFiles checks the content of a change's files, and how large they are when checked
// out. It returns the ids of the LFS content that the lane must take from the stream.
func (r Receiver) checkFiles(ctx context.Context, in *incoming, change treeChange) (lfsIDs []string, err error) {
	if len(change.files) == 0 {
		return nil, nil
	}
	c := &fileChecker{receiver: r, in: in, paths: map[string]int64{}, newLFS: map[string]bool{}}
	for _, file := range change.files {
		c.paths[file.OID]++
	}
	read := func(objects io.Reader) error { return objstream.Read(objects, c.check) }
	err = in.git.WithStdinLines(slices.Sorted(maps.Keys(c.paths))).Piped(ctx, read, "cat-file", "--batch", "--buffer")
	return slices.Collect(maps.Keys(c.newLFS)), err
}

func (c *fileChecker) check(o objstream.Object) error {
	if o.Kind != "blob" {
		return fault.Input("it has the %s %s in place of a file", o.Kind, o.OID)
	}
	lfsIDs, err := objstream.PossibleLFSTargets(o.Content)
	if err != nil {
		return err
	}
	size := o.Size
	for _, id := range lfsIDs {
		lfsSize, err := c.checkLFS(id, o.OID)
		if err != nil {
			return err
		}
		size = max(size, lfsSize)
	}
	c.bytes += size * c.paths[o.OID]
	if c.bytes > c.receiver.MaxBytes {
		return c.receiver.errTooManyBytes()
	}
	return nil
}

// checkLFS returns the size of the LFS content that a pointer refers to. A pointer to content
// that nobody has is fine, and stays a pointer. A new one to content that only the person has
// is not, because a checkout would put that into the worktree.
func (c *fileChecker) checkLFS(id, pointer string) (size int64, err error) {
	if info, err := os.Stat(objstream.LFSPath(c.in.lfsDir, id)); err == nil {
		c.newLFS[id] = true // even if the lane has it, since a power cut may have damaged that copy
		return info.Size(), nil
	}
	if info, err := os.Stat(objstream.LFSPath(c.receiver.Exchange.LFSDir, id)); err == nil {
		return info.Size(), nil
	}
	holdsIt := func(dir string) bool { return fileio.Exists(objstream.LFSPath(dir, id)) }
	if c.in.has[pointer] && slices.ContainsFunc(c.receiver.PersonLFSDirs, holdsIt) {
		return 0, fault.Input("it lacks the LFS file %s", id)
	}
	return 0, nil
}
