package container

import (
	"context"
	"maps"
	"slices"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/roots"
	"github.com/laneward/laneward/internal/util/roots/jks"
)

// etcWithRoots returns spec.Etc, with the certificates that the container trusts. Every
// container needs them, even one with no gate, because its image's bundle is a link to them.
func (h *Host) etcWithRoots(ctx context.Context, spec Spec) (map[string][]byte, error) {
	builder, err := h.Images(spec.Template.Owner)
	if err != nil {
		return nil, err
	}
	fromImage, err := h.Runtime.Roots(ctx, builder, spec.Template.Image.ID)
	if err != nil {
		return nil, err
	}
	bundle := roots.Join(spec.Roots, fromImage.Bundle)
	// A file that the person mounts as the distribution's bundle joins the lane's instead.
	for _, m := range spec.Template.HostMounts {
		if roots.IsBundle(m.Target) {
			bundle = roots.Join(bundle, roots.Read(m.Source))
		}
	}
	etc := map[string][]byte{
		layout.CABundle:  bundle,
		layout.JavaStore: jks.Store(slices.Concat(bundle, fromImage.Java)),
	}
	maps.Copy(etc, spec.Etc)
	return etc, nil
}
