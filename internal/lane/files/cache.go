package files

import (
	"context"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/util/filelock"
)

// repositoryLink, in a cache, is a symbolic link to its repository. The cache's own name is only a hash.
const repositoryLink = "repository"

// JoinCache makes a repository's cache if it is missing, and calls save, which stores a lane of
// that repository. gc removes a cache that has no lane, and cannot do so in between.
// If the repository has moved, former is where it was, and its cache moves too.
func JoinCache(ctx context.Context, dirs home.Dirs, repository, former string, save func() error) error {
	if err := os.MkdirAll(dirs.Caches(), 0o755); err != nil {
		return err
	}
	unlock, err := filelock.WaitDirShared(ctx, dirs.Caches())
	if err != nil {
		return err
	}
	defer unlock()
	cache := dirs.Cache(repository)
	link := filepath.Join(cache, repositoryLink)
	// The rename fails for every lane but the first. A cache that stays behind is made again.
	if former != "" && os.Rename(dirs.Cache(former), cache) == nil {
		_ = os.Remove(link)
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return err
	}
	_ = os.Symlink(repository, link) // it mostly exists, and serves only to name the cache
	return save()
}

// LockCaches keeps lanes from joining any cache until unlock is called.
func LockCaches(ctx context.Context, dirs home.Dirs) (unlock func(), err error) {
	return filelock.WaitDir(ctx, dirs.Caches())
}

// RepositoryOf returns the repository that a cache is for, or "" if the cache does not say.
func RepositoryOf(cache string) string {
	repository, _ := os.Readlink(filepath.Join(cache, repositoryLink))
	return repository
}
