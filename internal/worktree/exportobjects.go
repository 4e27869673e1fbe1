package worktree

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// ExportedObjects describes what ExportObjects wrote, with the settings that
// another machine needs to check out the same files.
type ExportedObjects struct {
	// Source lists the entries of the origin commit and of Submodules. Changed lists
	// the entries of the base and the tree that are not in Source.
	Source, Changed []git.Entry
	Submodules      submodule.Pins
	// SourceLFS counts the origin's LFS files whose content was written.
	SourceLFS     int
	AutoCRLF, EOL string
}

// ExportObjects writes two object streams for a bundle. source gets the origin
// commit and the lane's submodules, without their history. change gets the further
// objects that the base and tree need. origin is the base, unless the lane is stacked.
//
// inspect, if not nil, is called with the blob id and content of each file.
func (w *Worktree) ExportObjects(ctx context.Context, origin, tree string, source, change io.Writer, inspect func(oid string, content io.Reader) error) (*ExportedObjects, error) {
	config, err := w.hostGit().Config(ctx)
	if err != nil {
		return nil, err
	}
	if err := w.Repo.fetchFiles(ctx, origin); err != nil { // those outside a cone
		return nil, err
	}
	// host/lfs has every LFS object that git-lfs checked out for the lane or stored
	// from it.
	writer := &objstream.Writer{Git: w.hostGit(), LFSDir: w.hostPath("lfs"), Inspect: inspect}
	exported := &ExportedObjects{AutoCRLF: config["core.autocrlf"], EOL: config["core.eol"], Submodules: w.Submodules()}
	if exported.Source, err = exportTree(ctx, writer, source, origin); err != nil {
		return nil, err
	}
	if exported.Source, err = exportSubmodules(ctx, writer, source, exported.Submodules, exported.Source); err != nil {
		return nil, err
	}
	exported.SourceLFS = writer.LFSFiles

	seen := make(map[git.Entry]bool, len(exported.Source))
	for _, e := range exported.Source {
		seen[e] = true
	}
	for _, id := range []string{w.Base, tree} {
		if id == origin {
			continue
		}
		entries, err := exportTree(ctx, writer, change, id)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if !seen[e] {
				seen[e] = true
				exported.Changed = append(exported.Changed, e)
			}
		}
	}
	return exported, nil
}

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
		if tooDeep(entry.Path) {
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
	records := bufio.NewReaderSize(r, 2*maxPathLen)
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

// exportTree writes the objects of a tree, or of a commit without its history, and
// returns its entries. The order depends only on the content, so every machine
// writes the same bytes.
func exportTree(ctx context.Context, objects *objstream.Writer, to io.Writer, id string) ([]git.Entry, error) {
	root, err := objects.Git.Text(ctx, "rev-parse", "--verify", "--end-of-options", id+"^{tree}")
	if err != nil {
		return nil, err
	}
	entries, err := listWithinLimits(ctx, objects.Git, id)
	if err != nil {
		return nil, err
	}
	oids := []string{id, root}
	for _, e := range entries {
		if e.Mode != git.ModeSubmodule {
			oids = append(oids, e.OID)
		}
	}
	return entries, objects.Write(ctx, to, oids)
}
