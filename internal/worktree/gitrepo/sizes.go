package gitrepo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// To list a commit, git spends nine tenths of its time on the sizes of the files. So a repository's
// cache keeps those of the last large commit that was listed, by the id of each file's content.
const (
	sizesRecord     = "sizes"
	fewestSizesKept = 1000
)

// FilesUsingCache is Files, with the help of the directory that the repository's lanes share.
func (r *Repo) FilesUsingCache(ctx context.Context, commit, cache string) ([]git.Entry, error) {
	if r.IsPartialClone() { // it may have to fetch the files first
		return r.Files(ctx, commit)
	}
	record := filepath.Join(cache, sizesRecord)
	var known map[string]int64
	if fileio.ReadGob(record, &known) != nil {
		entries, err := r.Files(ctx, commit)
		if err == nil {
			saveSizes(record, entries)
		}
		return entries, err
	}
	entries, err := r.filesWithoutSizes(ctx, commit)
	if err != nil {
		return nil, err
	}
	if err := r.fillInSizes(ctx, entries, known); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(entries, func(e git.Entry) bool { return e.Size != known[e.OID] }) {
		saveSizes(record, entries)
	}
	return entries, nil
}

// saveSizes reports no failure, since git can always be asked again.
func saveSizes(record string, entries []git.Entry) {
	if len(entries) < fewestSizesKept {
		return
	}
	sizes := make(map[string]int64, len(entries))
	for _, e := range entries {
		sizes[e.OID] = e.Size
	}
	if data, err := fileio.EncodeGob(sizes); err == nil && os.MkdirAll(filepath.Dir(record), 0o755) == nil {
		_ = renameio.WriteFile(record, data, 0o600)
	}
}

// filesWithoutSizes lists everything in commit, in git's order. It needs none of the files' content.
func (r *Repo) filesWithoutSizes(ctx context.Context, commit string) ([]git.Entry, error) {
	records, err := r.CommonGit().List(ctx, "ls-tree", "-r", "-z", "--full-tree", "--end-of-options", commit)
	entries := make([]git.Entry, len(records))
	for i, record := range records {
		meta, name, _ := strings.Cut(record, "\t")
		fields := strings.Fields(meta)
		entries[i] = git.Entry{Path: name, Mode: fields[0], OID: fields[2]}
	}
	return entries, err
}

// fillInSizes sets the size of each entry, and asks git for those that are not known.
func (r *Repo) fillInSizes(ctx context.Context, entries []git.Entry, known map[string]int64) error {
	var files []*git.Entry
	var oids []string
	for i, e := range entries {
		if size, isKnown := known[e.OID]; isKnown {
			entries[i].Size = size
		} else if e.Mode != git.ModeSubmodule {
			files, oids = append(files, &entries[i]), append(oids, e.OID)
		}
	}
	if len(files) == 0 {
		return nil
	}
	out, err := r.CommonGit().WithStdinLines(oids).Text(ctx, "cat-file", "--batch-check=%(objectsize)", "--buffer")
	if err != nil {
		return err
	}
	for i, line := range git.Lines(out) {
		if files[i].Size, err = strconv.ParseInt(line, 10, 64); err != nil {
			return fmt.Errorf("git cannot read %q: %s", files[i].Path, line)
		}
	}
	return nil
}
