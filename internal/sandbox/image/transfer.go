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

// FindBuilt returns the image of a recipe that has a Containerfile, or engine.ErrNotFound
// if its current files have not been built.
func (b *Builder) FindBuilt(ctx context.Context, r Recipe) (*engine.Image, error) {
	name, err := r.projectName()
	if err != nil {
		return nil, err
	}
	built, err := b.Find(ctx, name)
	if err != nil || len(r.Packages) == 0 {
		return built, err
	}
	if name, err = packagesName(built, r.Packages); err != nil {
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

// Load loads an archive that Save wrote on an untrusted machine, and returns the
// image. The engine never sees the original, only a rewritten archive. That has no
// names, so it cannot replace one of the person's images, and no ONBUILD steps, which
// baking would run.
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
	id := fmt.Sprintf("%x", sha256.Sum256(a.config))
	return b.findOrCreate(ctx, id, func() error {
		b.Step("loading the bundle's image")
		r, w := io.Pipe()
		defer r.Close()
		go func() { w.CloseWithError(a.write(w)) }()
		if err := b.Engine.Run(ctx, r, io.Discard, "load", "--quiet"); err != nil {
			return fault.Input("the bundle's image does not load: %w", err)
		}
		_ = os.WriteFile(b.loadedMark(id), nil, 0o600) // without it, gc leaves the image alone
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

// An archive holds the parts of a Docker archive that make up the image.
type archive struct {
	config []byte
	layers []*io.SectionReader
}

type archiveManifest struct {
	Config string
	Layers []string
}

// readArchive finds the configuration and the layers in a Docker archive, and checks
// their sizes.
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
	readMetadata := func(name string) []byte {
		if files[name] == nil {
			return nil
		}
		data, _ := io.ReadAll(io.NewSectionReader(files[name], 0, maxMetadata)) // a short read shows as invalid JSON
		return data
	}

	var manifests []archiveManifest
	if json.Unmarshal(readMetadata("manifest.json"), &manifests) != nil || len(manifests) != 1 || len(manifests[0].Layers) > maxLayers {
		return nil, fmt.Errorf("it is not one image of at most %d layers", maxLayers)
	}
	config, err := withoutOnBuild(readMetadata(manifests[0].Config))
	if err != nil {
		return nil, fmt.Errorf("its configuration: %w", err)
	}
	a := &archive{config: config}
	for _, name := range manifests[0].Layers {
		if files[name] == nil {
			return nil, fmt.Errorf("it lacks the layer %q", name)
		}
		a.layers = append(a.layers, files[name])
	}
	return a, a.checkSize()
}

// withoutOnBuild returns config unchanged if it has no ONBUILD steps, so that the
// image keeps its id. Otherwise it returns only the fields that a lane uses.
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

// compressionMagics are the first bytes of gzip, bzip2, xz and zstd data. The engine
// would decompress such a layer, to a size that checkSize cannot see.
var compressionMagics = []string{"\x1f\x8b", "BZh", "\xfd7zXZ", "\x28\xb5\x2f\xfd"}

// checkSize refuses an image with too many files or bytes, or with a compressed layer.
func (a *archive) checkSize() error {
	var files, size int64
	for _, layer := range a.layers {
		start := make([]byte, 8)
		_, _ = layer.ReadAt(start, 0) // a shorter layer fails as a tar
		if slices.ContainsFunc(compressionMagics, func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) }) {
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
			// Add each file's own size too, because a sparse file is larger than it is in the
			// layer.
			size += min(header.Size, maxImageBytes)
			files++
			if files > maxImageFiles || size > maxImageBytes {
				return errors.New("its layers are too large")
			}
		}
	}
	return nil
}

// write writes a Docker archive that holds only a's configuration and layers.
func (a *archive) write(w io.Writer) error {
	out := tar.NewWriter(w)
	manifest := archiveManifest{Config: "config.json"}
	if err := addFile(out, manifest.Config, bytes.NewReader(a.config)); err != nil {
		return err
	}
	for i, layer := range a.layers {
		name := fmt.Sprintf("%d.tar", i)
		manifest.Layers = append(manifest.Layers, name)
		if err := addFile(out, name, layer); err != nil {
			return err
		}
	}
	text, _ := json.Marshal([]archiveManifest{manifest}) // strings always encode
	if err := addFile(out, "manifest.json", bytes.NewReader(text)); err != nil {
		return err
	}
	return out.Close()
}

type sizedReaderAt interface {
	io.ReaderAt
	Size() int64
}

func addFile(out *tar.Writer, name string, content sizedReaderAt) error {
	if err := out.WriteHeader(&tar.Header{Name: name, Mode: 0o444, Size: content.Size()}); err != nil {
		return err
	}
	_, err := io.Copy(out, io.NewSectionReader(content, 0, content.Size()))
	return err
}
