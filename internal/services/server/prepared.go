package server

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/stall"
)

const (
	// fillLock is held while a prepared directory is made or deleted. Either happens in unfinishedName.
	fillLock       = "initdb"
	unfinishedName = "unfinished"
	// useLock is held while the time of a prepared directory is set, or acted on.
	useLock = "prepared"
	// copyTime is ample for a server to copy the prepared directory that it has asked for.
	copyTime = 10 * time.Minute
)

// preparedDir holds a data directory for each image. No lane's container mounts it.
func preparedDir(e *engine.Engine) string {
	if e.ServiceAccount {
		return filepath.Join(home.SystemLanes, "postgres")
	}
	return filepath.Join(e.Home, ".cache/laneward/postgres")
}

// usePrepared notes that a prepared directory is about to be copied, and reports whether it exists.
func usePrepared(ctx context.Context, e *engine.Engine, path string) (exists bool, err error) {
	unlock, err := e.Lock(ctx, useLock)
	if err != nil {
		return false, err
	}
	defer unlock()
	return !errors.Is(os.Chtimes(path, time.Time{}, time.Now()), fs.ErrNotExist), nil
}

// Prepared is a data directory from which the servers of one image start. All
// the state directories that use an engine share it.
type Prepared struct {
	Path string
	// ImageID is how the id of its image begins. It is "" for a directory that is unfinished.
	ImageID string
}

// ListPrepared lists the prepared directories.
func ListPrepared(e *engine.Engine) (all []Prepared) {
	entries, _ := os.ReadDir(preparedDir(e)) // there may be none yet
	for _, entry := range entries {
		path := filepath.Join(preparedDir(e), entry.Name())
		if imageID, _, ok := strings.Cut(entry.Name(), "-"); ok {
			all = append(all, Prepared{Path: path, ImageID: imageID})
		} else if entry.Name() == unfinishedName {
			all = append(all, Prepared{Path: path})
		}
	}
	return all
}

// InUse reports whether a server may be filling or copying the directory now.
func (p Prepared) InUse() bool {
	info, err := os.Stat(p.Path)
	return err == nil && time.Since(info.ModTime()) < copyTime
}

// Remove deletes the directory unless it is in use, and reports whether it did.
func (p Prepared) Remove(ctx context.Context, e *engine.Engine) (removed bool, err error) {
	briefly, cancel := stall.WithTimeout(ctx, time.Second)
	defer cancel()
	unlock, busy := e.Lock(briefly, fillLock)
	if busy != nil {
		return false, context.Cause(ctx)
	}
	defer unlock()
	return p.removeLocked(ctx, e)
}

// removeLocked is Remove for a caller that holds fillLock.
func (p Prepared) removeLocked(ctx context.Context, e *engine.Engine) (removed bool, err error) {
	unfinished := &Server{Engine: e, Dir: filepath.Join(preparedDir(e), unfinishedName)}
	if err := unfinished.removeAll(); err != nil || p.Path == unfinished.Dir {
		return err == nil, err
	}
	unlock, err := e.Lock(ctx, useLock)
	if err != nil {
		return false, err
	}
	defer unlock()
	if p.InUse() {
		return false, nil
	}
	// The rename keeps a half-deleted directory from being taken for a whole one.
	if err := os.Rename(p.Path, unfinished.Dir); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	return true, sandbox.RemoveAll(e, unfinished.Dir)
}

// prunePrepared removes the prepared directories whose image is gone. It skips any
// that it cannot remove. The caller holds fillLock.
func (s *Server) prunePrepared(ctx context.Context) {
	for _, p := range ListPrepared(s.Engine) {
		if p.ImageID == "" {
			continue
		}
		if _, err := s.builder().Find(ctx, p.ImageID); errors.Is(err, engine.ErrNotFound) {
			_, _ = p.removeLocked(ctx, s.Engine)
		}
	}
}
