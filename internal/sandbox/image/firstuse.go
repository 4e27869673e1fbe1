package image

import (
	"archive/tar"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/roots"
	"github.com/laneward/laneward/internal/util/stall"
)

// bakedFiles are what the bake has found out about a lane image, for the host to read.
var bakedFiles = []string{roots.ImageFile, layout.Programs}

// maxBakedFile bounds each of those. A distribution's certificates take about 220 KB.
const maxBakedFile = 4 << 20

// quietFirstUse is how long an image's first use may take before the person is told of it.
const quietFirstUse = 2 * time.Second

// Roots returns the certificates that a lane image trusts.
func (b *Builder) Roots(ctx context.Context, id string) (roots.Image, error) {
	text, err := b.bakedFile(ctx, id, roots.ImageFile)
	return roots.ParseImage(text), err
}

// bakedFile returns one of bakedFiles.
func (b *Builder) bakedFile(ctx context.Context, id, file string) ([]byte, error) {
	if err := b.firstUse(ctx, id, bakedFiles...); err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(b.usedDir(id), path.Base(file)))
}

// usedDir holds the files that were copied from an image. It exists once firstUse is done.
func (b *Builder) usedDir(id string) string { return filepath.Join(b.Engine.RuntimeDir(), "used-"+id) }

// firstUse readies an image for containers, and copies files from it to usedDir. It
// does nothing if that has been done since the machine started.
//
// For an image's first container Podman changes the owner of every file, which can take
// minutes. Here that has no time limit and can be interrupted, and Laneward's lock on
// creating containers stays free.
func (b *Builder) firstUse(ctx context.Context, id string, files ...string) error {
	if _, err := os.Stat(b.usedDir(id)); err == nil {
		return nil
	}
	unlock, err := b.Engine.Lock(ctx, "used-"+id)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(b.usedDir(id)); err == nil {
		return nil // another process did it while we waited
	}
	container := firstUseName(id)
	if err := b.createUnstarted(ctx, id, container); err != nil {
		return err
	}
	err = b.copyOut(ctx, container, files, b.usedDir(id))
	removeErr := b.Engine.Run(context.WithoutCancel(ctx), nil, io.Discard, "rm", container)
	return cmp.Or(err, removeErr)
}

// firstUseName is fixed, so that the next call of firstUse replaces a container that a killed process left.
func firstUseName(id string) string { return fmt.Sprintf("laneward-first-use-%.12s", id) }

// createUnstarted creates a container that has the ids of a lane's, and is never started.
func (b *Builder) createUnstarted(ctx context.Context, id, name string) error {
	const doing = "preparing the image for its first start"
	defer stall.Watch(ctx, func(ctx context.Context) {
		if stall.Sleep(ctx, quietFirstUse, nil) {
			b.Step(doing)
		}
	})()
	defer b.heartbeat(ctx, doing)()
	return b.Engine.Run(ctx, nil, io.Discard, "create", "--name="+name, "--label="+labelFirstUse+"="+id, "--replace", "--pull=never", "--userns=keep-id",
		"--network=none", "--image-volume=ignore", "--no-healthcheck", "--log-driver=none", id, "never-started")
}

// copyOut makes the directory dir, complete or not at all, with files of a container.
func (b *Builder) copyOut(ctx context.Context, container string, files []string, dir string) error {
	partial := dir + ".partial"
	if err := os.MkdirAll(partial, 0o700); err != nil {
		return err
	}
	for _, file := range files {
		text, err := b.readFile(ctx, container, file)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(partial, path.Base(file)), text, 0o600); err != nil {
			return err
		}
	}
	return os.Rename(partial, dir)
}

// readFile returns a file of a container that is not running.
func (b *Builder) readFile(ctx context.Context, container, file string) ([]byte, error) {
	cmd, err := b.Engine.Command(ctx, "cp", container+":"+file, "-")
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
	if header.Size > maxBakedFile {
		return nil, fault.Input("the image has more than %d MB of certificates, or of programs' names", maxBakedFile>>20).Hint("use an image with fewer")
	}
	return io.ReadAll(r)
}
