package bundle

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"github.com/laneward/laneward/internal/util/fault"
)

const hintCopyAgain = "copy it again, or make it again with laneward bundle"

// Invalid returns the error for a bundle whose content Laneward would never write.
func Invalid(format string, args ...any) error {
	return fault.Input("the bundle is not valid: %w", fmt.Errorf(format, args...)).Hint(hintCopyAgain)
}

func damaged(format string, args ...any) error {
	return fault.Input("the bundle was altered or damaged: %w", fmt.Errorf(format, args...)).Hint(hintCopyAgain)
}

// Open checks the bundle in file, and unpacks it into d, which must be empty.
func (d Dir) Open(ctx context.Context, file string) (*Record, error) {
	const hint = "name a file that laneward bundle wrote"
	switch info, err := os.Stat(file); {
	case err != nil:
		return nil, fault.Input("%w", err).Hint(hint)
	case !info.Mode().IsRegular():
		return nil, fault.Input("%s is not a regular file", file).Hint(hint)
	case info.Size() > maxFileBytes:
		return nil, fault.Input("%s is too large to be a bundle: the limit is %d GiB", file, maxFileBytes>>30).Hint(hint)
	}
	f, err := os.Open(file)
	if err != nil {
		return nil, fault.Input("%w", err).Hint(hint)
	}
	defer f.Close()
	defer context.AfterFunc(ctx, func() { f.Close() })()
	record, err := d.Unpack(f)
	return record, cmp.Or(context.Cause(ctx), err)
}

// Unpack is Open for a stream. It decompresses no more than the manifest declares, and
// refuses a declared size that is over a limit before it reads that part.
func (d Dir) Unpack(untrusted io.Reader) (*Record, error) {
	notBundle := fault.Input("this is not a Laneward bundle").Hint("name a file that laneward bundle wrote; unzip a downloaded artifact first")
	decompressed, err := gzip.NewReader(untrusted)
	if err != nil {
		return nil, notBundle
	}
	const slack = 64 << 10 // for tar's headers and padding
	budget := &io.LimitedReader{R: decompressed, N: maxManifestBytes + slack}
	archive := tar.NewReader(budget)
	switch first, err := archive.Next(); {
	case errors.Is(err, tar.ErrHeader), errors.Is(err, io.EOF), err == nil && (first.Name != manifestName || first.Size > maxManifestBytes):
		return nil, notBundle
	case err != nil:
		return nil, classifyError(err)
	}
	text, err := io.ReadAll(archive)
	if err != nil {
		return nil, classifyError(err)
	}
	m, err := parseManifest(text)
	if err != nil {
		return nil, err
	}
	for _, e := range m.Parts {
		budget.N += e.Size
		if err := d.extract(archive, e); err != nil {
			return nil, classifyError(err)
		}
	}
	if extra, err := archive.Next(); err == nil {
		return nil, damaged("its manifest does not list %.80q", extra.Name)
	} else if !errors.Is(err, io.EOF) {
		return nil, classifyError(err)
	}
	// Read to the end, because gzip verifies its checksum only there.
	if _, err := io.Copy(io.Discard, budget); err != nil {
		return nil, classifyError(err)
	} else if budget.N == 0 {
		return nil, damaged("data follows its last part")
	}
	return d.readRecord(m.Version)
}

func parseManifest(text []byte) (*manifest, error) {
	// Check the version before the JSON error, because a later version may have changed
	// the other fields.
	var m manifest
	switch err := json.Unmarshal(text, &m); {
	case m.Format == formatName && m.Version > Version:
		return nil, fault.Input("the bundle is version %d, newer than this Laneward, which reads up to version %d", m.Version, Version).Hint("upgrade Laneward")
	case err != nil || m.Format != formatName || m.Version < 1:
		return nil, damaged("its manifest cannot be read")
	}
	rest := m.Parts
	for _, rule := range partRules {
		listed := len(rest) > 0 && rest[0].Name == rule.part
		switch {
		case listed && rest[0].Size > rule.limit:
			return nil, rule.tooLarge(rest[0].Size)
		case listed && rest[0].Size >= 0:
			rest = rest[1:]
		case rule.required && !slices.ContainsFunc(rest, func(e Entry) bool { return e.Name == rule.part }):
			return nil, damaged("it lacks %s", rule.part)
		}
	}
	if len(rest) > 0 {
		return nil, damaged("%.80q has no place in its manifest", rest[0].Name)
	}
	return &m, nil
}

func (d Dir) extract(archive *tar.Reader, e Entry) error {
	switch header, err := archive.Next(); {
	case errors.Is(err, io.EOF):
		return io.ErrUnexpectedEOF
	case err != nil:
		return err
	case header.Name != string(e.Name) || header.Typeflag != tar.TypeReg:
		return damaged("%.80q stands where the file %s should", header.Name, e.Name)
	case header.Size != e.Size:
		return damaged("%s does not have its recorded size", e.Name)
	}
	sum := sha256.New()
	err := d.Put(e.Name, func(w io.Writer) error {
		_, err := io.Copy(io.MultiWriter(w, sum), archive)
		return err
	})
	if err == nil && hex.EncodeToString(sum.Sum(nil)) != e.SHA256 {
		return damaged("%s does not match its checksum", e.Name)
	}
	return err
}

// classifyError reports err as damage to the bundle, unless it came from this host's
// files or is already explained.
func classifyError(err error) error {
	_, isHostError := errors.AsType[*fs.PathError](err)
	switch {
	case isHostError, fault.IsInput(err):
		return err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fault.Input("the bundle is truncated").Hint(hintCopyAgain)
	}
	return damaged("%w", err)
}
