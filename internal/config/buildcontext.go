package config

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/fault"
)

// Every Load hashes a trusted build context, so its size is limited.
const (
	maxContextBytes = 32 << 20
	maxContextFiles = 2000
)

var errContextTooBig = errors.New("the build context is too big")

// parseProjectContainerfile resolves the image.containerfile of a project file to
// an absolute path without links. It must be a regular file inside the repository.
func (s Source) parseProjectContainerfile(name string) (string, error) {
	repo := realPath(s.Checkout)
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

// hashBuildContext returns a digest of a Containerfile and of everything in its
// directory. It leaves out the project file and .git, which change for other
// reasons. The digest does not cover what the build downloads.
func (s Source) hashBuildContext(containerfile string) (string, error) {
	repo, dir := realPath(s.Checkout), filepath.Dir(containerfile)
	budget := hashBudget{bytesLeft: maxContextBytes, filesLeft: maxContextFiles}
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
		content, err := budget.describe(path, entry)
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

// hashBudget counts down from the limits on the size of a build context.
type hashBudget struct{ bytesLeft, filesLeft int64 }

// describe returns the text that is hashed for one entry: its type, and a link's
// target or a file's executable bit and content. It follows no link.
func (b *hashBudget) describe(path string, entry fs.DirEntry) (string, error) {
	info, err := entry.Info()
	if err != nil {
		return "", err
	}
	b.filesLeft--
	if b.filesLeft < 0 {
		return "", errContextTooBig
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		target, err := os.Readlink(path)
		return "link " + target, err
	}
	if !info.Mode().IsRegular() {
		return info.Mode().Type().String(), nil
	}
	b.bytesLeft -= info.Size()
	if b.bytesLeft < 0 {
		return "", errContextTooBig
	}
	f, err := jsondoc.OpenRegular(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	content := sha256.New()
	_, err = io.CopyN(content, f, info.Size())
	return fmt.Sprintf("file %o %x", info.Mode()&0o100, content.Sum(nil)), err
}
