package postgres

import (
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed" // for go:embed
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/stall"
)

//go:embed server.sh
var serverScript string

// script is what a container runs.
var script = sandbox.WaitScript + serverScript

const initdbTimeout = 5 * time.Minute

// Prepare gets the image, and makes the data directory that its servers start
// from. It uses only the Server's Engine, Image, Step and Output.
func (s *Server) Prepare(ctx context.Context) error {
	_, _, err := s.prepare(ctx)
	return err
}

// preparedDir holds a data directory for each image. No lane's container mounts it.
func preparedDir(e *engine.Engine) string {
	if e.ServiceAccount {
		return filepath.Join(home.SystemLanes, "postgres")
	}
	return filepath.Join(e.Home, ".cache/laneward/postgres")
}

// preparedName changes with the script too, since the script makes the directory.
func preparedName(imageID string) string {
	return fmt.Sprintf("%.16s-%.4x", imageID, sha256.Sum256([]byte(script)))
}

// prepare returns the image's id and its prepared data directory, which it makes if there is none.
func (s *Server) prepare(ctx context.Context) (imageID, prepared string, err error) {
	builder := &image.Builder{Engine: s.Engine, Step: s.step, Output: cmp.Or(s.Output, io.Discard)}
	found, err := builder.Database(ctx, s.Image)
	if err != nil {
		return "", "", err
	}
	prepared = filepath.Join(preparedDir(s.Engine), preparedName(found.ID))
	if _, err := os.Stat(prepared); err == nil {
		return found.ID, prepared, nil
	}
	unlock, err := s.Engine.Lock(ctx, "initdb")
	if err != nil {
		return "", "", err
	}
	defer unlock()
	if _, err := os.Stat(prepared); err == nil {
		return found.ID, prepared, nil // another process made it while we waited
	}
	s.step("preparing a data directory for %s", cmp.Or(s.Image, "databases"))
	s.prunePrepared(ctx, builder)
	return found.ID, prepared, s.initdb(ctx, found.ID, prepared)
}

// prunePrepared removes the prepared directories whose image is gone. It skips any that it cannot remove.
func (s *Server) prunePrepared(ctx context.Context, builder *image.Builder) {
	entries, _ := os.ReadDir(preparedDir(s.Engine))
	for _, entry := range entries {
		if imageID, _, ok := strings.Cut(entry.Name(), "-"); ok {
			if _, err := builder.Find(ctx, imageID); errors.Is(err, engine.ErrNotFound) {
				_ = dirtree.RemoveAll(filepath.Join(preparedDir(s.Engine), entry.Name()))
			}
		}
	}
}

func (s *Server) step(format string, args ...any) {
	if s.Step != nil {
		s.Step(format, args...)
	}
}

// initdb makes the directory prepared, by running the script's prepare verb in a
// temporary server's container and keeping that server's data.
func (s *Server) initdb(ctx context.Context, imageID, prepared string) (err error) {
	temp := &Server{Engine: s.Engine, Image: s.Image, Dir: filepath.Join(filepath.Dir(prepared), "unfinished")}
	if err := temp.removeAll(); err != nil { // what a killed process left
		return err
	}
	defer func() { err = errors.Join(err, temp.removeAll()) }()

	data := temp.path(dataDir)
	if err := os.MkdirAll(data, 0o755); err != nil {
		return err
	}
	if err := s.Engine.Chown(data); err != nil {
		return err
	}
	if err := temp.makeMounts(); err != nil {
		return err
	}
	if err := temp.mark(startedMark); err != nil {
		return err
	}
	if err := temp.runPrepare(ctx, imageID); err != nil {
		return errors.Join(ctx.Err(), temp.explain("cannot prepare a data directory", err))
	}
	if err := dirtree.RestoreAccess(data); err != nil {
		return err
	}
	if err := dirtree.Flush(data); err != nil {
		return err
	}
	return os.Rename(data, prepared)
}

// removeAll stops the server and removes its Dir.
func (s *Server) removeAll() error {
	if err := s.stop(); err != nil {
		return err
	}
	return sandbox.RemoveAll(s.Engine, s.Dir)
}

// runPrepare runs the server's container to its end, with the verb prepare in place of serve.
func (s *Server) runPrepare(ctx context.Context, imageID string) error {
	launch, err := s.describe(API, s.unitValues(imageID))
	if err != nil {
		return err
	}
	launch.Spec.Command[len(launch.Spec.Command)-1] = "prepare"
	container, err := sandbox.StartContainer(ctx, s.Engine, launch)
	if err != nil {
		return err
	}
	defer container.Close()
	// The time counts only from here, since the first start of a large image can take minutes.
	ctx, cancel := stall.WithTimeoutCause(ctx, initdbTimeout, fmt.Errorf("it did not end within %s", initdbTimeout))
	defer cancel()
	return container.Wait(ctx)
}

// copyPrepared replaces the data with a copy of prepared. The copy must be on the
// disk before a lane relies on it, but can get there while the server starts. So
// the flush runs in the background, and sends its result on flushed.
func (s *Server) copyPrepared(prepared string) (flushed <-chan error, err error) {
	data := s.path(dataDir)
	if err := sandbox.RemoveAll(s.Engine, data); err != nil {
		return nil, err
	}
	if err := s.mark(needsMigrationMark); err != nil {
		return nil, err
	}
	if err := dirtree.Copy(prepared, data); err != nil {
		return nil, err
	}
	if err := os.Chmod(data, 0o700); err != nil {
		return nil, err
	}
	if err := s.Engine.ChownAll(data); err != nil {
		return nil, err
	}
	result := make(chan error, 1)
	go func() { result <- dirtree.Flush(s.Dir) }()
	return result, nil
}

// markDataReady waits for copyPrepared's flush, and then records that later starts may use the data.
func (s *Server) markDataReady(flushed <-chan error) error {
	if err := <-flushed; err != nil {
		return err
	}
	if err := s.mark(dataReadyMark); err != nil {
		return err
	}
	return syncDir(s.Dir)
}

// syncDir puts one directory's entries on the disk. dirtree.Flush would also
// wait for all that other lanes have written meanwhile.
func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// makeMounts makes what a container mounts besides the data: the script, and an empty run directory.
func (s *Server) makeMounts() error {
	run := s.path(runDir)
	if err := sandbox.RemoveAll(s.Engine, run); err != nil {
		return err
	}
	if err := os.Mkdir(run, 0o700); err != nil {
		return err
	}
	if err := s.Engine.Chown(run); err != nil {
		return err
	}
	return os.WriteFile(s.path(scriptFile), []byte(script), 0o644)
}
