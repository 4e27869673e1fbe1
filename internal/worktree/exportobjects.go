package worktree

import (
	"bufio"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
)

// ExportedObjects is what ExportObjects wrote, and what another machine needs to check it out alike.
type ExportedObjects struct {
	// Source lists the origin; Changed, what the base and the tree have in its place.
	Source, Changed []git.Entry
	// SourceLFS counts the LFS files of the origin that have their content.
	SourceLFS     int
	AutoCRLF, EOL string
}

// ExportObjects writes origin, without its history, to source, and to change what else it
// takes to have the base and tree. origin is the base, unless the lane is stacked.
// inspect may read the content of each file, under the id of its blob.
func (w *Worktree) ExportObjects(ctx context.Context, origin, tree string, source, change io.Writer, inspect func(oid string, content io.Reader) error) (*ExportedObjects, error) {
	config, err := w.hostGit().Config(ctx)
	if err != nil {
		return nil, err
	}
	// git-lfs has put there every object that it gave the lane or took from it.
	s := &objstream.Writer{Git: w.hostGit(), LFSDir: w.hostPath("lfs"), Inspect: inspect}
	shipped := &ExportedObjects{AutoCRLF: config["core.autocrlf"], EOL: config["core.eol"]}
	if shipped.Source, err = exportTree(ctx, s, source, origin); err != nil {
		return nil, err
	}
	shipped.SourceLFS = s.LFSFiles

	seen := make(map[git.Entry]bool, len(shipped.Source))
	for _, e := range shipped.Source {
		seen[e] = true
	}
	for _, id := range slices.DeleteFunc([]string{w.Base, tree}, func(id string) bool { return id == origin }) {
		entries, err := exportTree(ctx, s, change, id)
		if err != nil {
			return nil, err
		}
		for _, e := range entries {
			if !seen[e] {
				shipped.Changed, seen[e] = append(shipped.Changed, e), true
			}
		}
	}
	return shipped, nil
}

// Limits on what travels.
const (
	maxExportPaths = 1_000_000
	maxExportBytes = 8 << 30 // as a checkout, where one blob may be many files
)

// listWithinLimits lists all that a commit or tree holds, directories too. Since a few
// trees can name each other into billions of paths, it stops at the limits.
func listWithinLimits(ctx context.Context, g git.Client, id string) (entries []git.Entry, err error) {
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
			} else if len(entries) > maxExportPaths || names > 128*maxExportPaths || total > maxExportBytes {
				return fault.Input("the source is too large: the limits are %d paths and %d GiB", maxExportPaths, maxExportBytes>>30)
			}
		}
	}, "ls-tree", "-r", "-t", "-l", "-z", "--full-tree", "--end-of-options", id)
	return entries, err
}

// shipTree writes a commit without its history, or a tree, in an order that
// depends on nothing else. It returns what that holds.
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
