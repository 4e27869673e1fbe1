// Package image builds the images that lanes run in. Call Builder.Lane with a Recipe.
// It pulls or builds the base image, and then "bakes" it, which means adding a layer
// that holds laneward-guest.
//
// For a remote lane, Builder.Push sends the images to a registry. The pod's engine has
// an engine.Source, and there every lookup pulls a pushed image and builds nothing.
package image

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/laneward/laneward/images"
	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/environ"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/roots"
)

// Builder pulls and builds images in an engine's storage.
type Builder struct {
	Engine *engine.Engine
	// Step announces a long step; Output gets what its tools print.
	Step   func(format string, args ...any)
	Output io.Writer
	// User is who claims the images that are looked up.
	User User
}

// Recipe says what a lane image is made from. The zero value is the default base.
type Recipe struct {
	Base string
	// Containerfile, if set, is built in its directory with Base as its BASE argument.
	Containerfile string
	// Args are the Containerfile's further arguments, and Target is the stage to build, if not the last.
	Args   map[string]string
	Target string
	// Packages are installed in one more layer, behind Gate.
	Packages []string
	Gate     Gate
	// Untrusted says that a repository or a bundle chose Base, and not the person.
	Untrusted bool
}

// IsDefault reports whether r starts from the default image.
func (r Recipe) IsDefault() bool {
	return r.Containerfile == "" && (r.Base == "" || r.Base == DefaultBase)
}

// title names the image that r starts from, for messages.
func (r Recipe) title() string { return cmp.Or(r.Containerfile, r.Base, DefaultBase) }

// Lane returns the lane image for r, ready to start. It builds what is missing.
func (b *Builder) Lane(ctx context.Context, r Recipe) (*engine.Image, error) {
	baked, err := b.baked(ctx, r)
	if err != nil {
		return nil, err
	}
	programs, err := b.bakedFile(ctx, baked.ID, layout.Programs)
	if err != nil {
		return nil, err
	}
	baked.Programs = strings.Split(string(programs), "\n")
	return baked, nil
}

