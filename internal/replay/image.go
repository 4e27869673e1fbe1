package replay

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/laneward/laneward/internal/host"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/util/fault"
)

// prepareHost runs setup for a root who has no account for the engine yet.
func (x *replay) prepareHost(ctx context.Context) error {
	if _, err := engine.Find(); err == nil {
		return nil
	}
	return host.Setup(ctx, host.Options{Offline: x.options.Offline, Step: x.options.Progress.For("").Step, Output: x.options.Progress.Output})
}

// findImages puts the images that the lane gets here in place of the recorded ones.
func (x *replay) findImages(ctx context.Context, t *lane.RunConfig) error {
	b, err := x.runner.Containers.Images(x.locked.Lane.ID)
	if err != nil {
		return err
	}
	var found *engine.Image
	if x.options.Spec.Image != "" {
		found, err = b.Base(ctx, image.Recipe{Base: x.options.Spec.Image})
	} else {
		found, err = x.findImage(ctx, b, t.Image, bundle.Image)
	}
	if err != nil {
		return err
	}
	if x.options.Spec.Image != "" || t.Image.Containerfile != "" {
		t.Image = lane.ImageConfig{Name: x.options.Spec.Image}
	}
	if t.Image.ID = found.ID; t.Database == nil {
		return nil
	}
	db := *t.Database
	t.Database, db.Image.Containerfile = &db, ""
	if db.Image.ID == "" && !db.Start {
		db.Image = lane.ImageConfig{} // it was never used, so no image is worth waiting for
		return nil
	}
	if found, err = x.findImage(ctx, b, db.Image, bundle.DatabaseImage); err == nil {
		db.Image.ID = found.ID
	}
	return err
}

// findImage prefers the very image, then the bundle's copy, then one of the same recipe.
func (x *replay) findImage(ctx context.Context, b *image.Builder, want lane.ImageConfig, copied bundle.Part) (*engine.Image, error) {
	if want.ID != "" {
		if found, err := b.Find(ctx, want.ID); !errors.Is(err, engine.ErrNotFound) {
			return found, err
		}
	}
	const otherwise = "or make the bundle with --with-image"
	switch {
	case x.parts.Has(copied):
		return b.Load(ctx, x.parts.Path(copied))
	case want.Containerfile != "" && !x.options.Build:
		return nil, fault.Input("the lane's image is built from a Containerfile, which would run outside the gate").
			Hint("if you trust the bundle: --build; or choose an image with --image, %s", otherwise)
	case want.Containerfile != "":
		dir := filepath.Join(string(x.parts), "context")
		if err := x.parts.WriteContext(dir, want.Containerfile); err != nil {
			return nil, err
		}
		return b.Base(ctx, image.Recipe{Base: want.Name, Containerfile: filepath.Join(dir, want.Containerfile)})
	case want.Name == "":
		return nil, fault.Input("the lane's image %.12s is not here, and has no name", want.ID).Hint("choose one with --image, %s", otherwise)
	}

	found, err := b.Find(ctx, want.Name)
	switch {
	case !errors.Is(err, engine.ErrNotFound):
		return found, err
	case want.Name == image.DefaultBase:
		err = b.BuildDefault(ctx, x.options.Offline)
	case want.Name == image.DefaultDatabase:
		err = b.BuildDatabase(ctx, x.options.Offline)
	case x.options.Pull:
		err = nil
	default:
		err = fault.Input("the lane's image %s is not here", want.Name).Hint("to fetch it: --pull; or choose another with --image, %s", otherwise)
	}
	if err != nil {
		return nil, err
	}
	return b.Base(ctx, image.Recipe{Base: want.Name})
}
