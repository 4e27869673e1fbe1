package image

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

// checkBase refuses an image that would reach the host while a layer is built on it.
func (b *Builder) checkBase(ctx context.Context, base *engine.Image, r Recipe) error {
	if err := checkEnv(r.title(), base); err != nil || !r.Untrusted {
		return err
	}
	return b.checkOnBuild(ctx, r.title(), base)
}

// checkEnv refuses an image variable that has no "=". Podman would fill it in from its
// own environment, which could give the lane the person's proxy password, for example.
func checkEnv(name string, image *engine.Image) error {
	for _, entry := range image.Config.Env {
		if !strings.Contains(entry, "=") {
			return fault.Input("the image %s has the variable %.60q with no value, which would be copied from this host", name, entry).
				Hint("use another image, or build it again with NAME=VALUE")
		}
	}
	return nil
}

// checkOnBuild refuses an image with ONBUILD steps. Baking would run them
// outside the gate, where they can fetch any URL and copy from the person's
// other images. Podman shows them only in a saved image.
func (b *Builder) checkOnBuild(ctx context.Context, name string, image *engine.Image) error {
	saved, w := io.Pipe()
	defer saved.Close()
	go func() { w.CloseWithError(b.Save(ctx, image.ID, w)) }()
	config, err := readImageConfig(saved)
	if err != nil {
		return fmt.Errorf("read the configuration of %s: %w", name, err)
	}
	found, err := hasOnBuild(config)
	if err != nil || !found {
		return err
	}
	return fault.Input("the image %s has ONBUILD steps, which would run outside the gate", name).
		Hint("use another image; or, if you trust it, choose it yourself with --image")
}

// readImageConfig returns the image's configuration from a Docker archive that Podman
// is writing. It reads the archive to its end.
func readImageConfig(archive io.Reader) (config []byte, err error) {
	for r := tar.NewReader(archive); ; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) && config != nil {
			_, err = io.Copy(io.Discard, archive) // until Podman has ended
			return config, err
		} else if err != nil {
			return nil, err
		}
		if path.Ext(header.Name) != ".json" || header.Name == "manifest.json" {
			continue
		}
		if config, err = io.ReadAll(io.LimitReader(r, maxMetadata)); err != nil {
			return nil, err
		}
	}
}

func hasOnBuild(config []byte) (bool, error) {
	// encoding/json matches keys in any letter case, here as in the engine, so another
	// spelling cannot hide a step.
	var steps struct {
		Config    struct{ OnBuild []string }
		Container struct{ OnBuild []string } `json:"container_config"`
	}
	err := json.Unmarshal(config, &steps)
	return len(steps.Config.OnBuild)+len(steps.Container.OnBuild) > 0, err
}
