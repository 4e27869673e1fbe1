package replay

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/container"
	"github.com/laneward/laneward/internal/host"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/netgate"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/fault"
)

// prepareHost does the work of `laneward setup` if there is no engine to use, as
// when root replays on a fresh machine that has no account for the engine yet.
func (rp *replayer) prepareHost(ctx context.Context) error {
	if _, err := engine.Find(); err == nil {
		return nil
	}
	reporter := rp.options.Progress
	return host.Setup(ctx, host.Options{Offline: rp.options.Offline, Step: reporter.For("").Step, Output: reporter.Output})
}

// useLocalImages replaces the recorded images in config with those that the lane gets on this host.
func (rp *replayer) useLocalImages(ctx context.Context, config *lane.RunConfig) error {
	builder, err := rp.runner.Containers.Images(rp.locked.ID)
	if err != nil {
		return err
	}
	if config.Image, err = rp.laneImage(ctx, builder, config.Image); err != nil {
		return err
	}
	config.Services = slices.Clone(config.Services) // a copy, as below
	for i, service := range config.Services {
		if config.Services[i].Image, err = rp.serverImage(ctx, builder, service.Image, bundle.ServiceImage(i)); err != nil {
			return err
		}
	}
	if config.Database == nil {
		return nil
	}
	config.Database = new(*config.Database) // a copy, because the record points to the original
	config.Database.Image, err = rp.databaseImage(ctx, builder, *config.Database)
	return err
}

// laneImage returns the image for the lane's own containers: that of --image, or else one like the recorded one.
func (rp *replayer) laneImage(ctx context.Context, builder *image.Builder, recorded lane.ImageConfig) (lane.ImageConfig, error) {
	if chosen := rp.options.Spec.Image; chosen != "" {
		found, err := builder.Base(ctx, image.Recipe{Base: chosen})
		if err != nil {
			return lane.ImageConfig{}, err
		}
		return lane.ImageConfig{Name: chosen, ID: found.ID}, nil
	}
	found, err := rp.findImage(ctx, builder, recorded, bundle.Image)
	if err != nil {
		return lane.ImageConfig{}, err
	}
	if recorded.Containerfile != "" {
		return lane.ImageConfig{ID: found.ID}, nil // the recorded name is that of the Containerfile's base, not of this image
	}
	return lane.ImageConfig{Name: recorded.Name, Packages: recorded.Packages, ID: found.ID}, nil
}

// databaseImage returns an image like that of the recorded database.
func (rp *replayer) databaseImage(ctx context.Context, builder *image.Builder, recorded lane.DatabaseConfig) (lane.ImageConfig, error) {
	if recorded.Image.ID == "" && !recorded.Start {
		return lane.ImageConfig{}, nil // the database was never used, so no image is worth waiting for
	}
	return rp.serverImage(ctx, builder, recorded.Image, bundle.DatabaseImage)
}

// serverImage returns an image like the recorded one of a database or service. It never builds a Containerfile.
func (rp *replayer) serverImage(ctx context.Context, builder *image.Builder, recorded lane.ImageConfig, part bundle.Part) (lane.ImageConfig, error) {
	want := lane.ImageConfig{Name: recorded.Name, ID: recorded.ID}
	found, err := rp.findImage(ctx, builder, want, part)
	if err != nil {
		return lane.ImageConfig{}, err
	}
	return lane.ImageConfig{Name: want.Name, ID: found.ID}, nil
}

const hintWithImage = "or make the bundle with --with-image"

// findImage returns the image with the recorded id if this host has it. Otherwise it loads
// the copy in the bundle's part, and if there is none it goes by the Containerfile or the name,
// and adds the recorded packages.
func (rp *replayer) findImage(ctx context.Context, builder *image.Builder, want lane.ImageConfig, part bundle.Part) (*engine.Image, error) {
	if want.ID != "" {
		if err := builder.Claim(ctx, want.ID); err != nil {
			return nil, err
		}
		if found, err := builder.Find(ctx, want.ID); !errors.Is(err, engine.ErrNotFound) {
			return found, err
		}
	}
	if rp.parts.Has(part) {
		return builder.Load(ctx, rp.parts.Path(part))
	}
	base, err := rp.findBase(ctx, builder, want)
	if err != nil {
		return nil, err
	}
	gate := container.PackageGate(netgate.Options{Policy: netgate.Policy{MapHosts: rp.options.Spec.MapHosts}})
	return builder.WithPackages(ctx, base, image.Recipe{
		Base: want.Name, Containerfile: want.Containerfile, Packages: want.Packages, Gate: gate, Untrusted: true,
	})
}

// findBase returns the image of the recorded Containerfile or name, before its packages.
func (rp *replayer) findBase(ctx context.Context, builder *image.Builder, want lane.ImageConfig) (*engine.Image, error) {
	switch {
	case want.Containerfile != "":
		return rp.buildContainerfile(ctx, builder, want)
	case want.Name != "":
		return rp.findImageByName(ctx, builder, want.Name)
	}
	return nil, fault.Input("the lane's image %.12s is not here, and has no name", want.ID).Hint("choose one with --image, %s", hintWithImage)
}

// buildContainerfile builds the bundle's Containerfile, if the person has permitted that.
func (rp *replayer) buildContainerfile(ctx context.Context, builder *image.Builder, want lane.ImageConfig) (*engine.Image, error) {
	if !rp.options.Build {
		return nil, fault.Input("the lane's image is built from a Containerfile, which would run outside the gate").
			Hint("if you trust the bundle: --build; or choose an image with --image, %s", hintWithImage)
	}
	dir := filepath.Join(string(rp.parts), "context")
	if err := rp.parts.WriteContext(dir, want.Containerfile); err != nil {
		return nil, err
	}
	return builder.Base(ctx, image.Recipe{
		Base: want.Name, Containerfile: filepath.Join(dir, want.Containerfile), Args: want.Args, Target: want.Target,
	})
}

// findImageByName returns this host's image of that name. If there is none it builds
// one of Laneward's own, and fetches any other only if the person has permitted that.
func (rp *replayer) findImageByName(ctx context.Context, builder *image.Builder, name string) (*engine.Image, error) {
	if found, err := builder.Find(ctx, name); !errors.Is(err, engine.ErrNotFound) {
		return found, err
	}
	var err error
	switch {
	case name == image.DefaultBase:
		err = builder.BuildDefault(ctx, rp.options.Offline)
	case name == image.DefaultDatabase:
		err = builder.BuildDatabase(ctx, rp.options.Offline)
	case name == image.DefaultRedis:
		err = builder.BuildRedis(ctx, rp.options.Offline)
	case name == image.DefaultMySQL:
		err = builder.BuildMySQL(ctx, rp.options.Offline)
	case !rp.options.Pull:
		err = fault.Input("the lane's image %s is not here", name).Hint("to fetch it: --pull; or choose another with --image, %s", hintWithImage)
	}
	if err != nil {
		return nil, err
	}
	return builder.Base(ctx, image.Recipe{Base: name}) // this fetches an image that is still missing
}
