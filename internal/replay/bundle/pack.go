package bundle

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"github.com/docker/go-units"

	"github.com/laneward/laneward/internal/util/fault"
)

// Pack writes the bundle, and returns its manifest. The same parts give the
// same bytes: no time, owner or host is recorded.
func (d Dir) Pack(ctx context.Context, w io.Writer) ([]Entry, error) {
	var record Record
	if err := d.decode(RecordPart, &record); err != nil {
		return nil, err
	}
	m := manifest{Format: formatName, Version: record.formatVersion()}
	for _, rule := range partRules {
		if !rule.required && !d.Has(rule.part) {
			continue
		}
		sum := sha256.New()
		size, err := d.copyTo(ctx, sum, rule.part)
		if err != nil {
			return nil, err
		}
		if size > rule.limit {
			return nil, fault.Input("%w", rule.tooLarge(size)).Hint("--thin leaves out the source; an image can go by a registry")
		}
		m.Parts = append(m.Parts, Entry{rule.part, size, hex.EncodeToString(sum.Sum(nil))})
	}

	var text bytes.Buffer
	if err := encode(&text, m); err != nil {
		return nil, err
	}
	compressed, _ := gzip.NewWriterLevel(w, gzip.BestSpeed) // a valid level
	archive := tar.NewWriter(compressed)
	begin := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Typeflag: tar.TypeReg, Name: name, Size: size, Mode: 0o644})
	}
	if err := begin(manifestName, int64(text.Len())); err != nil {
		return nil, err
	}
	if _, err := text.WriteTo(archive); err != nil {
		return nil, err
	}
	for _, e := range m.Parts {
		if err := begin(string(e.Name), e.Size); err != nil {
			return nil, err
		}
		if _, err := d.copyTo(ctx, archive, e.Name); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	return m.Parts, compressed.Close()
}

func (d Dir) copyTo(ctx context.Context, w io.Writer, p Part) (int64, error) {
	f, err := os.Open(d.Path(p))
	if err != nil {
		return 0, err
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })()
	return io.Copy(w, f)
}

func (r partRule) tooLarge(size int64) error {
	return fault.Input("the bundle is too large: %s has %s, and the limit is %s", r.part, units.BytesSize(float64(size)), units.BytesSize(float64(r.limit)))
}
