// Package objstream reads and writes the streams of git objects in a bundle.
//
// A Writer makes a stream from a repository, and Unpack turns a stream into a pack
// for another repository. Read visits a stream's objects one by one.
//
// The format is the output of `git cat-file --batch`: a line with id, kind and
// size, then the content and a newline. Unlike a pack, it is the same for every
// version of git and has no deltas, so a small stream cannot expand into a large
// one.
package objstream

import (
	"bufio"
	"errors"
	"io"
	"strconv"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/lazyregexp"
)

// kindLFS marks the content of an LFS file, which follows its pointer.
const kindLFS = "lfs"

var objectHeader = lazyregexp.New(`^([0-9a-f]{40}|[0-9a-f]{64}) (commit|tree|blob|lfs) ([0-9]{1,12})\n$`)

// An Object is one object in a stream. Its Content is valid only until the visit
// function returns.
type Object struct {
	OID, Kind string
	Size      int64
	Content   io.Reader
}

// Read reads a stream of objects. It does not check them against their ids.
func Read(untrusted io.Reader, visit func(Object) error) error {
	r := bufio.NewReader(untrusted)
	for {
		line, err := r.ReadSlice('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		}
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
		fields := objectHeader.FindStringSubmatch(string(line))
		if fields == nil {
			return fault.Input("%.80q does not begin a git object", line)
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64) // it is all digits
		content := io.LimitReader(r, size)
		if err := visit(Object{fields[1], fields[2], size, content}); err != nil {
			return err
		}
		if _, err := io.Copy(io.Discard, content); err != nil {
			return err
		}
		if end, _ := r.ReadByte(); end != '\n' {
			return fault.Input("git object %s is cut short", fields[1])
		}
	}
}
