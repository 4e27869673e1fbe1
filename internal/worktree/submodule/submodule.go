// Package submodule finds the submodules of a commit in the person's own clones.
// Call Locate. It only reads, and never uses the network.
//
// The commit is untrusted, and so is its .gitmodules. Neither can make this package
// look anywhere but in the checkout and in its git directory.
package submodule

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// MaxCount is the most submodules, nested ones included, that a commit may have.
const MaxCount = 1000

// Found is a submodule whose pinned commit the person has.
type Found struct {
	Pin
	Clone Clone
	// Files lists everything in the commit, with paths that start at the submodule.
	Files []git.Entry
}

// Located is what Locate returns. In Found, each submodule comes before those that are
// nested in it.
type Located struct {
	Found   []Found
	Missing []Missing
}

// Pins returns the pins of the submodules that were found.
func (l Located) Pins() (pins Pins) {
	for _, found := range l.Found {
		pins = append(pins, found.Pin)
	}
	return pins
}

// Expand returns the outermost commit's entries with the files of each submodule that
// was found in place of that submodule.
func (l Located) Expand(entries []git.Entry) []git.Entry {
	if len(l.Found) == 0 {
		return entries
	}
	entries = slices.Clone(entries)
	expanded := map[string]bool{}
	for _, found := range l.Found {
		entries = append(entries, found.Prefixed(found.Files)...)
		expanded[found.Path] = true
	}
	return slices.DeleteFunc(entries, func(e git.Entry) bool { return expanded[e.Path] })
}

// Locate looks for the submodules among entries, which list a commit of checkout, and
// for those that are nested in them.
func Locate(ctx context.Context, checkout Clone, entries []git.Entry) (Located, error) {
	var l Located
	err := l.addChildren(ctx, Found{Clone: checkout, Files: entries})
	return l, err
}

// addChildren adds the submodules of parent, whose Path is empty if it is the outermost repository.
func (l *Located) addChildren(ctx context.Context, parent Found) error {
	var declared map[string]declaration
	for _, e := range parent.Files {
		if e.Mode != git.ModeSubmodule {
			continue
		}
		if len(l.Found)+len(l.Missing) == MaxCount {
			return fault.Input("the commit has more than %d submodules", MaxCount).Hint("start from a commit that has fewer")
		}
		if declared == nil {
			declared = readDeclarations(ctx, parent)
		}
		found, missing, err := locateOne(ctx, parent, e, declared[e.Path])
		if err != nil {
			return err
		}
		if missing != nil {
			l.Missing = append(l.Missing, *missing)
			continue
		}
		l.Found = append(l.Found, *found)
		if err := l.addChildren(ctx, *found); err != nil {
			return err
		}
	}
	return nil
}

// locateOne returns either where the submodule e of parent is, or why it is missing.
func locateOne(ctx context.Context, parent Found, e git.Entry, declared declaration) (*Found, *Missing, error) {
	if !IsPlainPath(e.Path) {
		return nil, &Missing{Path: strings.TrimPrefix(parent.Path+"/"+e.Path, "/"), Why: "has a path that Laneward does not accept"}, nil
	}
	pin := Pin{Path: path.Join(parent.Path, e.Path), Commit: e.OID}
	var missing *Missing // the first clone's, which is the nearest
	for clone := range parent.Clone.clonesOf(ctx, e.Path, declared.name) {
		files, err := clone.files(ctx, pin.Commit)
		switch {
		case err == nil:
			return &Found{Pin: pin, Clone: clone, Files: files}, nil, nil
		case errors.Is(err, errLacksFiles):
			missing = cmp.Or(missing, lacksFiles(pin, clone))
		case errors.Is(err, errLacksCommit):
			missing = cmp.Or(missing, lacksCommit(pin, clone))
		default:
			return nil, nil, fmt.Errorf("read the submodule %s: %w", quote.Name(pin.Path), err)
		}
	}
	return nil, cmp.Or(missing, notInitialised(parent, e.Path, declared)), nil
}
