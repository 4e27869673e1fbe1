package objstream

import (
	"context"
	"io"

	"github.com/laneward/laneward/internal/worktree/git"
)

// ReadBlobs calls visit with the content of each of the files, in order, as git stores it.
func ReadBlobs(ctx context.Context, g git.Client, files []git.Entry, visit func(file git.Entry, content []byte)) error {
	if len(files) == 0 {
		return nil
	}
	oids := make([]string, len(files))
	for i, file := range files {
		oids[i] = file.OID
	}
	next := func(object Object) error {
		content := make([]byte, object.Size)
		if _, err := io.ReadFull(object.Content, content); err != nil {
			return err
		}
		visit(files[0], content)
		files = files[1:]
		return nil
	}
	read := func(out io.Reader) error { return Read(out, next) }
	return g.WithStdinLines(oids).Piped(ctx, read, "cat-file", "--batch", "--buffer")
}
