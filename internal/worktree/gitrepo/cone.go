package gitrepo

import (
	"context"
	"path"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// keepsCone reports whether lanes get only the files in the checkout's cone, which is
// the part that a sparse checkout has on disk. They do in a partial clone, where the
// other files would have to be downloaded.
func (r *Repo) keepsCone(ctx context.Context) bool {
	if !r.IsPartialClone() {
		return false
	}
	sparse, _ := r.CheckoutGit().Text(ctx, "config", "--type=bool", "core.sparseCheckout") // it fails if that is not set
	return sparse == "true"
}

// ConeKey returns a text that changes when the cone does, or "" if lanes keep none.
func (r *Repo) ConeKey(ctx context.Context) string {
	if !r.keepsCone(ctx) {
		return ""
	}
	patterns, _ := r.CheckoutGit().Text(ctx, "sparse-checkout", "list")
	return "cone " + patterns
}

// A cone says which of the checkout's tracked files are on disk, and which of their
// directories hold any file that is.
type cone map[string]bool

func (r *Repo) readCone(ctx context.Context) (cone, error) {
	records, err := r.CheckoutGit().List(ctx, "ls-files", "-z", "-t")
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
	g := r.CommonGit()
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
	out, err := r.CommonGit().Text(ctx, "rev-list", "--objects", "--missing=print", "--quiet", commit+"^{tree}")
	absent := map[string]bool{}
	for _, line := range git.Lines(out) {
		absent[strings.TrimPrefix(line, "?")] = true
	}
	return absent, err
}
