package engine

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
)

// ImageLayers says where an image's files are. Each layer is given as its directory.
type ImageLayers struct {
	// Stack is what the image is made of, the uppermost first. Images share the lower ones.
	Stack []string
	// Copies were made for containers whose ids are mapped. On most hosts each is as large as the whole image.
	Copies []string
}

// ImageLayers returns the layers of every image, by its id. It reads the storage's own
// lists, because the sizes that the API gives leave the copies out and count other layers twice.
func (c *Client) ImageLayers(ctx context.Context) (map[string]ImageLayers, error) {
	info, err := c.Info(ctx)
	if err != nil {
		return nil, err
	}
	prefix := filepath.Join(info.Store.GraphRoot, info.Store.GraphDriverName)
	var images []struct {
		ID, Layer string
		Copies    []string `json:"mapped-layers"`
	}
	if err := c.engine.readJSON(ctx, prefix+"-images/images.json", &images); err != nil {
		return nil, err
	}
	var layers []struct{ ID, Parent string }
	if err := c.engine.readJSON(ctx, prefix+"-layers/layers.json", &layers); err != nil {
		return nil, err
	}
	parents := map[string]string{}
	for _, layer := range layers {
		parents[layer.ID] = layer.Parent
	}

	if info.Store.GraphDriverName == "vfs" {
		prefix = filepath.Join(prefix, "dir")
	}
	dirOf := func(layer string) string { return filepath.Join(prefix, filepath.Base(layer)) }
	all := map[string]ImageLayers{}
	for _, image := range images {
		var found ImageLayers
		for layer := image.Layer; layer != "" && !slices.Contains(found.Stack, dirOf(layer)); layer = parents[layer] {
			found.Stack = append(found.Stack, dirOf(layer))
		}
		for _, layer := range image.Copies {
			found.Copies = append(found.Copies, dirOf(layer))
		}
		all[image.ID] = found
	}
	return all, nil
}

func (e *Engine) readJSON(ctx context.Context, path string, into any) error {
	text, err := e.ReadFile(ctx, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal([]byte(text), into); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
