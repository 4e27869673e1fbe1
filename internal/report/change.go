package report

import (
	"context"
	"io"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/judge/testfiles"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/lists"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/diff"
)

// A Change is the part of a lane's work that a ChangeQuery asks for. Call Patch or Stat to read it.
type Change struct {
	// Tree is the git tree at which the change ends.
	Tree string
	// Placeholders are the changed paths that edit or copy a masked file. No patch or line shows them.
	Placeholders []string
	// Stale says that the change ends at the worktree, which differs from the lane's verdict.
	Stale bool

	history  history
	from, to moment
	trees    diff.Range
	// conflicts are the files in which the earlier work does not merge with the later base.
	conflicts []string
}

// Stat lists the files of a Change.
type Stat struct {
	LaneID string `json:"lane_id"`
	Tree   string `json:"tree"`
	// Judged says that Tree is that of the lane's present verdict.
	Judged bool `json:"judged"`
	// Since is the attempt whose work the change starts from, or 0 if it starts from the base.
	Since int `json:"since_attempt"`
	// Rebased says that the base has moved since that attempt. The base's new commits are left out.
	Rebased bool `json:"rebased"`
	// Attempts are those whose change was kept, oldest first.
	Attempts []int         `json:"attempts"`
	Files    []ChangedFile `json:"files"`
	Added    int           `json:"lines_added"`
	Deleted  int           `json:"lines_deleted"`
}

// ChangedFile is one file of a Stat.
type ChangedFile struct {
	Path string `json:"path"`
	// OldPath is set only for a renamed file.
	OldPath string       `json:"old_path"`
	Status  diff.Status  `json:"status"`
	Old     diff.Version `json:"old"`
	New     diff.Version `json:"new"`
	Binary  bool         `json:"binary"`
	Added   int          `json:"lines_added"`
	Deleted int          `json:"lines_deleted"`

	// Test is "changed" for an existing test or test setting, "new" for an added test, and otherwise "".
	Test      string `json:"test"`
	Generated bool   `json:"generated"`
	// Conflict says that the file is compared with the markers of a conflict between the earlier work and the new base.
	Conflict bool `json:"conflict"`
	// Omitted says why only the path is known: "placeholders", or "unrecorded" if git refuses the path.
	Omitted string `json:"omitted"`
}

// Change finds a lane's change. With an empty query that is the worktree as it is now, judged or not, against its base.
func (r *Reader) Change(ctx context.Context, id string, query ChangeQuery) (*Change, error) {
	l, err := r.Recovery.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	attempts, err := r.Store.Attempts(ctx, id)
	if err != nil {
		return nil, err
	}
	c := &Change{history: history{lane: l, attempts: attempts}}
	if c.from, err = c.history.start(query.Since); err != nil {
		return nil, err
	}
	if c.to, err = c.history.end(query.Until); err != nil {
		return nil, err
	}
	work := files.Worktree(r.Dirs, l)
	if c.to.verdict == nil {
		if c.to, err = present(ctx, work); err != nil {
			return nil, err
		}
		c.Stale = l.Verdict != nil && l.Verdict.Tree != c.to.snapshot.Tree
		if err := work.CheckNoGitOperation(); err != nil {
			r.Progress.For(id).Warn("%v, so what it has brought in counts as the lane's for now", err)
		}
	}

	c.Tree = c.to.snapshot.Tree
	if c.trees, c.Placeholders, err = work.ChangeOf(ctx, c.to.snapshot); err != nil {
		return nil, err
	}
	if !c.isWhole() {
		c.trees, c.conflicts, err = work.ChangeSince(ctx, c.from.snapshot, c.to.snapshot, c.history.treesBefore(c.from))
	}
	return c, err
}

// present reads the worktree.
func present(ctx context.Context, work *worktree.Worktree) (moment, error) {
	evidence, err := work.Evidence(ctx)
	if err != nil {
		return moment{}, err
	}
	now := moment{snapshot: worktree.Snapshot{Base: work.Base, Tree: evidence.Tree}}
	now.paths = append(now.paths, evidence.Paths()...)
	return now, nil
}

// isWhole reports whether the change starts from the base.
func (c *Change) isWhole() bool { return c.from.verdict == nil }

// Patch writes the change in the form that `git apply` takes. It may hold terminal control sequences.
func (c *Change) Patch(ctx context.Context, out io.Writer) error {
	return c.trees.Patch(ctx, out, false)
}