// baked returns r's base with the guest in it.
func (b *Builder) baked(ctx context.Context, r Recipe) (*engine.Image, error) {
	if b.Engine.Source != nil {
		return b.bakedFromSource(ctx, r)
	}
	read := sync.OnceValues(readGuest)
	// Hash the guest while the engine looks for the base.
	go read() //nolint:errcheck // the call below returns the same result
	base, baseErr := b.Base(ctx, r)
	guest, err := read()
	if err := cmp.Or(err, baseErr); err != nil {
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
	name := "localhost/laneward-lane:" + hashTag(base.ID, recipe, guest.sum)
	return b.findOrCreate(ctx, name, func() error {
		binary, err := guest.checkedBinary(ctx)
		if err != nil {
			return err
		}
		b.Step("adding Laneward's own files to the image")
		defer b.heartbeat(ctx, "adding them")()
		if len(r.Packages) == 0 { // or it was checked before those were added
			if err := b.checkBase(ctx, base, r); err != nil {
				return err
			}
		}
		// This build runs the image's own git.
		return b.buildIsolated(ctx, layer, map[string][]byte{guestName: binary}, base,
			"--tag="+name, "--label="+labelGuest+"="+guest.sum, "--label="+labelBase+"="+base.ID)
	})
}

// Base returns the image that Lane starts from, pulled or built if it is missing.
func (b *Builder) Base(ctx context.Context, r Recipe) (*engine.Image, error) {
	base, err := b.withoutPackages(ctx, r)
	if err != nil {
		return nil, err
	}
	return b.WithPackages(ctx, base, r)
}

func (b *Builder) withoutPackages(ctx context.Context, r Recipe) (*engine.Image, error) {
	if r.Containerfile != "" {
		return b.fromContainerfile(ctx, r)
	}
	if r.Base != "" {
		return b.findOrCreate(ctx, r.Base, func() error { return b.pull(ctx, r.Base) })
	}
	return b.findOrCreate(ctx, DefaultBase, func() error {
		return fault.Input("the default image is not built yet").Hint("laneward setup")
	})
}

// buildOptions returns the options of podman build for r's arguments and target.
func (r Recipe) buildOptions() (options []string) {
	for _, name := range slices.Sorted(maps.Keys(r.Args)) {
		options = append(options, "--build-arg="+name+"="+r.Args[name])
	}
	if r.Target != "" {
		options = append(options, "--target="+r.Target)
	}
	return options
}

// projectName returns the name of the image that r's Containerfile builds. Its tag is
// a hash of every input.
func (r Recipe) projectName() (string, error) {
	content, err := digest(os.DirFS(filepath.Dir(r.Containerfile)))
	inputs := append([]string{content, filepath.Base(r.Containerfile), r.Base}, r.buildOptions()...)
	return "localhost/laneward-project:" + hashTag(inputs...), err
}

func (b *Builder) fromContainerfile(ctx context.Context, r Recipe) (*engine.Image, error) {
	name, err := r.projectName()
	if err != nil {
		return nil, err
	}
	dir := os.DirFS(filepath.Dir(r.Containerfile))
	file := filepath.Base(r.Containerfile)
	return b.findOrCreate(ctx, name, func() error {
		b.Step("building %s", r.Containerfile)
		args := append(r.buildOptions(), "--tag="+name, "--file="+file, "--network=host")
		lent, err := b.lendLogins("")
		if err != nil {
			return err
		}
		defer lent.remove()
		if lent != "" {
			args = append(args, "--authfile="+lent.file())
		}
		if r.Base != "" {
			args = append(args, "--build-arg=BASE="+r.Base)
		}
		// This build gets the host's network and proxy, which it needs to download anything.
		// The person has trusted the Containerfile.
		err = b.build(ctx, dir, nil, b.Output, args...)
		if err != nil && strings.Contains(err.Error(), "short-name") {
			if err := b.pullShortNames(ctx, r); err != nil {
				return err
			}
			err = b.build(ctx, dir, nil, b.Output, args...)
		}
		if err == nil || errors.Is(err, engine.ErrStuck) {
			return err
		}
		return fault.Input("%s does not build: %w", r.Containerfile, err).Hint("correct it, then run laneward trust")
	})
}

// findOrCreate claims and returns the named image, and calls create first if it is missing. If
// several processes need it at once, only one calls create. Other images do not wait.
func (b *Builder) findOrCreate(ctx context.Context, name string, create func() error) (*engine.Image, error) {
	if b.Engine.Source != nil {
		return b.fromSource(ctx, name)
	}
	if err := b.Claim(ctx, name); err != nil {
		return nil, err
	}
	return b.createOnce(ctx, name, func() error {
		if err := create(); err != nil {
			return err
		}
		b.writeClaim(name) // again, since a claim without a lane lapses
		return nil
	})
}

// createOnce is findOrCreate without the claim.
func (b *Builder) createOnce(ctx context.Context, name string, create func() error) (*engine.Image, error) {
	if image, err := b.Find(ctx, name); !errors.Is(err, engine.ErrNotFound) {
		return image, err
	}
	unlock, err := b.Engine.Lock(ctx, nameLock(hashTag(name)))
	if err != nil {
		return nil, err
	}
	defer unlock()
	if image, err := b.Find(ctx, name); !errors.Is(err, engine.ErrNotFound) {
		return image, err
	}
	if err := create(); err != nil {
		return nil, err
	}
	return b.Find(ctx, name)
}

// Find looks for an image in the engine's storage.
func (b *Builder) Find(ctx context.Context, name string) (*engine.Image, error) {
	if source := b.Engine.Source; source != nil {
		name = cmp.Or(source.Images[name].Reference, name)
	}
	client, err := b.Engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	return client.Image(ctx, name)
}

func hashTag(parts ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// SystemPath is the PATH of an image that sets none.
const SystemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// droppedVariables are variables with which images point tools at directories that are
// read-only in a lane. Without them the tools use HOME.
var droppedVariables = []string{
	"GOPATH", "GOBIN", "CARGO_HOME", "CARGO_INSTALL_ROOT", "NPM_CONFIG_PREFIX", "npm_config_prefix", "PNPM_HOME", "PYTHONUSERBASE",
	"MAVEN_CONFIG", "GRADLE_USER_HOME",
}

// Env returns the environment of a lane image, without the variables that cannot work
// in a lane. Those that name the image's roots name the lane's instead. Unless the
// image names a locale, it gets C.UTF-8, which distributions always install.
func Env(image *engine.Image) []string {
	env := environ.Merge([]string{"PATH=" + SystemPath, "LANG=C.UTF-8"}, roots.OverImage(image.Config.Env))
	return slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(droppedVariables, name)
	})
}
