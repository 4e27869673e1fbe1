package objstream

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

const maxLFSPointerSize = 1024

// A Writer writes objects of a repository, each of them once, however many
// calls and streams it is asked for in.
type Writer struct {
	Git git.Client
	// LFSDir holds the content of LFS files; LFSFiles counts those that were written.
	LFSDir   string
	LFSFiles int
	// Inspect, if set, reads each file's content, under the id of its blob.
	Inspect func(oid string, content io.Reader) error

	sent map[string]bool
}

// Write writes, in that order, the objects that it has not written before.
func (w *Writer) Write(ctx context.Context, to io.Writer, oids []string) error {
	if w.sent == nil {
		w.sent = map[string]bool{}
	}
	var wanted strings.Builder
	for _, oid := range oids {
		if !w.sent[oid] {
			w.sent[oid] = true
			wanted.WriteString(oid + "\n")
		}
	}
	copyObject := func(o Object) error {
		var start bytes.Buffer
		if o.Kind == "blob" && o.Size <= maxLFSPointerSize {
			o.Content = io.TeeReader(o.Content, &start)
		}
		if err := w.writeObject(to, o, o.OID); err != nil {
			return err
		}
		if target := LFSTarget(start.Bytes()); target != "" {
			return w.writeLFS(to, target, o.OID)
		}
		return nil
	}
	return w.Git.WithStdin(strings.NewReader(wanted.String())).
		Piped(ctx, func(r io.Reader) error { return Read(r, copyObject) }, "cat-file", "--batch")
}

func (w *Writer) writeObject(to io.Writer, o Object, blob string) error {
	if _, err := fmt.Fprintf(to, "%s %s %d\n", o.OID, o.Kind, o.Size); err != nil {
		return err
	}
	if w.Inspect != nil && (o.Kind == "blob" || o.Kind == kindLFS) {
		if err := w.Inspect(blob, io.TeeReader(o.Content, to)); err != nil {
			return err
		}
	}
	_, err := io.Copy(to, io.MultiReader(o.Content, strings.NewReader("\n")))
	return err
}

// writeLFS writes nothing for a file that stayed a pointer.
func (w *Writer) writeLFS(to io.Writer, oid, pointer string) error {
	f, err := os.Open(LFSPath(w.LFSDir, oid))
	if fileio.IsMissing(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return err
	}
	w.LFSFiles++
	return w.writeObject(to, Object{oid, kindLFS, info.Size(), f}, pointer)
}
