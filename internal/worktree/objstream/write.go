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

// A Writer writes a repository's objects to streams. It writes each object only
// once, across all calls and streams.
type Writer struct {
	Git git.Client
	// LFSDir holds the content of LFS files; LFSFiles counts those that were written.
	LFSDir   string
	LFSFiles int
	// Inspect, if set, is called with the blob id and content of each file.
	Inspect func(oid string, content io.Reader) error

	sent map[string]bool
}

// Write writes the objects in the given order, and skips those that it has written
// before.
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
		var smallBlob bytes.Buffer
		if o.Kind == "blob" && o.Size <= maxLFSPointerSize {
			o.Content = io.TeeReader(o.Content, &smallBlob)
		}
		if err := w.writeObject(to, o, o.OID); err != nil {
			return err
		}
		if target := LFSTarget(smallBlob.Bytes()); target != "" {
			return w.writeLFS(to, target, o.OID)
		}
		return nil
	}
	return w.Git.WithStdin(strings.NewReader(wanted.String())).
		Piped(ctx, func(r io.Reader) error { return Read(r, copyObject) }, "cat-file", "--batch")
}

// writeObject writes one object. blob is the id that Inspect gets, which for LFS
// content is that of its pointer.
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

// writeLFS writes the content that an LFS pointer refers to. It writes nothing if
// LFSDir lacks that content.
func (w *Writer) writeLFS(to io.Writer, oid, pointer string) error {
	f, err := os.Open(LFSPath(w.LFSDir, oid))
	if fileio.IsMissing(err) {
		return nil
	}
	if err != nil {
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
