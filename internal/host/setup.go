package host

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
)

const runSetup = "laneward setup"

// Options configure Setup. Step and Output are required.
type Options struct {
	// Offline builds the default image without trying a registry.
	Offline bool
	// Step announces a change or a long step; Output gets what its tools print.
	Step   func(format string, args ...any)
	Output io.Writer
}

// Setup does what is still needed before this caller can run lanes, short of
// installing packages. It is safe to repeat, and to run twice at once.
func Setup(ctx context.Context, o Options) error {
	builder, err := prepareEngine(ctx, o)
	if err != nil {
		return err
	}
	if err := builder.BuildDefault(ctx, o.Offline); err != nil {
		return err
	}
	lane, err := builder.Lane(ctx, image.Recipe{})
	if err != nil {
		return err
	}
	o.Step("starting a sandbox")
	if _, err := trial(ctx, builder.Engine, lane.ID); err != nil {
		return err
	}
	return prepareDatabases(ctx, builder, o)
}

// SetupRunner builds the image that a remote lane's pod runs, and returns its name.
func SetupRunner(ctx context.Context, o Options) (name string, err error) {
	builder, err := prepareEngine(ctx, o)
	if err != nil {
		return "", err
	}
	return builder.BuildRunner(ctx, o.Offline)
}

// prepareEngine does what is needed before any image can be built.
func prepareEngine(ctx context.Context, o Options) (*image.Builder, error) {
	m := thisMachine()
	if err := firstFailure(append(m.prerequisites(ctx), guest(ctx))...); err != nil {
		return nil, err
	}
	if m.isRoot {
		if err := m.prepareAccount(ctx, o); err != nil {
			return nil, err
		}
	}
	e, err := engine.Find()
	if err != nil {
		return nil, err
	}
	if err := firstFailure(m.subordinateIDs(e)); err != nil {
		return nil, err
	}
	if e.WouldPickVFS(ctx) { // the engine writes the file itself, at its first command
		o.Step("choosing overlay storage in %s", e.StorageConf())
	}
	return &image.Builder{Engine: e, Step: o.Step, Output: o.Output}, nil
}

// trial starts a sandbox and closes it, and returns the names of the limits that this host did not enforce.
func trial(ctx context.Context, e *engine.Engine, imageID string) (unenforced []string, err error) {
	parent := os.TempDir()
	if e.ServiceAccount {
		parent = home.SystemLanes
	}
	dir, err := os.MkdirTemp(parent, "laneward-trial-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, sandbox.RemoveAll(e, dir)) }()
	if err := os.Chmod(dir, 0o711); err != nil {
		return nil, err
	}
	s, err := sandbox.Start(ctx, e, sandbox.Spec{
		Owner:  sandbox.Owner{Lane: "trial"},
		Image:  imageID,
		Dir:    filepath.Join(dir, "sandbox"),
		Home:   filepath.Join(dir, "home"),
		Limits: sandbox.Limits{Memory: 1 << 30, CPUs: 1, Pids: 256},
	})
	if err != nil {
		return nil, err
	}
	return s.Unenforced, s.Close()
}
