// Package caches knows where package managers and compilers keep their caches: in HOME, or for cargo in the tree.
//
// A cache makes a command quicker, and never changes its result. So one can be handed to a
// container for which the rest of that HOME would be wrong. Call CopyDownloads or
// one of its siblings to pick them out, and Freeze before a HOME becomes a layer.
package caches

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

const goBuild = ".cache/go-build"

// compiled are the caches that are keyed by all that went into a compiler or a linter.
// Gradle's build cache is not among them, because it also holds the results of tests.
var compiled = []string{
	goBuild, ".cache/golangci-lint", ".cache/staticcheck",
	".cache/ccache", ".ccache", ".cache/sccache", ".cache/zig",
}

// downloads are the caches of packages as they came from a registry.
var downloads = []string{
	".npm/_cacache", ".local/share/pnpm/store", ".cache/yarn", ".yarn/berry/cache", ".bun/install/cache", ".cache/node/corepack",
	".cache/node-gyp", ".cache/ms-playwright", ".cache/puppeteer", ".cache/Cypress",
	"go/pkg/mod",
	".cache/pip", ".cache/uv", ".cache/pypoetry/cache", ".cache/pypoetry/artifacts", ".cache/pipenv",
	".cargo/registry", ".cargo/git",
	".m2/repository", ".m2/wrapper", ".gradle/caches/modules-2", ".gradle/wrapper",
	".cache/composer", ".bundle/cache",
}

// All lists the caches, as paths beneath HOME.
func All() []string { return slices.Concat(downloads, compiled) }

// present returns those of names that are directories in home, with no symbolic link on the way.
func present(home string, names []string) []string {
	root, err := os.OpenRoot(home)
	if err != nil {
		return nil
	}
	defer root.Close()
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !fileio.IsDir(root, name) })
}

// CopyDownloads copies the downloads in the HOME from to a new one, and reports whether there were any.
func CopyDownloads(from, to string) (copied bool, err error) {
	return transfer(from, to, downloads, dirtree.Copy)
}

// CopyAll is CopyDownloads with the compilers' caches too.
func CopyAll(from, to string) (copied bool, err error) {
	return transfer(from, to, All(), dirtree.Copy)
}

// LinkAll is CopyAll by hard links, for a directory that will only serve as a layer.
func LinkAll(from, to string) (linked bool, err error) {
	return transfer(from, to, All(), dirtree.Mirror)
}

// KeepCompiled moves the compilers' caches in the HOME from to a new one, and reports whether there were any.
func KeepCompiled(from, to string) (kept bool, err error) {
	return transfer(from, to, compiled, os.Rename)
}

// transfer calls put for each of the caches in names that the HOME from has, and reports whether there were any.
func transfer(from, to string, names []string, put func(from, to string) error) (found bool, err error) {
	names = present(from, names)
	for _, name := range names {
		if err := os.MkdirAll(filepath.Join(to, filepath.Dir(name)), 0o755); err != nil {
			return false, err
		}
		if err := put(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			return false, err
		}
	}
	return len(names) > 0, nil
}

// Freeze readies the caches in home for being shared. Nothing may be writing to it.
func Freeze(home string) error {
	if len(present(home, []string{goBuild})) == 0 {
		return nil
	}
	cache := filepath.Join(home, goBuild)
	// Go also caches which tests have passed. It cannot know of a lane's database, so each
	// lane must run them itself. This file is what `go clean -testcache` writes.
	expiry := filepath.Join(cache, "testexpire.txt")
	if err := dirtree.RemoveAll(expiry); err != nil {
		return err
	}
	if err := os.WriteFile(expiry, fmt.Appendf(nil, "%d\n", time.Now().UnixNano()), 0o644); err != nil {
		return err
	}
	// An overlay can change only the files of the container's user, who is not root.
	var owner unix.Stat_t
	if err := unix.Lstat(cache, &owner); err != nil {
		return err
	}
	if err := os.Lchown(expiry, int(owner.Uid), int(owner.Gid)); err != nil {
		return err
	}
	// Go sets the time of each entry that it uses, if that is over an hour ago. To set the
	// time of a layer's file, an overlay would copy all of it.
	distant := unix.NsecToTimespec(time.Now().AddDate(10, 0, 0).UnixNano())
	return dirtree.Walk(unix.AT_FDCWD, cache, func(dir int, name string, _ *unix.Stat_t) error {
		return unix.UtimesNanoAt(dir, name, []unix.Timespec{distant, distant}, unix.AT_SYMLINK_NOFOLLOW)
	})
}
