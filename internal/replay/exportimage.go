package replay

import (
	"context"
	"errors"
	"io"
	"maps"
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

// addImages adds the Containerfile of the lane's image, if it has one, and with
// WithImage the images themselves. It takes this host's paths out of the record's images.
func (e *exporter) addImages(ctx context.Context) error {
	recorded := &e.record.RunConfig
	if recorded.Image.Containerfile != "" {
		if err := e.addRecipe(ctx, recorded.Image); err != nil {
			return err
		}
		recorded.Image.Containerfile = filepath.Base(recorded.Image.Containerfile)
		recorded.Image.Args = e.withoutSecretArgs(recorded.Image.Args)
	}
	if err := e.addImage(ctx, bundle.Image, &recorded.Image); err != nil {
		return err
	}
	recorded.Services = slices.Clone(recorded.Services) // a copy, as below
	for i := range recorded.Services {
		if err := e.addImage(ctx, bundle.ServiceImage(i), &recorded.Services[i].Image); err != nil {
			return err
		}
	}
	if recorded.Database == nil {
		return nil
	}
	recorded.Database = new(*recorded.Database) // a copy, because the lane's verdict points to the original
	return e.addImage(ctx, bundle.DatabaseImage, &recorded.Database.Image)
}

// withoutSecretArgs returns a copy of a Containerfile's arguments, without those that look like a secret.
func (e *exporter) withoutSecretArgs(args map[string]string) map[string]string {
	kept := maps.Clone(args)
	for name, value := range args {
		if secrets.Redact(name, value) != value {
			e.say.Warn("%s in image.args looks like a secret, so the bundle leaves it out", name)
			delete(kept, name)
		}
	}
	return kept
}

// addImage saves an image as part, if that was asked for. In any case it drops a name that is a path on this host.
func (e *exporter) addImage(ctx context.Context, part bundle.Part, recorded *lane.ImageConfig) error {
	if !config.IsPlainImage(recorded.Name) {
		recorded.Name = ""
	}
	id := recorded.ID
	if !e.options.WithImage || id == "" {
		return nil
	}
	builder, err := e.runner.Containers.Images(e.lane.ID)
	if err != nil {
		return err
	}
	if _, err := builder.Find(ctx, id); errors.Is(err, engine.ErrNotFound) {
		return fault.Input("the image that lane %s was judged in, %.12s, is gone", e.lane.ID, id).Hint("laneward check %s", e.lane.ID)
	}
	e.say.Step("saving image %.12s", id)
	return e.parts.Put(part, func(w io.Writer) error { return builder.Save(ctx, id, w) })
}

// addRecipe adds an image's Containerfile, with the files of its build context.
func (e *exporter) addRecipe(ctx context.Context, recorded lane.ImageConfig) error {
	if err := e.checkRecipeUnchanged(ctx, recorded); err != nil {
		return err
	}
	dir, containerfile := filepath.Dir(recorded.Containerfile), filepath.Base(recorded.Containerfile)
	names, err := e.contextFiles(ctx, dir, containerfile)
	if err != nil {
		return err
	}
	var files []bundle.RecipeFile
	for _, name := range append(names, containerfile) {
		file, err := e.readRecipeFile(dir, name)
		if err != nil {
			return err
		}
		files = append(files, file)
	}
	return e.parts.PutJSON(bundle.Recipe, files)
}

// checkRecipeUnchanged refuses a Containerfile that would not give the image that the lane was judged in.
func (e *exporter) checkRecipeUnchanged(ctx context.Context, recorded lane.ImageConfig) error {
	builder, err := e.runner.Containers.Images(e.lane.ID)
	if err != nil {
		return err
	}
	built, err := builder.FindBuilt(ctx, image.Recipe{
		Base: recorded.Name, Containerfile: recorded.Containerfile, Args: recorded.Args, Target: recorded.Target, Packages: recorded.Packages,
	})
	if errors.Is(err, engine.ErrNotFound) || errors.Is(err, os.ErrNotExist) || err == nil && built.ID != recorded.ID {
		return fault.Input("%s, or what lies beside it, has changed since lane %s was judged", recorded.Containerfile, e.lane.ID).Hint("laneward check %s", e.lane.ID)
	}
	return err
}

// contextFiles lists the files in dir that go into the bundle beside the Containerfile.
// It lists none outside the checkout, where dir may hold anything, even the person's config.json.
func (e *exporter) contextFiles(ctx context.Context, dir, containerfile string) ([]string, error) {
	if !mounts.Within(dir, e.lane.Checkout) {
		if !e.options.WithImage {
			e.say.Warn("the Containerfile is outside the repository, so no file beside it goes with it; --with-image adds what it built")
		}
		return nil, nil
	}
	names, err := e.tree.Repo.Unignored(ctx, dir)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(names, func(name string) bool {
		if name == containerfile || name == path.Base(config.ProjectFile) || secrets.IsEnvFile(path.Base(name)) {
			return true
		}
		info, err := os.Lstat(filepath.Join(dir, name))
		return err != nil || !info.Mode().IsRegular()
	}), nil
}

// readRecipeFile reads a file of the build context, and refuses one that holds a secret.
func (e *exporter) readRecipeFile(dir, name string) (bundle.RecipeFile, error) {
	file := filepath.Join(dir, name)
	info, err := os.Stat(file)
	if err != nil {
		return bundle.RecipeFile{}, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return bundle.RecipeFile{}, err
	}
	if err := e.redactor.refuseSecrets(file, string(data)); err != nil {
		return bundle.RecipeFile{}, err
	}
	return bundle.RecipeFile{Path: name, Executable: info.Mode()&0o100 != 0, Data: data}, nil
}
