package taken

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/taken/history"
)

// Standing is where a lane stands against its checkout.
type Standing struct {
	// Applied says that the lane has a change, and that IsApplied holds for it.
	Applied bool
	// Behind counts the commits that HEAD has beyond the lane's base.
	Behind int
}

// A LaneTree is a lane with one of its trees. Tree is "" if the lane has no change to look for.
type LaneTree struct {
	Lane
	Tree string
}

// answers has the last standings in one checkout. They are stored with gob in the repository's cache.
type answers map[answerKey]answer

type answerKey struct{ Dir, Tree string }

// An answer is a standing, with what it depends on.
type answer struct {
	Standing   Standing
	Base, Head string
	// BaseInHead says that Head descends from Base, so that every later commit is one more beyond Base.
	BaseInHead bool
	// Stamp stands for the lane's apply records, and for the Watched files of the checkout.
	Stamp   fileio.Stamp
	Watched []string
}

// Standings returns the standing of each lane, in order. They must all be lanes of this checkout.
//
// While HEAD and the files that decided an answer stay as they were, it costs one call of git
// for all lanes. Otherwise a lane is compared with only the commits and files that are new.
// A lane whose change cannot be read counts as not applied.
func Standings(ctx context.Context, r *gitrepo.Repo, lanes []LaneTree) ([]Standing, error) {
	if len(lanes) == 0 {
		return nil, nil
	}
	view, err := newView(ctx, r)
	if err != nil {
		return nil, err
	}
	file := filepath.Join(lanes[0].Cache, fmt.Sprintf("standings-%.8x", sha256.Sum256([]byte(r.Root))))
	var known answers // gob makes a nil map at its full size, which is much faster than growing one
	if !loadCached(file, &known) || known == nil {
		known = answers{}
	}

	// Prepare every search first, so that the view knows how much history to load.
	outdated := slices.DeleteFunc(slices.Clone(lanes), func(l LaneTree) bool { return l.isAnswered(view, known[l.key()]) })
	searches := make([]*search, len(outdated))
	hasFiles := make([]bool, len(outdated))
	for i, l := range outdated {
		hasFiles[i] = fileio.Exists(l.Dir)
		if hasFiles[i] {
			searches[i] = l.resumeSearch(ctx, view)
		}
		l.planHistory(ctx, view, known[l.key()], searches[i])
	}
	learned := false
	for i, l := range outdated {
		before := known[l.key()]
		now, err := l.answer(ctx, view, before, searches[i])
		if err != nil {
			return nil, err
		}
		known[l.key()] = now
		isNew := now.Stamp != before.Stamp || now.Head != before.Head || now.Base != before.Base
		learned = learned || isNew && hasFiles[i] // no answer is stored for a lane without files
	}

	standings := make([]Standing, len(lanes))
	for i, l := range lanes {
		standings[i] = known[l.key()].Standing
	}
	if learned {
		maps.DeleteFunc(known, func(key answerKey, _ answer) bool { return !fileio.Exists(key.Dir) })
		fileio.CacheGob(file, known)
	}
	return standings, nil
}

func (l LaneTree) key() answerKey { return answerKey{l.Dir, l.Tree} }

func (l LaneTree) change() Change { return Change{l.Branch, l.Base, l.Tree} }

// findingsFile returns the record that has the findings of the lane's last search.
func (l LaneTree) findingsFile() string {
	return filepath.Join(l.Files.Git().GitDir, "findings-"+l.Tree)
}

// isAnswered reports whether nothing that an answer depends on has changed.
func (l LaneTree) isAnswered(view *checkoutView, a answer) bool {
	sameFiles := l.Tree == "" || l.stamp(view, a.Watched).Is(a.Stamp)
	return sameFiles && a.Base == l.Base && a.Head == view.head
}

// stamp returns one stamp for the lane's apply records and some files of the checkout.
func (l LaneTree) stamp(view *checkoutView, watched []string) fileio.Stamp {
	const prime = 1099511628211 // multiplying by it makes the order of the parts matter
	sum := view.appliesStamp(l.Lane)
	for _, name := range watched {
		part := view.fileStamp(name)
		if sum == fileio.NoStamp || part == fileio.NoStamp {
			return fileio.NoStamp
		}
		sum = sum*prime + part
	}
	return sum
}

// resumeSearch returns nil if the lane has no change, or that cannot be read.
func (l LaneTree) resumeSearch(ctx context.Context, view *checkoutView) *search {
	if l.Tree == "" {
		return nil
	}
	earlier := new(findings)
	if !loadCached(l.findingsFile(), earlier) {
		earlier = nil
	}
	s, err := l.newSearch(ctx, l.change(), view, earlier)
	if err != nil {
		slog.Debug("change not read", "lane", l.Branch, "error", err)
		return nil
	}
	return s
}

// advanceSince returns the commits that the lane has fallen behind since an answer, or nil if they cannot be told that way.
func (l LaneTree) advanceSince(ctx context.Context, view *checkoutView, a answer) *history.Advance {
	if a.Base != l.Base || !a.BaseInHead && a.Head != view.head {
		return nil
	}
	return view.advanceFrom(ctx, a.Head)
}

// planHistory tells the view how far back the lane needs the history. s may be nil.
func (l LaneTree) planHistory(ctx context.Context, view *checkoutView, before answer, s *search) {
	advance := l.advanceSince(ctx, view, before)
	if advance != nil && s != nil && s.found.Searched == advance.From {
		s.advance = advance
	}
	if advance != nil && (s == nil || s.advance != nil) {
		view.spareBases = append(view.spareBases, l.Base)
		return
	}
	view.bases = append(view.bases, l.Base)
	if s != nil && s.found.Searched != "" {
		view.earlierHeads = append(view.earlierHeads, s.found.Searched)
	}
}

// countBehind returns an answer that says only how far the lane is behind.
func (l LaneTree) countBehind(ctx context.Context, view *checkoutView, before answer) (answer, error) {
	a := answer{Base: l.Base, Head: view.head}
	if view.head == "" {
		return a, nil
	}
	if advance := l.advanceSince(ctx, view, before); advance != nil {
		a.Standing.Behind = before.Standing.Behind + len(advance.Commits)
		a.BaseInHead = before.BaseInHead
		return a, nil
	}
	graph, err := view.history(ctx, a.Base)
	if err != nil {
		return a, err
	}
	a.Standing.Behind = len(graph.Beyond(a.Base))
	a.BaseInHead = graph.LeadsToHead(a.Base)
	return a, nil
}

// answer works out a standing with s, which may be nil. If the search fails, the answer has no stamp, and so is not used again.
func (l LaneTree) answer(ctx context.Context, view *checkoutView, before answer, s *search) (answer, error) {
	a, err := l.countBehind(ctx, view, before)
	if err != nil || s == nil {
		return a, err
	}
	if a.Standing.Applied, err = s.run(ctx); err != nil {
		slog.Debug("change not compared with the checkout", "lane", l.Branch, "error", err)
		return a, context.Cause(ctx)
	}
	a.Watched, a.Stamp = s.watched, l.stamp(view, s.watched)
	fileio.CacheGob(l.findingsFile(), s.found)
	return a, nil
}

// loadCached reads a file that fileio.CacheGob wrote, and reports whether it could.
func loadCached(file string, value any) bool { return fileio.ReadGob(file, value) == nil }
