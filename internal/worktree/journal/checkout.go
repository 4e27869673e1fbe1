package journal

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A Checkout is a locked checkout: no other process can apply a change to it.
type Checkout struct {
	// GitDir is the checkout's own git directory, not the common one of a linked
	// worktree.
	GitDir string

	root   string
	git    git.Client
	unlock func()
}

// Lock locks the checkout that is g's work tree. The lock is on the git directory
// itself, so it leaves no file behind, and it also excludes a Laneward with
// another state directory.
func Lock(ctx context.Context, g git.Client) (*Checkout, error) {
	gitDir, err := g.Text(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return nil, err
	}
	unlock, err := filelock.WaitDir(ctx, gitDir)
	if err != nil {
		return nil, fmt.Errorf("wait for another apply into %s: %w", g.WorkTree, err)
	}
	return &Checkout{GitDir: gitDir, root: g.WorkTree, git: g, unlock: unlock}, nil
}

// Unlock releases the lock.
func (c *Checkout) Unlock() { c.unlock() }

// stagingDir returns where the new and old files are kept during an apply. That is
// in the git directory, where git clean and git add do not reach. If the git
// directory is on another mount, files cannot be renamed from there, so it is in
// the work tree instead.
func (c *Checkout) stagingDir() string {
	if sameMount(c.GitDir, c.root) {
		return filepath.Join(c.GitDir, stagingName)
	}
	return filepath.Join(c.root, stagingName)
}

func sameMount(a, b string) bool {
	var first, second unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, a, 0, unix.STATX_MNT_ID, &first); err != nil {
		return false
	}
	if err := unix.Statx(unix.AT_FDCWD, b, 0, unix.STATX_MNT_ID, &second); err != nil {
		return false
	}
	known := first.Mask&second.Mask&unix.STATX_MNT_ID != 0
	sameDevice := first.Dev_major == second.Dev_major && first.Dev_minor == second.Dev_minor
	return known && sameDevice && first.Mnt_id == second.Mnt_id
}

func (c *Checkout) open(stagingDir string) (*transaction, error) {
	checkout, err := os.OpenRoot(c.root)
	if err != nil {
		return nil, err
	}
	staging, err := os.OpenRoot(stagingDir)
	if err != nil {
		checkout.Close()
		return nil, err
	}
	return &transaction{checkout: checkout, staging: staging}, nil
}
