package image

import (
	"archive/tar"
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

// BaseID is the id of the image that a lane image was baked from.
func BaseID(lane *engine.Image) string { return lane.Labels[labelBase] }

// Built returns the image of a recipe with a Containerfile, or
// engine.ErrNotFound if the files as they are now have not been built.
func (b *Builder) Built(ctx context.Context, r Recipe) (*engine.Image, error) {
	name, err := r.projectName()
	if err != nil {
		return nil, err
	}
	return b.Find(ctx, name)
}

// Save writes an image, without its names, as a Docker archive.
func (b *Builder) Save(ctx context.Context, id string, w io.Writer) error {
	cmd, err := b.Engine.Command(ctx, "save", "--quiet", "--format=docker-archive", id)
	if err != nil {
		return err
	}
	var stderr strings.Builder
	cmd.Stdout, cmd.Stderr = w, &stderr
	if err := b.Engine.Supervise(ctx, cmd); err != nil {
		return cmp.Or(context.Cause(ctx), fmt.Errorf("podman save: %w: %s", err, strings.TrimSpace(stderr.String())))
	}
	return nil
}

// Load loads what Save wrote on a machine that is not trusted, and returns the
// image. The engine reads an archive of our own making, which has no names, so
// that it replaces no image of the person's, and no ONBUILD steps, which baking would run.
func (b *Builder) Load(ctx context.Context, file string) (*engine.Image, error) {
	f, err := os.Open(file)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	a, err := readArchive(f)
	if err != nil {
		return nil, fault.Input("the bundle's image is not valid: %.300s", err.Error())
	}
	return b.once(ctx, fmt.Sprintf("%x", sha256.Sum256(a.config)), func() error {
		b.Step("loading the bundle's image")
		r, w := io.Pipe()
		defer r.Close()
		go func() { w.CloseWithError(a.write(w)) }()
		if err := b.Engine.Run(ctx, r, io.Discard, "load", "--quiet"); err != nil {
			return fault.Input("the bundle's image does not load: %w", err)
		}
		return nil
	})
}

// Limits on an image that is loaded.
const (
	maxLayers     = 256
	maxMetadata   = 4 << 20
	maxImageFiles = 2_000_000
	maxImageBytes = 16 << 30
)

// An archive is all of a Docker archive that makes the image.
type archive struct {
	config []byte
	layers []*io.SectionReader
}

type archiveManifest struct {
	Config string
	Layers []string
}

func readArchive(untrusted *os.File) (*archive, error) {
	files := map[string]*io.SectionReader{}
	for r := tar.NewReader(untrusted); len(files) <= 8*maxLayers; {
		header, err := r.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		start, err := untrusted.Seek(0, io.SeekCurrent)
		if err != nil {
			return nil, err
		}
		files[header.Name] = io.NewSectionReader(untrusted, start, header.Size)
	}
	small := func(name string) []byte {
		if files[name] == nil {
			return nil
		}
		data, _ := io.ReadAll(io.NewSectionReader(files[name], 0, maxMetadata)) // what is missing does not decode
		return data
	}

	var manifests []archiveManifest
	if json.Unmarshal(small("manifest.json"), &manifests) != nil || len(manifests) != 1 || len(manifests[0].Layers) > maxLayers {
		return nil, fmt.Errorf("it is not one image of at most %d layers", maxLayers)
	}
	config, err := withoutOnBuild(small(manifests[0].Config))
	if err != nil {
		return nil, fmt.Errorf("its configuration: %w", err)
	}
	a := &archive{config: config}
	for _, name := range manifests[0].Layers {
		if a.layers = append(a.layers, files[name]); files[name] == nil {
			return nil, fmt.Errorf("it lacks the layer %q", name)
		}
	}
	return a, a.measure()
}

// withoutOnBuild keeps an image's identity unless it has such steps. Then it
// keeps only what a lane uses.
func withoutOnBuild(config []byte) ([]byte, error) {
	if found, err := hasOnBuild(config); err != nil || !found {
		return config, err
	}
	var kept struct {
		Architecture string                 `json:"architecture"`
		OS           string                 `json:"os"`
		Config       struct{ Env []string } `json:"config"`
		RootFS       json.RawMessage        `json:"rootfs"`
		History      json.RawMessage        `json:"history,omitempty"`
	}
	if err := json.Unmarshal(config, &kept); err != nil {
		return nil, err
	}
	return json.Marshal(kept)
}

// compressions begin the layers that the engine would inflate, beyond our sight.
var compressions = []string{"\x1f\x8b", "BZh", "\xfd7zXZ", "\x28\xb5\x2f\xfd"}

func (a *archive) measure() error {
	var files, size int64
	for _, layer := range a.layers {
		start := make([]byte, 8)
		_, _ = layer.ReadAt(start, 0) // a shorter layer fails as a tar
		if slices.ContainsFunc(compressions, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }) {
			return errors.New("a layer is compressed")
		}
		size += layer.Size()
		for r := tar.NewReader(io.NewSectionReader(layer, 0, layer.Size())); ; {
			header, err := r.Next()
			if errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return err
			}
			// A sparse file is larger than its place in the layer.
			if files, size = files+1, size+min(header.Size, maxImageBytes); files > maxImageFiles || size > maxImageBytes {
				return errors.New("its layers are too large")
			}
		}
	}
	return nil
}

func (a *archive) write(w io.Writer) (err error) {
	out, manifest := tar.NewWriter(w), archiveManifest{Config: "config.json"}
	add := func(name string, content interface {
		io.ReaderAt
		Size() int64
	}) {
		if err == nil {
			err = out.WriteHeader(&tar.Header{Name: name, Mode: 0o444, Size: content.Size()})
		}
		if err == nil {
			_, err = io.Copy(out, io.NewSectionReader(content, 0, content.Size()))
		}
	}
	add(manifest.Config, bytes.NewReader(a.config))
	for i, layer := range a.layers {
		manifest.Layers = append(manifest.Layers, fmt.Sprintf("%d.tar", i))
		add(manifest.Layers[i], layer)
	}
	text, _ := json.Marshal([]archiveManifest{manifest}) // strings always encode
	add("manifest.json", bytes.NewReader(text))
	return cmp.Or(err, out.Close())
}
