package removal

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane/files"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
)

// keptLinks holds a symbolic link to each repository that may have kept refs.
// Once its lanes are gone, nothing else would lead gc there.
func keptLinks(dirs home.Dirs) string { return filepath.Join(dirs.State, "removed") }

// noteKeptIn makes the link to a repository anew, so that its time is that of the last removal.
func noteKeptIn(dirs home.Dirs, repository string) error {
	if err := os.MkdirAll(keptLinks(dirs), 0o700); err != nil {
		return err
	}
	link := filepath.Join(keptLinks(dirs), filepath.Base(dirs.Cache(repository)))
	return renameio.Symlink(repository, link)
}

// DroppedRef is a ref that gc has deleted.
type DroppedRef struct {
	Repository string `json:"repository"`
	Ref        string `json:"ref"`
}

// dropOldRefs drops the kept refs whose time has run out, in every repository
// that has had a lane removed, and in the current one, which may have been moved since.
func (r *Remover) dropOldRefs(ctx context.Context) (dropped []DroppedRef, failures error) {
	dropIn := func(repository string) (noneLeft bool) {
		if !dirtree.MayExist(filepath.Join(repository, "HEAD")) {
			return true
		}
		repo := &gitrepo.Repo{CommonDir: repository}
		refs, remaining, err := worktree.DropKept(ctx, repo, time.Now())
		for _, ref := range refs {
			dropped = append(dropped, DroppedRef{Repository: repository, Ref: ref})
		}
		failures = errors.Join(failures, err)
		return err == nil && remaining == 0
	}
	links, _ := os.ReadDir(keptLinks(r.Dirs)) // there may be none yet
	for _, entry := range links {
		link := filepath.Join(keptLinks(r.Dirs), entry.Name())
		repository, err := os.Readlink(link)
		if err != nil || !dropIn(repository) {
			continue
		}
		// A young link may be that of a removal which is about to make its ref.
		if info, err := os.Lstat(link); err == nil && time.Since(info.ModTime()) > worktree.KeptRefLifetime {
			_ = os.Remove(link) // the next gc tries again
		}
	}
	if here, err := files.FindCheckout(ctx, r.Dirs, "."); err == nil {
		dropIn(here.CommonDir)
	}
	return dropped, failures
}
