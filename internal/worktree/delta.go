package worktree

import (
	"context"
	"fmt"
	"strings"

	"github.com/laneward/laneward/internal/worktree/git"
)

// deltasBetween returns how tree differs from any base commit.
func (w *Worktree) deltasBetween(ctx context.Context, base, tree string) ([]delta, error) {
	from := *w
	from.Base = base
	return from.deltasTo(ctx, tree)
}

// A version is what a tree has at one path. The zero value means that the path is
// absent.
type version struct{ mode, oid string }

func (v version) present() bool { return v != version{} }

func (v version) entry(name string) git.Entry { return git.Entry{Path: name, Mode: v.mode, OID: v.oid} }

// A delta is one path that differs between two trees.
type delta struct {
	path     string
	from, to version
}

func (d delta) kind() string {
	switch {
	case !d.from.present():
		return "added"
	case !d.to.present():
		return "deleted"
	}
	return "modified"
}

// deltasTo returns how tree differs from the base.
func (w *Worktree) deltasTo(ctx context.Context, tree string) ([]delta, error) {
	if tree == w.Base {
		return nil, nil
	}
	from, err := w.baseOf(ctx, tree)
	if err != nil {
		return nil, err
	}
	return w.deltasOf(ctx, from, tree)
}

// deltasOf returns how two trees or commits differ, as git has them.
func (w *Worktree) deltasOf(ctx context.Context, from, to string) ([]delta, error) {
	records, err := w.diffTrees(ctx, from, to)
	deltas, _ := parseDeltas(records)
	return deltas, err
}

// diffTrees returns the records of `git diff-tree --raw` from a tree or commit to tree.
func (w *Worktree) diffTrees(ctx context.Context, from, tree string) ([]string, error) {
	if !git.IsOID(tree) {
		return nil, fmt.Errorf("%q is not the id of a tree", tree)
	}
	return w.hostGit().List(ctx, "diff-tree", "-r", "-z", "--raw", "--no-renames", "--ignore-submodules=none", from, tree, "--")
}

// parseDeltas parses the leading records that are in git's raw diff format, and
// returns the remaining records as rest.
func parseDeltas(records []string) (deltas []delta, rest []string) {
	// Each delta is two records: ":OLDMODE NEWMODE OLDID NEWID STATUS", and the path.
	for len(records) >= 2 && strings.HasPrefix(records[0], ":") {
		fields := strings.Fields(records[0][1:])
		deltas = append(deltas, delta{
			path: records[1],
			from: newVersion(fields[0], fields[2]),
			to:   newVersion(fields[1], fields[3]),
		})
		records = records[2:]
	}
	return deltas, records
}

func newVersion(mode, oid string) version {
	if mode == git.ModeAbsent {
		return version{}
	}
	return version{mode, oid}
}

// changedVersions returns what tree has at each path where it differs from the
// base.
func (w *Worktree) changedVersions(ctx context.Context, tree string) (map[string]version, error) {
	deltas, err := w.deltasTo(ctx, tree)
	return newVersions(deltas), err
}

// newVersions returns what the deltas leave at each of their paths.
func newVersions(deltas []delta) map[string]version {
	versions := make(map[string]version, len(deltas))
	for _, d := range deltas {
		versions[d.path] = d.to
	}
	return versions
}

// ChangedPaths lists the paths at which two trees differ.
func (w *Worktree) ChangedPaths(ctx context.Context, a, b string) (paths []string, err error) {
	if a == w.Base {
		if a, err = w.baseOf(ctx, b); err != nil {
			return nil, err
		}
	}
	return w.hostGit().List(ctx, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--end-of-options", a, b, "--")
}
