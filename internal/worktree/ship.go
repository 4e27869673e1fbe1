package worktree

import (
	"context"
	"io"
	"slices"

	"github.com/laneward/laneward/internal/worktree/git"
)

// Shipped is what Ship wrote, and what another machine needs to check it out alike.
type Shipped struct {
	// Source lists the origin; Changed, what the base and the tree have in its place.
	Source, Changed []git.Entry
	// SourceLFS counts the LFS files of the origin that have their content.
	SourceLFS     int
	AutoCRLF, EOL string
}

// Ship writes origin, without its history, to source, and to change what else it
// takes to have the base and tree. origin is the base, unless the lane is stacked.
// inspect may read the content of each file, under the id of its blob.
func (w *Worktree) Ship(ctx context.Context, origin, tree string, source, change io.Writer, inspect func(oid string, content io.Reader) error) (*Shipped, error) {
	config, err := w.private().Config(ctx)
	if err != nil {
		return nil, err
	}
	// git-lfs has put there every object that it gave the lane or took from it.
	s := &shipper{git: w.private(), lfsDir: w.host("lfs"), sent: map[string]bool{}, inspect: inspect}
	shipped := &Shipped{AutoCRLF: config["core.autocrlf"], EOL: config["core.eol"]}
	if shipped.Source, err = s.ship(ctx, source, origin); err != nil {
		return nil, err
	}
	shipped.SourceLFS = s.lfs

	seen := make(map[git.Entry]bool, len(shipped.Source))
	for _, e := range shipped.Source {
		seen[e] = true
	}
	for _, id := range slices.DeleteFunc([]string{w.Base, tree}, func(id string) bool { return id == origin }) {
		entries, err := s.ship(ctx, change, id)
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

// Between lists the paths at which two trees differ.
func (w *Worktree) Between(ctx context.Context, a, b string) ([]string, error) {
	return w.private().List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", a, b, "--")
}
