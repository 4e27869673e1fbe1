package taken

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/taken/clues"
	"github.com/laneward/laneward/internal/worktree/taken/history"
)

// A checkoutView is one look at a checkout and its history. It reads each thing when it
// is first asked for, and only once, however many lanes ask. It is for one goroutine.
type checkoutView struct {
	repo *gitrepo.Repo
	// head is "" on a branch without a commit.
	head string
	// bases and earlierHeads are what the history must reach. Add to them before asking for it.
	bases, earlierHeads []string
	// spareBases are seldom needed. The history goes back to them only when it is asked for one.
	spareBases []string

	stamper  fileio.Stamper
	stamps   map[string]fileio.Stamp // by absolute path
	ofFiles  map[string]fileio.Stamp // by path in the checkout
	applied  *listing                // the directory that has each lane's appliesDir
	files    map[string]rawFile
	graph    *history.Graph
	advances map[string]*history.Advance
	diffs    map[string]map[string]git.Delta // by commit, then by path
	blobs    map[string]clues.Lines
}

func newView(ctx context.Context, r *gitrepo.Repo) (*checkoutView, error) {
	stamper := fileio.NewStamper()
	head, err := r.CheckoutGit().Lookup(ctx, "HEAD")
	return &checkoutView{
		repo: r, head: head, stamper: stamper, files: map[string]rawFile{},
		stamps: map[string]fileio.Stamp{}, ofFiles: map[string]fileio.Stamp{},
		diffs: map[string]map[string]git.Delta{}, blobs: map[string]clues.Lines{}, advances: map[string]*history.Advance{},
	}, err
}

// absentStamp is the stamp of a path at which there is nothing.
const absentStamp fileio.Stamp = 1

// stamp returns the stamp of an absolute path. Take it before reading what it is to stand for.
func (v *checkoutView) stamp(name string) fileio.Stamp {
	stamp, known := v.stamps[name]
	if known {
		return stamp
	}
	var stat unix.Stat_t
	switch err := unix.Lstat(name, &stat); {
	case err == nil:
		stamp = v.stamper.Of(&stat)
	case fileio.IsMissing(err):
		stamp = absentStamp
	}
	v.stamps[name] = stamp
	return stamp
}

// fileStamp returns the stamp of a file of the checkout.
func (v *checkoutView) fileStamp(name string) fileio.Stamp {
	stamp, known := v.ofFiles[name]
	if !known {
		stamp = v.stamp(filepath.Join(v.repo.Root, name))
		v.ofFiles[name] = stamp
	}
	return stamp
}

// appliesStamp returns the stamp of a lane's appliesDir. One listing
// shows which lanes have none, and so saves a system call for each.
func (v *checkoutView) appliesStamp(l Lane) fileio.Stamp {
	if v.applied == nil {
		v.applied = listingOf(filepath.Dir(l.appliesDir(l.Branch)))
	}
	if v.applied.lacks(filepath.Base(l.Branch)) {
		return absentStamp
	}
	return v.stamp(l.appliesDir(l.Branch))
}

// A listing has the names in a directory. complete is false if they could not be read.
type listing struct {
	names    map[string]bool
	complete bool
}

func listingOf(dir string) *listing {
	entries, err := os.ReadDir(dir)
	l := &listing{names: make(map[string]bool, len(entries)), complete: err == nil || fileio.IsMissing(err)}
	for _, entry := range entries {
		l.names[entry.Name()] = true
	}
	return l
}

func (l *listing) lacks(name string) bool { return l.complete && !l.names[name] }

// A rawFile is a file of the checkout as it is on the disk. Git may convert it to another version.
type rawFile struct {
	version git.Version // a symlink's has no oid
	lines   clues.Lines
}

// maxTextSize is the size above which a file of the checkout is not searched for clues.
const maxTextSize = 16 << 20

