package replay

import (
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/replay/bundle"
	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/image"
	"github.com/laneward/laneward/internal/sandbox/mounts"
	"github.com/laneward/laneward/internal/secrets"
	"github.com/laneward/laneward/internal/util/fault"
)

// addImages adds the image's recipe and, if wanted, the images. It takes the host's paths out of their terms.
func (x *export) addImages(ctx context.Context) error {
	t := &x.record.RunConfig
	images := map[bundle.Part]*lane.ImageConfig{bundle.Image: &t.Image}
	if t.Database != nil {
		t.Database = new(*t.Database)
		images[bundle.DatabaseImage] = &t.Database.Image
	}
	if t.Image.Containerfile != "" {
		if err := x.addRecipe(ctx, image.Recipe{Base: t.Image.Name, Containerfile: t.Image.Containerfile}, t.Image.ID); err != nil {
			return err
		}
		t.Image.Containerfile = filepath.Base(t.Image.Containerfile)
	}
	for part, terms := range images {
		if !config.IsPlainImage(terms.Name) {
			terms.Name = ""
		}
		if x.options.WithImage && terms.ID != "" {
			if err := x.addImage(ctx, part, terms.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (x *export) addImage(ctx context.Context, part bundle.Part, id string) error {
	builder, err := x.runner.Containers.Images(x.lane.ID)
	if err != nil {
		return err
	}
	if _, err := builder.Find(ctx, id); errors.Is(err, engine.ErrNotFound) {
		return fault.Input("the image that lane %s was judged in, %.12s, is gone", x.lane.ID, id).Hint("laneward check %s", x.lane.ID)
	}
	x.say.Step("saving image %.12s", id)
	return x.parts.Put(part, func(w io.Writer) error { return builder.Save(ctx, id, w) })
}

// addRecipe adds a Containerfile, which must still be what image id was built from.
func (x *export) addRecipe(ctx context.Context, recipe image.Recipe, id string) error {
	builder, err := x.runner.Containers.Images(x.lane.ID)
	if err != nil {
		return err
	}
	built, err := builder.FindBuilt(ctx, recipe)
	if errors.Is(err, engine.ErrNotFound) || errors.Is(err, os.ErrNotExist) || err == nil && built.ID != id {
		return fault.Input("%s, or what lies beside it, has changed since lane %s was judged", recipe.Containerfile, x.lane.ID).Hint("laneward check %s", x.lane.ID)
	} else if err != nil {
		return err
	}

	// Beside one of the person's own may lie anything, their config.json too.
	dir, name := filepath.Dir(recipe.Containerfile), filepath.Base(recipe.Containerfile)
	var beside []string
	if mounts.Within(dir, x.lane.Checkout) {
		if beside, err = x.tree.Repo.Unignored(ctx, dir); err != nil {
			return err
		}
	} else if !x.options.WithImage {
		x.say.Warn("the Containerfile is outside the repository, so no file beside it goes with it; --with-image adds what it built")
	}
	beside = slices.DeleteFunc(beside, func(other string) bool {
		info, err := os.Lstat(filepath.Join(dir, other))
		return err != nil || !info.Mode().IsRegular() || other == name || other == path.Base(config.ProjectFile) || secrets.IsEnvFile(path.Base(other))
	})

	var files []bundle.RecipeFile
	for _, name := range append(beside, name) {
		file := filepath.Join(dir, name)
		info, statErr := os.Stat(file)
		data, err := os.ReadFile(file)
		if err := errors.Join(statErr, err, x.censor.refuse(file, string(data))); err != nil {
			return err
		}
		files = append(files, bundle.RecipeFile{Path: name, Executable: info.Mode()&0o100 != 0, Data: data})
	}
	return x.parts.PutJSON(bundle.Recipe, files)
}
