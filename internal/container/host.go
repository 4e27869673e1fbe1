// Package container starts a container for a lane or a tool, and connects it to
// what serves it on the host: the gate, the git guard, the tools, a database.
//
// Call Host.Start with a Spec, run commands in the Container, and Close it.
// Package sandbox, beneath this one, creates and verifies the container itself.
package container

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/laneward/laneward/internal/container/disk"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane/logs"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/homeloan"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/util/dirtree"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/progress"
	"github.com/laneward/laneward/internal/util/roots"
)

// Host starts and removes the containers of one state directory.
type Host struct {
	Runtime  Runtime
	Dirs     home.Dirs
	Progress progress.Reporter
}

// Images returns a builder that claims images for a lane, and reports its progress under that id.
func (h *Host) Images(laneID string) (*image.Builder, error) {
	e, err := h.Runtime.Engine()
	if err != nil {
		return nil, err
	}
	user := image.User{State: h.Dirs.State, Lane: laneID}
	return &image.Builder{Engine: e, Output: h.Progress.Output, Step: h.Progress.For(laneID).Step, User: user}, nil
}

// Image returns the image for a recipe, and builds it if it has to.
func (h *Host) Image(ctx context.Context, laneID string, recipe image.Recipe) (*engine.Image, error) {
	builder, err := h.Images(laneID)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	found, err := h.Runtime.Image(ctx, builder, recipe)
	slog.Debug("image looked up", "lane", laneID, "ok", err == nil, "took", time.Since(began))
	return found, err
}

// Push sends a registry the images that a remote lane needs, and returns what its pod must know of them.
func (h *Host) Push(ctx context.Context, laneID string, p image.Push) (*image.Pushed, error) {
	builder, err := h.Images(laneID)
	if err != nil {
		return nil, err
	}
	began := time.Now()
	pushed, err := h.Runtime.Push(ctx, builder, p)
	slog.Debug("images pushed", "lane", laneID, "ok", err == nil, "took", time.Since(began))
	return pushed, err
}

// RemoveContainers removes every container of a lane, but for its services.
func (h *Host) RemoveContainers(ctx context.Context, laneID string) error {
	_, err := h.Runtime.Prune(ctx, h.Dirs.ID(), func(id string) bool { return id == laneID })
	return err
}

// RemoveAll removes a directory that containers may have written to. It needs
// the engine only if a container's root owns some of the files.
func (h *Host) RemoveAll(dir string) error {
	if dirtree.RemoveAll(dir) == nil {
		return nil
	}
	e, err := h.Runtime.Engine()
	if err != nil {
		return err
	}
	return sandbox.RemoveAll(e, dir)
}

// Template is what all the containers of one lane, or of one tool, have in common.
type Template struct {
	// Owner is the lane's id. It labels the containers, so that they can be found after a crash.
	Owner  string
	Image  *engine.Image
	Env    []string
	Limits sandbox.Limits
	// HostMounts are the person's own paths that they asked for, such as a toolchain.
	HostMounts []mounts.Mount
	// Hosts are the names of the lane's services, which lead to 127.0.0.1.
	Hosts []string
}

// LaneVariable holds the id of the lane that a container belongs to.
const LaneVariable = "LANEWARD_LANE"

// Environment returns the variables of a container: the image's, then passed, then Laneward's own.
func Environment(from *engine.Image, laneID string, passed []string) []string {
	own := []string{"HOME=" + layout.Home, "PWD=" + layout.Worktree, "USER=lane", LaneVariable + "=" + laneID}
	return WithJavaHome(environ.Merge(image.Env(from), passed, netgate.ProxyEnv(layout.ProxyAddress), own))
}