// rawFile reads a file of the checkout. idLength is that of the repository's object ids.
func (v *checkoutView) rawFile(ctx context.Context, name string, idLength int) (raw rawFile, err error) {
	if raw, known := v.files[name]; known {
		return raw, nil
	}
	root, err := os.OpenRoot(v.repo.Root)
	if err != nil {
		return raw, err
	}
	defer root.Close()
	info, err := fileio.LstatNoSymlinks(root, name)
	if fileio.IsMissing(err) {
		return raw, nil
	} else if err != nil {
		return raw, err
	}
	raw.version.Mode = git.ModeOf(info)
	if !git.IsRegular(raw.version.Mode) {
		return raw, nil
	}
	cursor := &fileio.Cursor{Root: root}
	defer cursor.Close()
	if raw.version.OID, err = cursor.BlobID(ctx, name, info.Size(), idLength); err != nil {
		return raw, err
	}
	if info.Size() <= maxTextSize {
		if raw.lines, err = readLines(ctx, root, name, info.Size()); err != nil {
			return raw, err
		}
	}
	v.files[name] = raw
	return raw, nil
}

func readLines(ctx context.Context, root *os.Root, name string, size int64) (clues.Lines, error) {
	file, done, err := fileio.OpenContent(ctx, root, name, false, size)
	if err != nil {
		return clues.Lines{}, err
	}
	defer done()
	content, err := io.ReadAll(file)
	return clues.LinesOf(content), err
}

// history returns a graph that reaches from HEAD to base. There must be a HEAD.
func (v *checkoutView) history(ctx context.Context, base string) (_ *history.Graph, err error) {
	if v.graph != nil && slices.Contains(v.bases, base) {
		return v.graph, nil
	}
	if !slices.Contains(v.bases, base) {
		v.bases = slices.Concat(v.bases, v.spareBases, []string{base})
	}
	v.graph, err = history.Load(ctx, v.repo.CommonGit(), v.head, v.bases, v.earlierHeads)
	return v.graph, err
}

// commitsBeyond returns the commits that HEAD has and neither base nor any of the earlier heads has, newest first.
func (v *checkoutView) commitsBeyond(ctx context.Context, base string, earlierHeads ...string) ([]history.Commit, error) {
	if v.head == "" || v.head == base {
		return nil, nil
	}
	graph, err := v.history(ctx, base)
	if err != nil {
		return nil, err
	}
	return graph.Beyond(base, earlierHeads...), nil
}

// advanceFrom returns nil unless HEAD is an earlier head or descends from it.
func (v *checkoutView) advanceFrom(ctx context.Context, earlierHead string) *history.Advance {
	advance, known := v.advances[earlierHead]
	if !known && earlierHead != "" && v.head != "" {
		advance = history.AdvanceBetween(ctx, v.repo.CommonGit(), earlierHead, v.head)
		v.advances[earlierHead] = advance
	}
	return advance
}

// loadDiffs fills v.diffs with how each commit differs from its first parent. g is a lane's
// host git, which fetches nothing in a partial clone.
func (v *checkoutView) loadDiffs(ctx context.Context, g git.Client, commits []history.Commit) error {
	var pairs []string
	for _, c := range commits {
		if v.diffs[c.ID] == nil {
			pairs = append(pairs, strings.TrimSpace(c.ID+" "+c.Parent))
		}
	}
	if len(pairs) == 0 {
		return nil
	}
	records, err := g.WithStdinLines(pairs).List(ctx, "diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--raw", "--no-renames")
	for len(records) > 0 { // a commit's id, then its deltas
		id := records[0]
		var deltas []git.Delta
		deltas, records = git.ParseDeltas(records[1:])
		v.diffs[id] = make(map[string]git.Delta, len(deltas))
		for _, d := range deltas {
			v.diffs[id][d.Path] = d
		}
	}
	return err
}

// loadBlobs fills v.blobs with the lines of the versions that are regular files.
func (v *checkoutView) loadBlobs(ctx context.Context, g git.Client, versions []git.Version) error {
	var missing []git.Entry
	for _, wanted := range versions {
		if _, known := v.blobs[wanted.OID]; !known && git.IsRegular(wanted.Mode) {
			missing = append(missing, git.Entry{OID: wanted.OID})
		}
	}
	return objstream.ReadBlobs(ctx, g, missing, func(file git.Entry, content []byte) { v.blobs[file.OID] = clues.LinesOf(content) })
}
