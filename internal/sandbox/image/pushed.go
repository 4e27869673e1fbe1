package image

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/sandbox/imagereg"
	"github.com/laneward/laneward/internal/util/fault"
)

// PushedLane is the Recipe.Base by which a pod finds the lane image that was pushed for it.
const PushedLane = bundledPrefix + "pushed:lane"

// bakedKey is the key in engine.Source of the named image with the guest in it. No image's name has a space.
func bakedKey(name string) string { return "baked " + name }

// bakedFromSource is baked for an engine that has a Source.
func (b *Builder) bakedFromSource(ctx context.Context, r Recipe) (*engine.Image, error) {
	if r.Base != PushedLane && (r.Containerfile != "" || len(r.Packages) > 0) {
		return nil, notPushed(r.title())
	}
	return b.fromSource(ctx, bakedKey(cmp.Or(r.Base, DefaultBase)))
}

// fromSource returns the image that the engine's Source has under key. It pulls that if it is missing.
//
// If that takes a login, it pulls all of the Source's images. The login may have expired by the time that the others are needed.
func (b *Builder) fromSource(ctx context.Context, key string) (*engine.Image, error) {
	source := b.Engine.Source
	if _, ok := source.Images[key]; !ok {
		return nil, notPushed(strings.TrimPrefix(key, bakedKey("")))
	}
	found, err := b.pullOnce(ctx, key)
	if err != nil || source.Registry.Login == (engine.Login{}) {
		return found, err
	}
	var pulls errgroup.Group
	for other := range source.Images {
		pulls.Go(func() error {
			_, err := b.pullOnce(ctx, other)
			return err
		})
	}
	return found, pulls.Wait()
}

func (b *Builder) pullOnce(ctx context.Context, key string) (*engine.Image, error) {
	title, reference := strings.TrimPrefix(key, bakedKey("")), b.Engine.Source.Images[key].Reference
	if title == PushedLane {
		title = "the lane's image"
	}
	return b.createOnce(ctx, reference, func() error { return b.pullPushed(ctx, title, reference) })
}

func notPushed(name string) error {
	hint := "name it in the settings, and run the lane again"
	if isDefault(name) {
		hint = "run laneward setup on your own machine, and run the lane again"
	}
	return fault.Input("the image %s was not sent with this remote lane", name).Hint("%s", hint)
}

func (b *Builder) pullPushed(ctx context.Context, title, reference string) error {
	access := b.Engine.Source.Registry
	lent, options, err := b.lendAccess(access)
	if err != nil {
		return err
	}
	defer lent.remove()
	if access.Root != "" {
		if err := os.WriteFile(filepath.Join(string(lent), "ca.crt"), []byte(access.Root), 0o644); err != nil {
			return err
		}
		options = append(options, "--cert-dir="+string(lent))
	}

	b.Step("pulling %s", title)
	defer b.heartbeat(ctx, "pulling "+title)()
	err = b.Engine.Run(ctx, nil, io.Discard, append(append([]string{"pull"}, options...), "docker://"+reference)...)
	switch {
	case err == nil, ctx.Err() != nil, errors.Is(err, engine.ErrStuck):
		return err
	case refusedLogin.MatchString(err.Error()):
		return fault.Input("the registry does not let the pod pull %s: %w", title, err).
			Hint("your login may have expired; on your own machine, run %s, and then the lane again", imagereg.LoginCommand(access))
	}
	return fault.Host("the pod cannot pull %s: %w", title, err).Hint("see that pods reach %s under that name, and have room on their disk", access.Host)
}
