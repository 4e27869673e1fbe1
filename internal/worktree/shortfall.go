package worktree

import (
	"bytes"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
)

// A Shortfall lists the base's files that a lane lacks, or has in another form than the
// person would expect.
type Shortfall struct {
	// Outside lists the files that are outside the cone of a sparse checkout.
	Outside []string
	// Unfiltered has, by the name of a git filter such as git-crypt, the files that the
	// lane has as git stores them, because the filter did not run.
	Unfiltered map[string][]string
	// Pointers lists the Git LFS files for which the lane has a pointer and no content.
	Pointers []string
}

// maxPointerSize is the size of the largest Git LFS pointer.
const maxPointerSize = 1024

// Shortfall returns the worktree's Shortfall. entries are those that it was created from.
func (w *Worktree) Shortfall(ctx context.Context, entries []git.Entry) (Shortfall, error) {
	ownRules, _ := os.ReadFile(filepath.Join(w.Repo.CommonDir, "info", "attributes")) // there may be none
	hasRules := slices.ContainsFunc(entries, func(e git.Entry) bool { return isGitSettingsFile(e.Path) })
	if !hasRules && len(ownRules) == 0 && !w.Repo.IsPartialClone() {
		return Shortfall{}, nil
	}
	base, err := w.loadBaseline()
	if err != nil {
		return Shortfall{}, err
	}
	s := Shortfall{Outside: base.Outside}
	namesFilter := func(rules []byte) bool { return bytes.Contains(rules, []byte("filter=")) }
	if !namesFilter(ownRules) && !slices.ContainsFunc(slices.Collect(maps.Values(base.Attributes)), namesFilter) {
		return s, nil
	}
	if s.Unfiltered, err = w.filesByFilter(ctx, base, entries); err != nil {
		return Shortfall{}, err
	}
	s.Pointers, err = w.pointersAmong(ctx, base, s.Unfiltered["lfs"])
	delete(s.Unfiltered, "lfs")
	return s, err
}

// filesByFilter returns the files among entries that have a filter, by its name.
func (w *Worktree) filesByFilter(ctx context.Context, base *baseline, entries []git.Entry) (map[string][]string, error) {
	var names []string
	for _, e := range entries {
		if _, masked := base.Masked[e.Path]; git.IsRegular(e.Mode) && !masked {
			names = append(names, e.Path)
		}
	}
	empty, remove, err := w.tempDir()
	if err != nil {
		return nil, err
	}
	defer remove()
	g := w.Repo.CommonGit().WithWorkTree(empty).WithIndex(filepath.Join(w.GitDir(), "index"))
	records, err := g.WithStdinRecords(names).List(ctx, "check-attr", "--cached", "-z", "--stdin", "filter")
	byFilter := map[string][]string{}
	for record := range slices.Chunk(records, 3) { // path, attribute, value
		if filter := record[2]; !slices.Contains([]string{"unspecified", "unset", "set", ""}, filter) {
			byFilter[filter] = append(byFilter[filter], record[0])
		}
	}
	return byFilter, err
}

// pointersAmong returns the LFS files that Create wrote as pointers.
func (w *Worktree) pointersAmong(ctx context.Context, base *baseline, names []string) (pointers []string, err error) {
	var asStored []git.Entry
	for _, name := range names {
		if file := base.Files[name]; file.Sum == file.OID && file.Size <= maxPointerSize {
			asStored = append(asStored, git.Entry{Path: name, OID: file.OID})
		}
	}
	err = w.Repo.ReadFiles(ctx, asStored, func(file git.Entry, content []byte) {
		if objstream.LFSTarget(content) != "" {
			pointers = append(pointers, file.Path)
		}
	})
	return pointers, err
}
