package image

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/stall"
)

// Prune removes the images that will never be used again, and returns their names.
// Those are layers of packages whose base is gone, unless recorded says that a lane
// rests on that id, and lane images that hold a different guest or whose base goes.
func (b *Builder) Prune(ctx context.Context, recorded func(id string) bool) (removed []string, err error) {
	guest, err := readGuest()
	if err != nil {
		return nil, err
	}
	client, err := b.Engine.Connect(ctx)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	if err := b.pruneFirstUses(ctx, client); err != nil {
		return nil, err
	}
	layers, err := listOwn(ctx, client, "packages", labelPackagesBase)
	if err != nil {
		return nil, err
	}
	layers = slices.DeleteFunc(layers, func(layer engine.Listed) bool {
		return recorded(layer.ID) || !isDropped(ctx, client, layer.Labels[labelPackagesBase])
	})
	lanes, err := listOwn(ctx, client, "lane", labelGuest)
	if err != nil {
		return nil, err
	}
	lanes = slices.DeleteFunc(lanes, func(lane engine.Listed) bool {
		base := lane.Labels[labelBase]
		_, baseErr := client.Image(ctx, base)
		baseGoes := slices.ContainsFunc(layers, func(layer engine.Listed) bool { return layer.ID == base })
		return lane.Labels[labelGuest] == guest.sum && !errors.Is(baseErr, engine.ErrNotFound) && !baseGoes
	})
	for _, image := range slices.Concat(lanes, layers) {
		if client.RemoveImage(ctx, image.ID) == nil { // this fails for an image that is in use, which stays
			removed = append(removed, image.Names[0])
			_ = os.RemoveAll(b.usedDir(image.ID)) // it goes at the next boot anyway
		}
	}
	return removed, nil
}

// listOwn lists the images of one sort that Laneward has built. An image built from
// one of those inherits its labels, so the name counts too.
func listOwn(ctx context.Context, client *engine.Client, sort, label string) ([]engine.Listed, error) {
	listed, err := client.Images(ctx, label)
	return slices.DeleteFunc(listed, func(image engine.Listed) bool {
		return len(image.Names) != 1 || !strings.HasPrefix(image.Names[0], bundledPrefix+sort+":")
	}), err
}

// isDropped reports whether an image was removed or replaced. Podman keeps such
// an image, without a name, for as long as another is built on it.
func isDropped(ctx context.Context, client *engine.Client, id string) bool {
	image, err := client.Image(ctx, id)
	return errors.Is(err, engine.ErrNotFound) || err == nil && len(image.RepoTags)+len(image.RepoDigests) == 0
}

// pruneFirstUses removes the containers that processes left which were killed in firstUse.
func (b *Builder) pruneFirstUses(ctx context.Context, client *engine.Client) error {
	containers, err := client.Containers(ctx, labelFirstUse)
	for _, c := range containers {
		id := c.Labels[labelFirstUse]
		if !slices.Contains(c.Names, firstUseName(id)) {
			continue // it has the label from its image
		}
		briefly, cancel := stall.WithTimeout(ctx, 100*time.Millisecond)
		unlock, busy := b.Engine.Lock(briefly, "used-"+id)
		cancel()
		if busy == nil {
			err = errors.Join(err, client.Remove(ctx, c.ID))
			unlock()
		}
	}
	return err
}
