package worktree

import (
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// keepsCone reports whether lanes get only the files in the checkout's cone, which is
// the part that a sparse checkout has on disk. They do in a partial clone, where the
// other files would have to be downloaded.
func (r *Repo) keepsCone(ctx context.Context) bool {
	if !r.isPartialClone() {
		return false
	}
	sparse, _ := r.checkoutGit().Text(ctx, "config", "--type=bool", "core.sparseCheckout") // it fails if that is not set
	return sparse == "true"
}

// coneKey returns a text that changes when the cone does, or "" if lanes keep none.
func (r *Repo) coneKey(ctx context.Context) string {
	if !r.keepsCone(ctx) {
		return ""
	}
	patterns, _ := r.checkoutGit().Text(ctx, "sparse-checkout", "list")
	return "cone " + patterns
}

// A cone says which of the checkout's tracked files are on disk, and which of their
// directories hold any file that is.
type cone map[string]bool

func (r *Repo) readCone(ctx context.Context) (cone, error) {
	records, err := r.checkoutGit().List(ctx, "ls-files", "-z", "-t")
	c := cone{}
	for _, record := range records {
		name, onDisk := record[2:], record[0] != 'S'
		c[name] = onDisk
		for dir := range fileio.Parents(name) {
			c[dir] = c[dir] || onDisk
		}
	}
	return c, err
}

// holds reports whether a file of any commit is in the cone. A file that the checkout
// does not track is, if its content is here, as that of an earlier lane's new file is.
// Otherwise it goes with the nearest directory that the checkout tracks.
func (c cone) holds(name string, isHere bool) bool {
	if inside, tracked := c[name]; tracked || isHere {
		return inside || !tracked
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if inside, tracked := c[dir]; tracked {
			return inside
		}
	}
	return path.Dir(name) == "."
}

// filesInCone is Files for a repository that keepsCone. It downloads no file outside the cone.
func (r *Repo) filesInCone(ctx context.Context, commit string) ([]git.Entry, error) {
	g := r.commonGit()
	all, err := r.filesWithoutSizes(ctx, commit)
	if err != nil {
		return nil, err
	}
	absent, err := r.absentObjects(ctx, commit)
	if err != nil {
		return nil, err
	}
	inCheckout, err := r.readCone(ctx)
	if err != nil {
		return nil, err
	}
	var entries []git.Entry
	var needed []string
	for _, e := range all {
		if !inCheckout.holds(e.Path, !absent[e.OID]) {
			continue
		}
		entries = append(entries, e)
		if absent[e.OID] {
			needed = append(needed, e.OID)
		}
	}
	if len(needed) > 0 {
		// To pack objects, git fetches all that it lacks in one request.
		if err := g.WithStdinLines(needed).Run(ctx, "pack-objects", "--quiet", "--stdout"); err != nil {
			return nil, errCannotFetch(commit, err)
		}
	}
	return entries, r.fillInSizes(ctx, entries, nil)
}

func errCannotFetch(commit string, err error) error {
	return fault.Input("the partial clone lacks files of %.12s, and cannot fetch them: %w", commit, err).
		Hint("try again when git fetch works")
}

// absentObjects returns the ids of the objects in commit that a partial clone has not fetched.
func (r *Repo) absentObjects(ctx context.Context, commit string) (map[string]bool, error) {
	out, err := r.commonGit().Text(ctx, "rev-list", "--objects", "--missing=print", "--quiet", commit+"^{tree}")
	return setOf(git.Lines(strings.ReplaceAll(out, "?", ""))), err
}

// listOutside returns the paths of the base that are not among entries, sorted.
func (w *Worktree) listOutside(ctx context.Context, entries []git.Entry) ([]string, error) {
	if !w.Repo.isPartialClone() {
		return nil, nil
	}
	names, err := w.hostGit().List(ctx, "ls-tree", "-r", "-z", "--name-only", "--full-tree", w.Base)
	inside := make(map[string]bool, len(entries))
	for _, e := range entries {
		inside[e.Path] = true
	}
	return slices.DeleteFunc(names, func(name string) bool { return inside[name] }), err
}

// readBase writes the base's files into g's empty work tree, and fills g's index. The
// files outside the cone are only in the index, marked so that git does not miss them.
func (w *Worktree) readBase(ctx context.Context, g git.Client, base *baseline) error {
	if len(base.Outside) == 0 {
		return g.Run(ctx, "read-tree", "--reset", "-u", w.Base)
	}
	if err := g.Run(ctx, "read-tree", w.Base); err != nil {
		return err
	}
	if err := g.WithStdinRecords(base.Outside).Run(ctx, "update-index", "--skip-worktree", "-z", "--stdin"); err != nil {
		return err
	}
	names, err := g.List(ctx, "ls-files", "-z")
	if err != nil {
		return err
	}
	return g.WithStdinRecords(slices.DeleteFunc(names, base.isOutside)).Run(ctx, "checkout-index", "--index", "-z", "--stdin")
}

// isOutside reports whether the base has a file at name that is outside the cone.
func (b *baseline) isOutside(name string) bool {
	_, found := slices.BinarySearch(b.Outside, name)
	return found
}

// displacesOutside reports whether f stands where the base has something outside the
// cone. The lane has never seen that, so f must not replace it.
func (b *baseline) displacesOutside(f scannedFile) bool {
	i, _ := slices.BinarySearch(b.Outside, f.path+"/")
	isOutsideDir := i < len(b.Outside) && fileio.Within(b.Outside[i], f.path)
	return b.isOutside(f.path) || isOutsideDir && !f.isDir()
}

// listOutsideCone lists what the agent has put where the base has something outside the cone, sorted.
func (s *scanResult) listOutsideCone(ctx context.Context, root *os.Root, base *baseline) (names []string) {
	for _, f := range s.ignored {
		if base.displacesOutside(f) && (!f.isDir() || s.holdsAgentFile(ctx, root, f)) {
			names = append(names, f.path)
		}
	}
	slices.Sort(names)
	return names
}
