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

// A Checkout is one in which no other process applies anything.
type Checkout struct {
	// GitDir is the checkout's own, also if it is a linked worktree.
	GitDir string

	root   string
	git    git.Client
	unlock func()
}

// Lock takes the checkout that is g's work tree. It locks the git directory
// itself, which leaves no file behind, and holds across state directories.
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

// Unlock lets the next apply in.
func (c *Checkout) Unlock() { c.unlock() }

// stagingDir is in the git directory, where git clean and git add do not reach.
// If no rename leads from there to the files, it has to be among them.
func (c *Checkout) stagingDir() string {
	if sameMount(c.GitDir, c.root) {
		return filepath.Join(c.GitDir, stagingName)
	}
	return filepath.Join(c.root, stagingName)
}

func sameMount(a, b string) bool {
	var first, second unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, a, 0, unix.STATX_MNT_ID, &first) != nil || unix.Statx(unix.AT_FDCWD, b, 0, unix.STATX_MNT_ID, &second) != nil {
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