// Spec describes one container.
type Spec struct {
	Template Template
	// The fields from Dir to Etc are as in sandbox.Spec.
	Dir, Home   string
	HomeLayers  []string
	HomeFiles   map[string]string
	HomeLoans   []homeloan.Item
	HomeLedger  string
	SystemFiles map[string]string
	Mounts      []sandbox.Mount
	Etc         map[string][]byte
	// Roots are the certificates that the container trusts besides its image's, as PEM.
	Roots []byte
	// Attach lists what serves the container's ports. Without the gate it reaches nothing.
	Attach []Attachment
	// Disk, if set, ends a command that fills the disk.
	Disk *disk.Watch
	// Logs takes the output of RunStep. It may be nil if that is not called.
	Logs *logs.Files
}

// Start starts a container and attaches what spec lists. The caller must Close it.
func (h *Host) Start(ctx context.Context, spec Spec) (*Container, error) {
	began := time.Now()
	c, err := h.startWithinDiskLimit(ctx, spec)
	slog.Debug("container started", "lane", spec.Template.Owner, "ok", err == nil, "took", time.Since(began))
	if err != nil {
		return nil, err
	}
	for _, attach := range spec.Attach {
		detach, err := attach(c.sandbox)
		if err != nil {
			return nil, errors.Join(err, c.Close())
		}
		c.detach = append(c.detach, detach)
	}
	return c, nil
}

// startWithinDiskLimit refuses a lane that is past its limit on the disk. The
// lane is measured while the container starts, which takes longer.
func (h *Host) startWithinDiskLimit(ctx context.Context, spec Spec) (*Container, error) {
	if spec.Disk == nil {
		return h.start(ctx, spec)
	}
	admitted := make(chan error, 1)
	go func() { admitted <- spec.Disk.Check(ctx) }()
	c, err := h.start(ctx, spec)
	refusal := ExplainDisk(spec.Template.Owner, <-admitted)
	switch {
	case err != nil:
		return nil, cmp.Or(refusal, err)
	case refusal != nil:
		return nil, errors.Join(refusal, c.Close())
	}
	return c, nil
}

func (h *Host) start(ctx context.Context, spec Spec) (*Container, error) {
	hostMounts, err := h.hostMounts(spec)
	if err != nil {
		return nil, err
	}
	etc, err := h.etcWithRoots(ctx, spec)
	if err != nil {
		return nil, err
	}
	t := spec.Template
	etc[layout.LanePath] = []byte(environ.Lookup(t.Env, "PATH"))
	say := h.Progress.For(t.Owner)
	started, unenforced, err := h.Runtime.Start(ctx, sandbox.Spec{
		Owner: sandbox.Owner{Home: h.Dirs.ID(), Lane: t.Owner}, Image: t.Image.ID, Limits: t.Limits, Hosts: t.Hosts,
		Dir: spec.Dir, Home: spec.Home, HomeLayers: spec.HomeLayers, HomeFiles: spec.HomeFiles, HomeLoans: spec.HomeLoans, HomeLedger: spec.HomeLedger,
		Mounts: slices.Concat(spec.Mounts, hostMounts), Etc: etc, SystemFiles: spec.SystemFiles, Warn: say.Warn,
	})
	if err != nil {
		return nil, err
	}
	return &Container{Unenforced: unenforced, sandbox: started, spec: spec, say: say}, nil
}

// hostMounts returns the mounts of the person's paths. When root runs Laneward,
// a path that the engine's account cannot reach is first linked into spec.Dir.
func (h *Host) hostMounts(spec Spec) (all []sandbox.Mount, err error) {
	e, err := h.Runtime.Engine()
	if err != nil {
		return nil, err
	}
	for i, m := range spec.Template.HostMounts {
		if roots.IsBundle(m.Target) { // it is a link in the image; see etcWithRoots
			continue
		}
		if e.ServiceAccount && !m.WorldReadable() {
			if m, err = m.Stage(filepath.Join(spec.Dir, "mounts", strconv.Itoa(i))); err != nil {
				return nil, err
			}
		}
		all = append(all, sandbox.Mount{Source: m.Source, Target: m.Target, KeepLabel: true})
	}
	return all, nil
}
