package image

import (
	"archive/tar"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/roots"
)

// maxRoots bounds the certificates of an image. A distribution's take about 220 KB.
const maxRoots = 4 << 20

// Roots returns the certificates that a lane image trusts. It reads the image only
// the first time, and keeps a copy in the engine's runtime directory.
func (b *Builder) Roots(ctx context.Context, id string) (roots.Image, error) {
	text, err := os.ReadFile(b.rootsCopy(id))
	if err != nil {
		text, err = b.copyRoots(ctx, id)
	}
	return roots.ParseImage(text), err
}

func (b *Builder) rootsCopy(id string) string {
	return filepath.Join(b.Engine.RuntimeDir(), "roots-"+id+".pem")
}

// copyRoots makes the copy that Roots reads, unless another process makes it first.
func (b *Builder) copyRoots(ctx context.Context, id string) ([]byte, error) {
	unlock, err := b.Engine.Lock(ctx, "roots")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if text, err := os.ReadFile(b.rootsCopy(id)); err == nil {
		return text, nil
	}
	// Podman copies only from a container. This one is never started, and has a fixed
	// name so that the next call replaces one that a killed process left.
	const name = "laneward-roots"
	err = b.Engine.Run(ctx, nil, io.Discard, "create", "--name="+name, "--replace", "--pull=never",
		"--network=none", "--image-volume=ignore", "--no-healthcheck", "--log-driver=none", id, "never-started")
	if err != nil {
		return nil, err
	}
	text, err := b.readRoots(ctx, name)
	removeErr := b.Engine.Run(context.WithoutCancel(ctx), nil, io.Discard, "rm", name)
	if err := cmp.Or(err, removeErr); err != nil {
		return nil, err
	}
	return text, renameio.WriteFile(b.rootsCopy(id), text, 0o600)
}

// readRoots returns the file that the bake saved, from a container that is not running.
func (b *Builder) readRoots(ctx context.Context, container string) ([]byte, error) {
	cmd, err := b.Engine.Command(ctx, "cp", container+":"+roots.ImageFile, "-")
	if err != nil {
		return nil, err
	}
	archive, w := io.Pipe()
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = w, &stderr
	go func() { w.CloseWithError(b.Engine.Supervise(ctx, cmd)) }()
	text, err := firstFile(archive)
	_, podmanErr := io.Copy(io.Discard, archive) // until Podman has ended
	if podmanErr != nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("podman cp: %w: %s", podmanErr, strings.TrimSpace(stderr.String())))
	}
	return text, err
}

// firstFile returns the content of a tar archive's first entry.
func firstFile(archive io.Reader) ([]byte, error) {
	r := tar.NewReader(archive)
	header, err := r.Next()
	if err != nil {
		return nil, err
	}
	if header.Size > maxRoots {
		return nil, fault.Input("the image trusts more than %d MB of certificates", maxRoots>>20).Hint("use an image with fewer")
	}
	return io.ReadAll(r)
}
