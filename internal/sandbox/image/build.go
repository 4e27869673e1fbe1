package image

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

// The labels of a lane image.
const (
	labelGuest = "dev.laneward.guest"
	labelBase  = "dev.laneward.base"
)

const (
	// labelPackagesBase has the id of the image to which a layer of packages was added.
	labelPackagesBase = "dev.laneward.packages.base"
	// labelAgentBase has the id of the lane image to which an agent's files were added.
	labelAgentBase = "dev.laneward.agent.base"
	// labelFirstUse has, on the container that firstUse makes, the id of its image.
	labelFirstUse = "dev.laneward.first-use"
)

// build runs podman build on a temporary copy of files and programs, because the
// engine's account may not be able to read the originals. A --file argument is
// relative to files.
func (b *Builder) build(ctx context.Context, files fs.FS, programs map[string][]byte, output io.Writer, args ...string) error {
	dir, err := newBuildDir(files)
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for name, data := range programs {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, data, 0o755); err != nil {
			return err
		}
		// The lane's user must be able to run it, whatever our umask.
		if err := os.Chmod(path, 0o755); err != nil {
			return err
		}
	}
	return b.buildIn(ctx, dir, output, args...)
}

// newBuildDir makes a temporary directory with a copy of files. The caller must remove it.
func newBuildDir(files fs.FS) (string, error) {
	dir, err := os.MkdirTemp("/var/tmp", "laneward-build-")
	if err != nil {
		return "", err
	}
	if err := os.CopyFS(dir, files); err != nil {
		return "", errors.Join(err, os.RemoveAll(dir))
	}
	return dir, nil
}

// buildIn runs podman build on a directory from newBuildDir.
func (b *Builder) buildIn(ctx context.Context, dir string, output io.Writer, args ...string) error {
	if err := b.Engine.ChownAll(dir); err != nil {
		return err
	}
	// With --layers=false a build adds one layer, and leaves no intermediate images
	// behind.
	argv := []string{"build", "--layers=false", "--force-rm"}
	for _, arg := range args {
		if file, ok := strings.CutPrefix(arg, "--file="); ok {
			arg = "--file=" + filepath.Join(dir, file)
		}
		argv = append(argv, arg)
	}
	return b.Engine.Run(ctx, nil, output, append(argv, dir)...)
}

// buildIsolated builds a layer on base, whose programs may be hostile. Its steps get
// no network, and nothing of the host's proxy settings or hosts file.
func (b *Builder) buildIsolated(ctx context.Context, layer fs.FS, programs map[string][]byte, base *engine.Image, args ...string) error {
	return b.build(ctx, layer, programs, io.Discard, append(isolatedOn(base), args...)...)
}

// isolatedOn returns buildIsolated's options of podman build.
func isolatedOn(base *engine.Image) []string {
	return []string{"--build-arg=BASE=" + base.ID, "--network=none", "--pull=never", "--http-proxy=false", "--no-hosts"}
}

// digest returns a hash of a build context. It skips project.json, which lives beside
// a repository's Containerfile, because a change of settings is no reason to build
// again.
func digest(files fs.FS) (string, error) {
	sum := sha256.New()
	err := fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "project.json" {
			return err
		}
		data, err := fs.ReadFile(files, path)
		fmt.Fprintf(sum, "%q %x\n", path, sha256.Sum256(data))
		return err
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
