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
)

//go:embed server.sh
var script string

const initPatience = 5 * time.Minute

// Prepare gets the image, and makes the data directory that its servers start
// from. Of the Server, it needs only Engine and Image.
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

func preparedName(imageID string) string {
	return fmt.Sprintf("%.16s-%.4x", imageID, sha256.Sum256([]byte(script)))
}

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
	if _, err = os.Stat(prepared); err != nil {
		s.step("preparing a data directory for %s", cmp.Or(s.Image, "databases"))
		s.prune(ctx, builder)
		err = s.initdb(ctx, found.ID, prepared)
	}
	return found.ID, prepared, err
}

// prune removes the prepared directories whose image is gone. What it cannot, stays.
func (s *Server) prune(ctx context.Context, builder *image.Builder) {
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

// initdb runs the unit's container with another command, and keeps its data.
func (s *Server) initdb(ctx context.Context, imageID, prepared string) (err error) {
	work := &Server{Engine: s.Engine, Image: s.Image, Dir: filepath.Join(filepath.Dir(prepared), "unfinished")}
	clean := func() error { return errors.Join(work.stop(), sandbox.RemoveAll(s.Engine, work.Dir)) }
	if err := clean(); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, clean()) }()
	data := work.path(dataDir)
	if err := errors.Join(os.MkdirAll(data, 0o755), s.Engine.Own(data), work.furnish(), os.WriteFile(work.path(startedMark), nil, 0o644)); err != nil {
		return err
	}
	if err := work.instance().runContainer(ctx, work.values(imageID), "prepare"); err != nil {
		return errors.Join(ctx.Err(), work.explain("cannot prepare a data directory", err))
	}
	if err := errors.Join(dirtree.TakeBack(data), dirtree.Flush(data)); err != nil {
		return err
	}
	return os.Rename(data, prepared)
}

// fill replaces the data with a copy of prepared. That has to be on the disk
// before PostgreSQL relies on it, but can get there while the server starts:
// keep waits for it, and marks the data as fit to start from again.
func (s *Server) fill(prepared string) (keep func() error, err error) {
	data := s.path(dataDir)
	if err := sandbox.RemoveAll(s.Engine, data); err != nil {
		return nil, err
	}
	if err := os.WriteFile(s.path(blankMark), nil, 0o644); err != nil {
		return nil, err
	}
	if err := dirtree.Copy(prepared, data); err != nil {
		return nil, err
	}
	if err := errors.Join(os.Chmod(data, 0o700), s.Engine.OwnAll(data)); err != nil {
		return nil, err
	}
	synced := make(chan error, 1)
	go func() { synced <- dirtree.Flush(s.Dir) }()
	return func() error {
		if err := <-synced; err != nil {
			return err
		}
		return errors.Join(os.WriteFile(s.path(filledMark), nil, 0o644), syncDir(s.Dir))
	}, nil
}

func syncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer f.Close()
	return f.Sync()
}

// furnish makes what a container mounts besides the data.
func (s *Server) furnish() error {
	run := s.path(runDir)
	if err := sandbox.RemoveAll(s.Engine, run); err != nil {
		return err
	}
	return errors.Join(os.Mkdir(run, 0o700), s.Engine.Own(run), os.WriteFile(s.path(scriptFile), []byte(script), 0o644))
}
