package source

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// A snapshot lists the regular files of HEAD, or of the top three levels of the checkout.
type snapshot struct {
	committed bool             // it is HEAD
	sizes     map[string]int64 // by path from the root
	names     []string         // the keys of sizes, sorted
	load      func(name string) ([]byte, error)
	// search, if set, finds the files with an extension that have text in them, without loading each.
	search   func(extension, text string) []string
	searched map[[2]string]map[string]bool // what search has found so far, by its arguments
	texts    map[string]string             // what has been read so far
}

// Roots returns the places to look for projects, in order. HEAD comes first,
// because a lane starts from it. The checkout follows, for projects that are not committed yet.
func Roots(ctx context.Context, repo *gitrepo.Repo) ([]Dir, error) {
	checkout := checkoutSnapshot(repo.Root)
	commit, err := repo.Resolve(ctx, "HEAD")
	if fault.IsInput(err) { // the repository has no commit yet
		return []Dir{checkout.root()}, nil
	}
	if err != nil {
		return nil, err
	}
	entries, err := repo.Files(ctx, commit)
	if err != nil {
		return nil, err
	}
	oids := map[string]string{}
	head := &snapshot{
		committed: true,
		sizes:     map[string]int64{},
		texts:     map[string]string{},
		searched:  map[[2]string]map[string]bool{},
		load:      func(name string) ([]byte, error) { return repo.Blob(ctx, oids[name]) },
		search:    func(extension, text string) []string { return repo.FilesWith(ctx, commit, "*"+extension, text) },
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Mode, "100") { // a regular file, not a link or a submodule
			head.sizes[e.Path] = e.Size
			oids[e.Path] = e.OID
		}
	}
	head.names = slices.Sorted(maps.Keys(head.sizes))
	return []Dir{head.root(), checkout.root()}, nil
}

// checkoutSnapshot lists the files under root. It skips whatever it cannot read.
func checkoutSnapshot(root string) *snapshot {
	s := &snapshot{
		sizes: map[string]int64{},
		texts: map[string]string{},
		load:  func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(root, name)) },
	}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil
		}
		tooDeep := strings.Count(name, "/") > 1
		if entry.IsDir() && (tooDeep || entry.Name() == ".git" || entry.Name() == "node_modules" || s.root().Ignores(name) || isRepository(filepath.Join(root, name))) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && !s.root().Ignores(name) {
			s.sizes[name] = info.Size()
		}
		return nil
	})
	s.names = slices.Sorted(maps.Keys(s.sizes))
	return s
}

func (s *snapshot) root() Dir { return Dir{s, "."} }

// isRepository reports whether dir is a submodule, or another clone.
func isRepository(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, ".git"))
	return err == nil
}
