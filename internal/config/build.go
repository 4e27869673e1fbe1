package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/fault"
)

// A build context is hashed at every load, so it has to be small.
const (
	maxContextBytes = 32 << 20
	maxContextFiles = 2000
)

var errContextTooBig = errors.New("the build context is too big")

// projectContainerfile returns the real path of a repository's Containerfile,
// which must be a regular file inside that repository.
func (s Source) projectContainerfile(name string) (string, error) {
	repo := realPath(s.Repo)
	if !filepath.IsLocal(name) {
		return "", fault.Input("%q is not a path inside the repository", name).
			Hint("give it from the repository's root, as in .laneward/Containerfile")
	}
	path, err := filepath.EvalSymlinks(filepath.Join(repo, name))
	if err != nil {
		return "", fault.Input("%q does not exist", name).
			Hint("give it from the repository's root, as in .laneward/Containerfile")
	}
	if rel, err := filepath.Rel(repo, path); err != nil || !filepath.IsLocal(rel) {
		return "", fmt.Errorf("%q is a link that leaves the repository", name)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("%q is not a regular file", name)
	}
	return path, nil
}

// hashBuild returns a digest of a Containerfile and its directory, the build
// context. It leaves out the project file and .git, which change for other
// reasons, and cannot cover what the build downloads.
func (s Source) hashBuild(containerfile string) (string, error) {
	repo, dir := realPath(s.Repo), filepath.Dir(containerfile)
	h := contextHash{bytesLeft: maxContextBytes, filesLeft: maxContextFiles}
	digest := sha256.New()
	fmt.Fprintf(digest, "%q\n", containerfile)
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if path != containerfile && (path == filepath.Join(repo, ProjectFile) || path == filepath.Join(repo, ".git")) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		content, err := h.describe(path, entry)
		fmt.Fprintf(digest, "%q %q\n", path, content)
		return err
	})
	if errors.Is(err, errContextTooBig) {
		hint := "keep only what the build needs beside the Containerfile"
		if dir == repo {
			hint = "move the Containerfile, and what it copies, into .laneward/"
		}
		return "", fault.Input("the build context %q is over %d MiB or %d files", dir, maxContextBytes>>20, maxContextFiles).Hint("%s", hint)
	}
	if err != nil {
		return "", fault.Input("read the build context: %w", err)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)), nil
}

// contextHash holds what is left of the limits on a build context.
type contextHash struct{ bytesLeft, filesLeft int64 }

// describe returns all that a build can learn from one entry. It follows no link.
func (h *contextHash) describe(path string, entry fs.DirEntry) (string, error) {
	info, err := entry.Info()
	if err != nil {
		return "", err
	}
	if h.filesLeft--; h.filesLeft < 0 {
		return "", errContextTooBig
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return "link " + target, err
	}
	if !info.Mode().IsRegular() {
		return info.Mode().Type().String(), nil
	}
	if h.bytesLeft -= info.Size(); h.bytesLeft < 0 {
		return "", errContextTooBig
	}
	f, err := openRegular(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content := sha256.New()
	_, err = io.CopyN(content, f, info.Size())
	return fmt.Sprintf("file %o %x", info.Mode()&0o100, content.Sum(nil)), err
}
