package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/stall"
)

const prepareTimeout = 5 * time.Minute

// Prepare gets the image, and makes the data directory that its servers start from. It does not use Dir.
func (s *Server) Prepare(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.findImage(ctx); err != nil {
		return err
	}
	_, err := s.prepare(ctx)
	return err
}

func (s *Server) builder() *image.Builder {
	return &image.Builder{Engine: s.Engine, Step: s.step, Output: cmp.Or(s.Output, io.Discard)}
}

func (s *Server) step(format string, args ...any) {
	if s.Step != nil {
		s.Step(format, args...)
	}
}

// findImage gets the image and asks the kind what to run in it, unless that is done.
func (s *Server) findImage(ctx context.Context) error {
	if s.image != nil {
		return nil
	}
	found, err := s.builder().Service(ctx, s.Image)
	if err != nil {
		return err
	}
	s.image, s.program = found, s.Kind.Program(found)
	return nil
}

// prepare returns the image's prepared data directory, which it makes if there is none.
// It returns "" for a program that has nothing to prepare.
func (s *Server) prepare(ctx context.Context) (prepared string, err error) {
	argv := s.program.Prepare
	if argv == nil {
		return "", nil
	}
	name := fmt.Sprintf("%.16s-%.4x", s.image.ID, sha256.Sum256([]byte(strings.Join(argv, "\x00"))))
	prepared = filepath.Join(preparedDir(s.Engine), name)
	if exists, err := usePrepared(ctx, s.Engine, prepared); exists || err != nil {
		return prepared, err
	}
	unlock, err := s.Engine.Lock(ctx, fillLock)
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(prepared); err == nil {
		return prepared, nil // another process made it while we waited
	}
	s.step("preparing a data directory for %s", s.Image)
	s.prunePrepared(ctx)
	return prepared, s.fill(ctx, prepared, argv)
}

// fill makes the directory prepared, by running argv in a temporary server's container
// and keeping that server's data. All lanes share it, so it gets none of this one's settings.
func (s *Server) fill(ctx context.Context, prepared string, argv []string) (err error) {
	temp := &Server{
		Engine: s.Engine, Dir: filepath.Join(filepath.Dir(prepared), unfinishedName), Title: s.Title, Guest: s.Guest,
		image: s.image, program: Program{StopSignal: s.program.StopSignal, Needs: s.program.Needs},
	}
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
	if err := temp.makeMounts(argv); err != nil {
		return err
	}
	if err := temp.mark(startedMark); err != nil {
		return err
	}
	if err := temp.runToEnd(ctx); err != nil {
		return errors.Join(ctx.Err(), temp.explain("cannot prepare "+s.Title, err))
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
	if err := s.end(kill); err != nil {
		return err
	}
	return sandbox.RemoveAll(s.Engine, s.Dir)
}

// runToEnd runs the server's container until its command has ended.
func (s *Server) runToEnd(ctx context.Context) error {
	launch, err := s.describe(API, s.unitValues())
	if err != nil {
		return err
	}
	container, err := sandbox.StartContainer(ctx, s.Engine, launch)
	if err != nil {
		return err
	}
	defer container.Close()
	// The time counts only from here, since the first start of a large image can take minutes.
	ctx, cancel := stall.WithTimeoutCause(ctx, prepareTimeout, fmt.Errorf("it did not end within %s", prepareTimeout))
	defer cancel()
	return container.Wait(ctx)
}
