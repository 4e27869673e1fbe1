package image

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"

	"github.com/laneward/laneward/images"
	"github.com/laneward/laneward/internal/sandbox/engine"
)

// The images that lanes and their databases start from unless they name another.
const (
	DefaultBase     = bundledPrefix + "base:latest"
	DefaultDatabase = bundledPrefix + "postgres:latest"
)

const bundledPrefix = "localhost/laneward-"

// BuildDefault builds DefaultBase, unless it exists and its recipe is unchanged. If
// offline is true, or the build from a registry fails, it builds from the host's
// package sources.
func (b *Builder) BuildDefault(ctx context.Context, offline bool) error {
	return b.buildBundled(ctx, "base", "the default image", offline)
}

// BuildDatabase is BuildDefault for DefaultDatabase.
func (b *Builder) BuildDatabase(ctx context.Context, offline bool) error {
	return b.buildBundled(ctx, "postgres", "the database image", offline)
}

// Database returns the named image, pulled if need be, or DefaultDatabase for "". It is ready to start.
func (b *Builder) Database(ctx context.Context, name string) (*engine.Image, error) {
	return b.Service(ctx, cmp.Or(name, DefaultDatabase))
}

// buildBundled builds one of the images that Laneward embeds, from the directory dir
// of images.Files. title is the image's name in messages.
func (b *Builder) buildBundled(ctx context.Context, dir, title string, offline bool) error {
	_, err := b.bundled(ctx, dir, dir, title, offline)
	return err
}

// bundled is buildBundled for an image whose sort need not be named as its directory. It returns the image.
func (b *Builder) bundled(ctx context.Context, dir, sort, title string, offline bool) (*engine.Image, error) {
	recipe, sum, err := embedded(dir)
	if err != nil {
		return nil, err
	}
	name := bundledPrefix + sort + ":" + hashTag(sum)
	latest := bundledPrefix + sort + ":latest"
	built, err := b.findOrCreate(ctx, name, func() error {
		if !offline {
			b.Step("building %s", title)
			err := b.build(ctx, recipe, nil, b.Output, "--tag="+name, "--network=host")
			if err == nil || ctx.Err() != nil {
				return err
			}
			b.Step("that failed, so going on without a registry")
		}
		return b.bootstrap(ctx, recipe, name, title, nil)
	})
	if err != nil {
		return nil, err
	}
	current, err := b.Find(ctx, latest)
	if errors.Is(err, engine.ErrNotFound) || err == nil && current.ID != built.ID {
		err = b.Engine.Run(ctx, nil, io.Discard, "tag", name, latest)
	}
	return built, err
}

// embedded returns a directory of images.Files, and a hash of it.
func embedded(dir string) (recipe fs.FS, sum string, err error) {
	recipe, err = fs.Sub(images.Files, dir)
	if err != nil {
		return nil, "", err
	}
	sum, err = digest(recipe)
	return recipe, sum, err
}

// FindLane returns the id of a lane image that was built from base and the installed
// guest, or engine.ErrNotFound. Unlike Lane, it builds nothing.
func (b *Builder) FindLane(ctx context.Context, base *engine.Image) (string, error) {
	guest, err := readGuest()
	if err != nil {
		return "", err
	}
	client, err := b.Engine.Connect(ctx)
	if err != nil {
		return "", err
	}
	defer client.Close()
	listed, err := client.Images(ctx, labelGuest+"="+guest.sum)
	if err != nil {
		return "", err
	}
	for _, image := range listed {
		if image.Labels[labelBase] == base.ID && b.sortOf(image) != Agent { // that has its lane image's labels
			return image.ID, nil
		}
	}
	return "", engine.ErrNotFound
}
