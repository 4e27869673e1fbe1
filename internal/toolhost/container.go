package toolhost

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/sandbox"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/filelock"
	"github.com/laneward/laneward/internal/util/roots"
)

// A containerSpec describes a container that holds nothing of a lane's or the person's, behind a gate.
type containerSpec struct {
	role string
	// base is an image, or "" for the default one.
	base   string
	gate   *netgate.Gate
	limits sandbox.Limits
	// files are mounted read-only, by path. Each must be in a directory of its own.
	files map[string][]byte
	// program, if set, is mounted read-only at programDir.
	program *program
}

// startToolContainer starts such a container, and also returns its image.
func (h *Host) startToolContainer(ctx context.Context, want containerSpec) (_ *container.Container, _ *engine.Image, err error) {
	found, err := h.Containers.Image(ctx, "", image.Recipe{Base: want.base})
	if err != nil {
		return nil, nil, err
	}
	owner := "_" + want.role // no lane has such an id
	slot, unlock, err := h.takeSlot(owner)
	if err != nil {
		return nil, nil, err
	}
	defer func() {
		if err != nil {
			unlock()
		}
	}()
	dir := slotDir(h.Dirs, slot).Path
	if err := os.MkdirAll(h.Dirs.Data, 0o755); err != nil {
		return nil, nil, err
	}
	if err := h.Containers.RemoveAll(dir); err != nil {
		return nil, nil, err
	}

	spec := container.Spec{
		Template: container.Template{Owner: owner, Image: found, Limits: want.limits, Env: containerEnv(found)},
		Dir:      dir, Home: filepath.Join(dir, "home"),
		Attach: []container.Attachment{container.Gate(want.gate, nil)},
	}
	if spec.Mounts, err = mountFiles(filepath.Join(dir, "files"), want.files); err != nil {
		return nil, nil, err
	}
	if want.program != nil {
		staged := filepath.Join(dir, "program")
		if err := h.stage(ctx, *want.program, staged); err != nil {
			return nil, nil, fmt.Errorf("cannot copy laneward for the tools' container: %w", err)
		}
		spec.Mounts = append(spec.Mounts, sandbox.Mount{Source: staged, Target: programDir})
	}
	spec.Roots = slices.Concat(roots.Host(), want.gate.CA())
	spec.Template.Env = environ.Merge(spec.Template.Env, roots.Env())
	c, err := h.Containers.Start(ctx, spec)
	if err != nil {
		return nil, nil, err
	}
	c.AfterClose(func(error) error {
		unlock()
		return nil
	})
	return c, found, nil
}

// containerEnv has no NO_PROXY, because localhost in a tool's call means the host's, if that is allowed.
func containerEnv(from *engine.Image) []string {
	return slices.DeleteFunc(container.Environment(from, "", nil), func(entry string) bool {
		return strings.EqualFold(environ.Name(entry), "NO_PROXY")
	})
}

// mountFiles writes files beneath dir, and returns the mounts that show them at their paths.
func mountFiles(dir string, files map[string][]byte) (mounts []sandbox.Mount, err error) {
	for path, data := range files {
		source := filepath.Join(dir, filepath.Dir(path))
		if err := os.MkdirAll(source, 0o755); err != nil {
			return nil, err
		}
		if err := os.WriteFile(filepath.Join(dir, path), data, 0o644); err != nil {
			return nil, err
		}
		mounts = append(mounts, sandbox.Mount{Source: source, Target: filepath.Dir(path)})
	}
	return mounts, nil
}

// takeSlot locks the first name that is free. Names are used again, so the next
// process clears what a killed one left under its name.
func (h *Host) takeSlot(owner string) (name string, unlock func(), err error) {
	for n := 0; ; n++ {
		name = fmt.Sprintf("%s.%d", owner, n)
		unlock, err = filelock.Try(slotDir(h.Dirs, name).Lock)
		if !errors.Is(err, filelock.ErrTaken) {
			return name, unlock, err
		}
	}
}
