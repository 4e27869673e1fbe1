// Package containertest is a container.Runtime for unit tests. Its containers
// are not containers at all: a command is a Go function that works on the host's
// side of the mounts. Call New, and add Programs of your own if the usual ones do not do.
//
// It fakes no database and no image store. A lane that starts its database, and
// gc, reach the real Podman, so test those in test/e2e.
package containertest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/roots"
)

// Version is what the Runtime gives as Podman's.
const Version = "0.0.0-test"

// Runtime starts fake containers, and remembers what they were asked for.
type Runtime struct {
	// Programs are the commands that the containers have, by name. Add to it before any starts.
	Programs map[string]Program
	// ImageRoots are the certificates that every image trusts.
	ImageRoots roots.Image

	engine *engine.Engine

	mu       sync.Mutex
	startErr error
	specs    []sandbox.Spec
	commands [][]string
	pushErr  error
	pushes   []image.Push
	open     int
}

// New returns a Runtime with the usual programs. The test fails if it leaves a container open.
func New(t testing.TB) *Runtime {
	r := &Runtime{
		Programs: usualPrograms(),
		engine:   &engine.Engine{UID: os.Geteuid(), GID: os.Getegid(), Home: t.TempDir()},
	}
	t.Cleanup(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.open != 0 {
			t.Errorf("%d containers were left open", r.open)
		}
	})
	return r
}

// FailStarts makes every later start fail with err, as a broken engine would. With nil they work again.
func (r *Runtime) FailStarts(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.startErr = err
}

// Specs returns what each container was started with, in order.
func (r *Runtime) Specs() []sandbox.Spec {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.specs)
}

// Runs counts the commands of that name that have been run.
func (r *Runtime) Runs(program string) (count int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, argv := range r.commands {
		if argv[0] == program {
			count++
		}
	}
	return count
}

// Engine returns an engine that describes the test's own account.
func (r *Runtime) Engine() (*engine.Engine, error) { return r.engine, nil }

// Image returns an image whose id depends on the recipe alone.
func (r *Runtime) Image(_ context.Context, _ *image.Builder, recipe image.Recipe) (*engine.Image, error) {
	return &engine.Image{ID: fmt.Sprintf("%x", sha256.Sum256([]byte(recipe.Base+"\x00"+recipe.Containerfile)))}, nil
}

// Roots returns ImageRoots.
func (r *Runtime) Roots(context.Context, *image.Builder, string) (roots.Image, error) {
	return r.ImageRoots, nil
}

// Push sends nothing anywhere. It gives the runner a digest of zeros.
func (r *Runtime) Push(_ context.Context, _ *image.Builder, push image.Push) (*image.Pushed, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.pushErr != nil {
		return nil, r.pushErr
	}
	r.pushes = append(r.pushes, push)
	pushed := &image.Pushed{}
	if push.Runner {
		pushed.Runner = fmt.Sprintf("%s/laneward-runner@sha256:%064d", push.To.Prefix, 0)
	}
	return pushed, nil
}

// Pushes returns what Push was asked for, in order.
func (r *Runtime) Pushes() []image.Push {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.pushes)
}

// FailPushes makes every later Push fail with err. With nil they work again.
func (r *Runtime) FailPushes(err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.pushErr = err
}

// Start starts a fake container. It makes HOME, as the real runtime does.
func (r *Runtime) Start(_ context.Context, spec sandbox.Spec) (container.Sandbox, []string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.startErr != nil {
		return nil, nil, r.startErr
	}
	if err := os.MkdirAll(spec.Home, 0o755); err != nil {
		return nil, nil, err
	}
	r.specs = append(r.specs, spec)
	r.open++
	return &fakeSandbox{runtime: r, spec: spec, listeners: map[string]string{}}, nil, nil
}

// Prune finds nothing, since a fake container ends with its test.
func (r *Runtime) Prune(context.Context, string, func(string) bool) ([]string, error) {
	return nil, nil
}

// Describe returns Version, and knows no image by name.
func (r *Runtime) Describe(context.Context, string) (version, imageID string) { return Version, "" }
