package sandbox

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/poll"
)

// A BuildStep is a step of an image build that runs the guest. The host can then run
// commands in it and serve its ports, as with a lane. The step's container is
// Podman's own and is not verified, and its commands run as the image's root.
type BuildStep struct {
	sandbox *Sandbox
}

// NewBuildStep prepares a step whose scratch space is dir. Closing the step's Sandbox removes that.
func NewBuildStep(e *engine.Engine, dir string) (*BuildStep, error) {
	s := &Sandbox{engine: e, spec: Spec{Dir: dir}, removeScratch: func() {}}
	if err := os.MkdirAll(s.spec.controlDir(), 0o755); err != nil {
		return nil, err
	}
	return &BuildStep{s}, e.Chown(s.spec.controlDir())
}

// Volume returns the option with which podman build lets the step's guest reach the host.
func (b *BuildStep) Volume() string {
	return "--volume=" + b.sandbox.spec.controlDir() + ":" + layout.ControlDir + ":z"
}

// Join waits, for as long as ctx lasts, until the build comes to the step.
// Close the Sandbox to end the step, and the build goes on.
func (b *BuildStep) Join(ctx context.Context) (*Sandbox, error) {
	socket := filepath.Join(b.sandbox.spec.controlDir(), layout.ControlSocket)
	for {
		if _, err := os.Lstat(socket); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		if err := poll.Pause(ctx, 20*time.Millisecond); err != nil {
			return nil, err
		}
	}
	_, err := b.sandbox.connectGuest(ctx)
	return b.sandbox, err
}
