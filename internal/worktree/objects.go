package worktree

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/laneward/laneward/internal/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// Objects travel between machines as `git cat-file --batch` prints them: a line
// of id, kind and size, the content, and a newline. Unlike a pack, that is the
// same for every git and has no deltas, so its size is the size of its content.
// The content of an LFS file follows its pointer, as the kind "lfs".
const kindLFS = "lfs"

// Limits on what travels.
const (
	maxShippedPaths = 1_000_000
	maxShippedBytes = 8 << 30 // as a checkout, where one blob may be many files
)

var (
	objectHeader = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64}) (commit|tree|blob|lfs) ([0-9]{1,12})\n$`)
	lfsPointer   = regexp.MustCompile(`^version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\n`)
)

const maxPointer = 1024

type object struct {
	oid, kind string
	size      int64
	content   io.Reader
}

// eachObject reads a stream of objects. It does not check them against their ids.
func eachObject(untrusted io.Reader, visit func(object) error) error {
	r := bufio.NewReader(untrusted)
	for {
		line, err := r.ReadSlice('\n')
		if errors.Is(err, io.EOF) && len(line) == 0 {
			return nil
		}
		fields := objectHeader.FindStringSubmatch(string(line))
		if fields == nil {
			return fault.Input("%.80q does not begin a git object", line)
		}
		size, _ := strconv.ParseInt(fields[3], 10, 64) // it is all digits
		content := io.LimitReader(r, size)
		if err := visit(object{fields[1], fields[2], size, content}); err != nil {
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

// walk lists all that a commit or tree holds, directories too. Since a few
// trees can name each other into billions of paths, it stops at the limits.
func walk(ctx context.Context, g git.Client, id string) (entries []git.Entry, err error) {
	err = g.Piped(ctx, func(r io.Reader) error {
		var total, names int64
		for records := bufio.NewReaderSize(r, 2*maxPathLen); ; {
			record, err := records.ReadSlice(0)
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return fault.Input("%w", errTooDeep)
			}
			e := git.ParseEntry(string(record[:len(record)-1]))
			entries, total, names = append(entries, e), total+e.Size, names+int64(len(e.Path))
			if tooDeep(e.Path) {
				return fault.Input("%w", errTooDeep)
			} else if len(entries) > maxShippedPaths || names > 128*maxShippedPaths || total > maxShippedBytes {
				return fault.Input("the source is too large: the limits are %d paths and %d GiB", maxShippedPaths, maxShippedBytes>>30)
			}
		}
	}, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", "--end-of-options", id)
	return entries, err
}

// A shipper writes the objects of commits and trees, each object once and in
// an order that depends on nothing else.
type shipper struct {
	git git.Client
	// lfsDir holds the content of LFS files; lfs counts those that were written.
	lfsDir string
	lfs    int
	sent   map[string]bool
	// inspect, if set, reads each file's content, under the id of its blob.
	inspect func(oid string, content io.Reader) error
}

// ship writes a commit without its history, or a tree, and returns what it holds.
func (s *shipper) ship(ctx context.Context, to io.Writer, id string) ([]git.Entry, error) {
	root, err := s.git.Text(ctx, "rev-parse", "--verify", "--end-of-options", id+"^{tree}")
	if err != nil {
		return nil, err
	}
	entries, err := walk(ctx, s.git, id)
	if err != nil {
		return nil, err
	}
	var wanted strings.Builder
	for _, e := range append([]git.Entry{{OID: id}, {OID: root}}, entries...) {
		if e.Mode != git.ModeSubmodule && !s.sent[e.OID] {
			s.sent[e.OID] = true
			wanted.WriteString(e.OID + "\n")
		}
	}
	return entries, s.git.Feed(strings.NewReader(wanted.String())).Piped(ctx, func(r io.Reader) error {
		return eachObject(r, func(o object) error {
			var start bytes.Buffer
			if o.kind == "blob" && o.size <= maxPointer {
				o.content = io.TeeReader(o.content, &start)
			}
			if err := s.write(to, o, o.oid); err != nil {
				return err
			}
			if pointer := lfsPointer.FindSubmatch(start.Bytes()); pointer != nil {
				return s.writeLFS(to, string(pointer[1]), o.oid)
			}
			return nil
		})
	}, "cat-file", "--batch")
}

func (s *shipper) write(to io.Writer, o object, blob string) error {
	if _, err := fmt.Fprintf(to, "%s %s %d\n", o.oid, o.kind, o.size); err != nil {
		return err
	}
	if s.inspect != nil && (o.kind == "blob" || o.kind == kindLFS) {
		if err := s.inspect(blob, io.TeeReader(o.content, to)); err != nil {
			return err
		}
	}
	_, err := io.Copy(to, io.MultiReader(o.content, strings.NewReader("\n")))
	return err
}

// writeLFS writes nothing for a file that stayed a pointer.
func (s *shipper) writeLFS(to io.Writer, oid, pointer string) error {
	f, err := os.Open(lfsPath(s.lfsDir, oid))
	if fileio.Missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	s.lfs++
	return s.write(to, object{oid, kindLFS, info.Size(), f}, pointer)
}

func lfsPath(dir, oid string) string { return filepath.Join(dir, "objects", oid[:2], oid[2:4], oid) }
