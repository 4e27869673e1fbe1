package container

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/util/filelock"
)

const (
	// probeTimeout is how long a program has to answer, once its container has started.
	probeTimeout = time.Minute
	maxAnswer    = 1 << 20
)

// ProbeError says that a probed program failed or gave no answer. It quotes the program's stderr.
type ProbeError string

func (e ProbeError) Error() string { return string(e) }

// StartBare starts a container that has no worktree and an empty HOME.
func (h *Host) StartBare(ctx context.Context, template Template, attach ...Attachment) (*Container, error) {
	if err := os.MkdirAll(h.probesDir(), 0o755); err != nil {
		return nil, err
	}
	unlock, err := filelock.WaitDirShared(ctx, h.probesDir()) // see AbandonedProbes
	if err != nil {
		return nil, err
	}
	dir := filepath.Join(h.probesDir(), rand.Text())
	c, err := h.Start(ctx, Spec{Template: template, Dir: dir, Home: filepath.Join(dir, "home"), Attach: attach})
	if err != nil {
		unlock()
		return nil, err
	}
	c.AfterClose(func(error) error {
		unlock()
		return nil
	})
	return c, nil
}

func (h *Host) probesDir() string { return filepath.Join(h.Dirs.Data, "probes") }

// AbandonedProbes lists the directories that StartBare made for processes that were killed.
// While any such container runs it cannot tell, and lists none. No name is ever used again.
func (h *Host) AbandonedProbes() (dirs []string) {
	unlock, err := filelock.TryDir(h.probesDir())
	if err != nil {
		return nil
	}
	defer unlock()
	entries, _ := os.ReadDir(h.probesDir())
	for _, entry := range entries {
		dirs = append(dirs, filepath.Join(h.probesDir(), entry.Name()))
	}
	return dirs
}

// Probe runs a program of the image in a container of its own, with no network, and returns its output.
func (h *Host) Probe(ctx context.Context, template Template, argv []string) (_ []byte, err error) {
	c, err := h.StartBare(ctx, template)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, c.Close()) }()
	var stdout bytes.Buffer
	var stderr logs.Tail
	code, err := c.Run(ctx, sandbox.Command{Argv: argv, Stdout: logs.NewCapped(&stdout, maxAnswer), Stderr: &stderr, Timeout: probeTimeout})
	switch {
	case errors.Is(err, sandbox.ErrTimeout):
		err = ProbeError(fmt.Sprintf("%s gave no answer within %s: %s", argv[0], probeTimeout, &stderr))
	case err == nil && code != 0:
		err = ProbeError(fmt.Sprintf("%s exited with code %d: %s", argv[0], code, &stderr))
	}
	return stdout.Bytes(), err
}
