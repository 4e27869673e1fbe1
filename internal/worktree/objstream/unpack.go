package objstream

import (
	"bufio"
	"cmp"
	"compress/zlib"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

var packKinds = map[string]byte{"commit": 1, "tree": 2, "blob": 3}

// Destination says where Unpack puts what it reads.
type Destination struct {
	Pack   string // the file to make, for git index-pack to check
	LFSDir string
	SHA256 bool // whether the repository's ids are SHA-256
	// MaxObjects is the most objects that the streams may hold together.
	MaxObjects uint32
}

// Unpack reads streams from files. It puts the content of LFS files in its
// place, checked against its id, and all else, unchecked, into a pack.
func Unpack(ctx context.Context, files []string, to Destination) error {
	f, err := os.Create(to.Pack)
	if err != nil {
		return err
	}
	defer f.Close()
	w := bufio.NewWriter(f)
	_, _ = w.WriteString("PACK\x00\x00\x00\x02\x00\x00\x00\x00") // Flush reports any error
	deflate, _ := zlib.NewWriterLevel(w, zlib.NoCompression)     // a valid level
	var packed, seen uint32
	add := func(o Object) error {
		if seen++; seen > to.MaxObjects || o.Kind != "blob" && o.Kind != kindLFS && o.Size > 64<<20 {
			return fault.Input("it has too many objects, or too large a tree")
		}
		if o.Kind == kindLFS {
			return storeLFSObject(to.LFSDir, o)
		}
		packed++
		header := binary.AppendUvarint([]byte{0x80 | packKinds[o.Kind]<<4 | byte(o.Size&15)}, uint64(o.Size>>4))
		_, _ = w.Write(header)
		deflate.Reset(w)
		_, err := io.Copy(deflate, o.Content)
		return cmp.Or(err, deflate.Close())
	}
	for _, name := range files {
		objects, err := os.Open(name)
		if err != nil {
			return err
		}
		if err := errors.Join(Read(fileio.ContextReader(ctx, objects), add), objects.Close()); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	if err := w.Flush(); err != nil {
		return err
	}

	// A pack begins with its count, and ends with the sum of all before.
	if _, err := f.WriteAt(binary.BigEndian.AppendUint32(nil, packed), 8); err != nil {
		return err
	}
	sum := sha1.New()
	if to.SHA256 {
		sum = sha256.New()
	}
	if _, err := io.Copy(sum, io.NewSectionReader(f, 0, 1<<62)); err != nil {
		return err
	}
	_, err = f.Write(sum.Sum(nil))
	return err
}

func storeLFSObject(dir string, o Object) error {
	name, sum := LFSPath(dir, o.OID), sha256.New()
	if fileio.Exists(name) { // two pointers may lead to it
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), fileio.CreateFrom(name, 0o644, io.TeeReader(o.Content, sum))); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != o.OID {
		return fault.Input("the LFS file %s does not match its id", o.OID)
	}
	return nil
}