// Stat lists the changed files by path. For a judged change, their number and their totals are the verdict's.
func (c *Change) Stat(ctx context.Context) (*Stat, error) {
	listed, err := c.trees.Files(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.trees.AddSizes(ctx, listed); err != nil {
		return nil, err
	}
	l, totals := c.history.lane, diff.Sum(listed)
	stat := &Stat{
		LaneID: l.ID, Tree: c.Tree, Judged: l.Verdict != nil && l.Verdict.Tree == c.Tree,
		Since: c.from.attempt, Rebased: !c.isWhole() && c.from.snapshot.Base != c.to.snapshot.Base, Attempts: c.history.kept(),
		Files: []ChangedFile{}, Added: totals.Added, Deleted: totals.Deleted,
	}
	testOf := testMarker(c.history.rulesFor(c.to))
	conflicts := lists.Set(c.conflicts)
	for _, file := range listed {
		stat.Files = append(stat.Files, ChangedFile{
			Path: file.Path, OldPath: file.OldPath, Status: file.Status, Old: file.Old, New: file.New,
			Binary: file.Binary, Added: file.Added, Deleted: file.Deleted,
			Test: testOf(file), Generated: file.LooksGenerated(), Conflict: conflicts[file.Path],
		})
	}
	if c.isWhole() {
		stat.Files = append(stat.Files, c.omitted(listed)...)
	}
	slices.SortStableFunc(stat.Files, func(a, b ChangedFile) int { return strings.Compare(a.Path, b.Path) })
	return stat, nil
}

// omitted returns the changed paths that are not among listed.
func (c *Change) omitted(listed []diff.File) (omitted []ChangedFile) {
	isListed := make(map[string]bool)
	for _, file := range listed {
		isListed[file.Path], isListed[file.OldPath] = true, true
	}
	isPlaceholder := lists.Set(c.Placeholders)
	for _, name := range c.to.paths {
		switch {
		case isListed[name]:
		case isPlaceholder[name]:
			omitted = append(omitted, ChangedFile{Path: name, Status: diff.Modified, Omitted: "placeholders"})
		default:
			omitted = append(omitted, ChangedFile{Path: name, Status: diff.Added, Omitted: "unrecorded"})
		}
	}
	return omitted
}

// Paths lists the changed paths, sorted. It has both paths of a renamed file.
func (s *Stat) Paths() []string {
	paths := []string{}
	for _, file := range s.Files {
		paths = append(paths, file.Path)
		if file.OldPath != "" {
			paths = append(paths, file.OldPath)
		}
	}
	slices.Sort(paths)
	return paths
}

// ForJSON returns a copy in which the paths are valid UTF-8, and still distinct.
func (s *Stat) ForJSON() *Stat {
	valid := *s
	valid.Files = slices.Clone(s.Files)
	for i, file := range s.Files {
		valid.Files[i].Path, valid.Files[i].OldPath = diff.ValidText(file.Path), diff.ValidText(file.OldPath)
	}
	return &valid
}

// testMarker returns a function that gives a file's Test, by what a verdict found and the
// settings that it had. With no verdict, it goes by the usual names of tests.
func testMarker(v *lane.Verdict) func(diff.File) string {
	var rules testfiles.Rules
	var edited map[string]bool
	if v != nil {
		edited = lists.Set(v.Tests.Paths)
		if v.RunConfig != nil && !v.RunConfig.DefaultTests {
			rules.TestPaths = append([]string{}, v.RunConfig.TestPaths...) // nil would mean the defaults
		}
	}
	isTest := func(name string) bool { return name != "" && rules.IsTest(name) }
	return func(file diff.File) string {
		switch {
		case edited[file.Path], edited[file.OldPath], isTest(file.OldPath):
			return "changed"
		case !isTest(file.Path):
			return ""
		case file.Status == diff.Added, file.Status == diff.Renamed:
			return "new"
		}
		return "changed"
	}
}

// ChangedFileBlobs returns two versions of one of a lane's files, by the ids that a Stat gives.
func (r *Reader) ChangedFileBlobs(ctx context.Context, id, oldBlob, newBlob string) (diff.Blobs, error) {
	l, err := r.Recovery.Get(ctx, id)
	if err != nil {
		return diff.Blobs{}, err
	}
	return files.Worktree(r.Dirs, l).Blobs(oldBlob, newBlob), nil
}
