package transfer

import (
	"context"
	"io"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
)

const modeTree = "040000"

// An Exchange is one end of a lane that exists on two machines. Both ends have the same
// Base and Files, so they agree on which objects a tree needs without asking each other.
type Exchange struct {
	// Git reads the lane's own objects and the repository's.
	Git    git.Client
	LFSDir string
	Base   string
	// Files has what the lane got of Base, by path: with the files of its submodules, and
	// without those outside a sparse cone.
	Files map[string]git.Version
}

// SendTree writes the objects that the other end needs for tree. It has since, unless that is "".
func (x Exchange) SendTree(ctx context.Context, tree, since string, to io.Writer) error {
	change, err := x.changeTo(ctx, tree, since)
	if err != nil {
		return err
	}
	writer := &objstream.Writer{Git: x.Git, LFSDir: x.LFSDir}
	return writer.Write(ctx, to, change.needed)
}

// A treeChange is how a tree differs from what the lane got of the base.
type treeChange struct {
	// files has the entries that are new or differ, apart from directories.
	files   []git.Entry
	deleted int
	// needed has the ids of the objects that must travel. The top tree comes last, so
	// that a stream which is cut short always lacks it.
	needed []string
}

// changeTo compares tree with the base. It leaves out of needed what since holds, unless that is "".
func (x Exchange) changeTo(ctx context.Context, tree, since string) (change treeChange, err error) {
	held, err := x.heldObjects(ctx, since)
	if err != nil {
		return change, err
	}
	deltas, err := x.deltasTo(ctx, tree)
	if err != nil {
		return change, err
	}
	for _, d := range deltas {
		switch {
		case !d.To.Present():
			if d.From.Mode != modeTree {
				change.deleted++
			}
			continue
		case d.To == x.Files[d.Path]:
			continue // an unedited file of a submodule that has other edits
		case d.To.Mode != modeTree:
			change.files = append(change.files, d.To.Entry(d.Path))
		}
		if !held[d.To.OID] && d.To.Mode != git.ModeSubmodule {
			held[d.To.OID] = true
			change.needed = append(change.needed, d.To.OID)
		}
	}
	if len(deltas) > 0 && tree != since {
		change.needed = append(change.needed, tree)
	}
	return change, nil
}

// heldObjects returns the ids of the lane's files of the base, and of all that since adds to those.
func (x Exchange) heldObjects(ctx context.Context, since string) (map[string]bool, error) {
	held := make(map[string]bool, len(x.Files))
	for _, file := range x.Files {
		held[file.OID] = true
	}
	if since == "" {
		return held, nil
	}
	deltas, err := x.deltasTo(ctx, since)
	for _, d := range deltas {
		held[d.To.OID] = true
	}
	return held, err
}

// deltasTo returns how tree differs from the base, in directories as well as files.
func (x Exchange) deltasTo(ctx context.Context, tree string) ([]git.Delta, error) {
	if err := x.checkID(tree); err != nil {
		return nil, err
	}
	records, err := x.Git.List(ctx, "diff-tree", "-r", "-t", "-z", "--raw", "--no-renames", "--ignore-submodules=none", x.Base, tree, "--")
	deltas, _ := git.ParseDeltas(records)
	return deltas, err
}

func (x Exchange) checkID(tree string) error {
	if !git.IsOID(tree) || len(tree) != len(x.Base) {
		return fault.Input("%.80q is not the id of a tree", tree)
	}
	return nil
}
