// Package image turns a base image or a Containerfile into a lane image.
package image

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/laneward/laneward/images"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

// Builder gets images into an engine's storage.
type Builder struct {
	Engine *engine.Engine
	// Step announces a long step; Output gets what its tools print.
	Step   func(format string, args ...any)
	Output io.Writer
}

// Recipe says what a lane image is made from. The zero value is the default base.
type Recipe struct {
	Base string
	// Containerfile, if set, is built in its directory with Base as its BASE argument.
	Containerfile string
	// Untrusted says that a repository or a bundle chose Base, and not the person.
	Untrusted bool
}

// Lane returns the lane image for r, building what is missing.
func (b *Builder) Lane(ctx context.Context, r Recipe) (*engine.Image, error) {
	read := sync.OnceValues(readGuest)
	go read() //nolint:errcheck // while the engine answers; the call below has the result
	base, baseErr := b.Base(ctx, r)
	guest, err := read()
	if err := cmp.Or(err, baseErr); err != nil {
		return nil, err
	}
	baseName := cmp.Or(r.Containerfile, r.Base, DefaultBase)
	if err := checkEnv(baseName, base); err != nil {
		return nil, err
	}
	layer, err := fs.Sub(images.Files, "lane")
	if err != nil {
		return nil, err
	}
	recipe, err := digest(layer)
	if err != nil {
		return nil, err
	}
	name := "localhost/laneward-lane:" + tag(base.ID, recipe, guest.sum)
	return b.once(ctx, name, func() error {
		if err := guest.checkProtocol(ctx); err != nil {
			return err
		}
		binary, err := guest.binary()
		if err != nil {
			return err
		}
		b.Step("baking the guest into the image")
		if r.Untrusted {
			if err := b.checkOnBuild(ctx, baseName, base); err != nil {
				return err
			}
		}
		// The bake runs the image's own git, so it gets nothing of the host's.
		return b.build(ctx, layer, map[string][]byte{guestName: binary}, io.Discard,
			"--tag="+name, "--build-arg=BASE="+base.ID, "--network=none", "--pull=never", "--http-proxy=false", "--no-hosts",
			"--label="+labelGuest+"="+guest.sum, "--label="+labelBase+"="+base.ID)
	})
}

// Base returns the image that Lane starts from, pulled or built if it is missing.
func (b *Builder) Base(ctx context.Context, r Recipe) (*engine.Image, error) {
	if r.Containerfile != "" {
		return b.fromContainerfile(ctx, r)
	}
	if r.Base != "" {
		return b.once(ctx, r.Base, func() error { return b.pull(ctx, r.Base) })
	}
	return b.once(ctx, DefaultBase, func() error {
		return fault.Input("the default image is not built yet").Hint("laneward setup")
	})
}

// projectName names what a Containerfile builds, by all that goes into it.
func (r Recipe) projectName() (string, error) {
	content, err := digest(os.DirFS(filepath.Dir(r.Containerfile)))
	return "localhost/laneward-project:" + tag(content, filepath.Base(r.Containerfile), r.Base), err
}

func (b *Builder) fromContainerfile(ctx context.Context, r Recipe) (*engine.Image, error) {
	name, err := r.projectName()
	if err != nil {
		return nil, err
	}
	dir, file := os.DirFS(filepath.Dir(r.Containerfile)), filepath.Base(r.Containerfile)
	return b.once(ctx, name, func() error {
		b.Step("building %s", r.Containerfile)
		args := []string{"--tag=" + name, "--file=" + file, "--network=host"}
		if r.Base != "" {
			args = append(args, "--build-arg=BASE="+r.Base)
		}
		// The person has trusted this build, which needs their proxy to download anything.
		err := b.build(ctx, dir, nil, b.Output, args...)
		if err == nil || errors.Is(err, engine.ErrStuck) {
			return err
		}
		return fault.Input("%s does not build: %w", r.Containerfile, err).Hint("correct it, then run laneward trust")
	})
}

// once returns the named image, calling obtain first if it is missing. Of
// several processes that miss it together, one does.
func (b *Builder) once(ctx context.Context, name string, obtain func() error) (*engine.Image, error) {
	if image, err := b.Find(ctx, name); !errors.Is(err, engine.ErrNotFound) {
		return image, err
	}
	unlock, err := b.Engine.Lock(ctx, "images")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if image, err := b.Find(ctx, name); !errors.Is(err, engine.ErrNotFound) {
		return image, err
	}
	if err := obtain(); err != nil {
		return nil, err
	}
	return b.Find(ctx, name)
}

// Find looks for an image in the engine's storage.
func (b *Builder) Find(ctx context.Context, name string) (*engine.Image, error) {
	client, err := b.Engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.Image(ctx, name)
}

func (b *Builder) pull(ctx context.Context, name string) error {
	hint := "check the name; podman images lists what is here"
	if b.Engine.ServiceAccount {
		hint = fmt.Sprintf("check the name; root's own images must be handed over: podman save %s | laneward podman load", name)
	}
	if strings.HasPrefix(name, "localhost/") {
		return fault.Input("there is no image %s", name).Hint("%s", hint)
	}
	b.Step("pulling %s", name)
	err := b.Engine.Run(ctx, nil, b.Output, "pull", "--", qualified(name))
	if err == nil || errors.Is(err, engine.ErrStuck) {
		return err
	}
	return fault.Input("there is no image %s here, and it cannot be pulled: %w", name, err).Hint("%s", hint)
}

// qualified reads a short name as Docker does, since Podman would ask at a
// terminal which registry is meant.
func qualified(name string) string {
	if first, _, nested := strings.Cut(name, "/"); nested && strings.ContainsAny(first, ".:") {
		return name
	}
	return "docker.io/" + name
}

func tag(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// writableElsewhere are variables by which images point tools at directories
// that are read-only in a lane. Without them the tools use HOME.
var writableElsewhere = []string{"GOPATH", "CARGO_HOME"}

// Env returns the variables of a lane image that hold in a lane.
func Env(image *engine.Image) []string {
	return slices.DeleteFunc(slices.Clone(image.Config.Env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(writableElsewhere, name)
	})
}
