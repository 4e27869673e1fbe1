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
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
)

// packKinds maps an object's kind to its type number in a pack.
var packKinds = map[string]byte{"commit": 1, "tree": 2, "blob": 3}

// Destination says where Unpack puts what it reads.
type Destination struct {
	Pack   string // the file to make, for git index-pack to check
	LFSDir string
	SHA256 bool // whether the repository's ids are SHA-256
	// MaxObjects is the most objects that the stream may hold.
	MaxObjects uint32
}

// Unpack reads a stream. It checks the content of LFS files against
// their ids, and stores it in to.LFSDir. It writes all other objects to a pack
// without checking them.
func Unpack(ctx context.Context, untrusted io.Reader, to Destination) error {
	f, err := os.Create(to.Pack)
	if err != nil {
		return err
	}
	defer f.Close()
	u := &unpacker{to: to, file: f, out: bufio.NewWriter(f)}
	u.deflate, _ = zlib.NewWriterLevel(u.out, zlib.NoCompression) // the level is valid
	_, _ = u.out.WriteString(packHeader)                          // Flush reports any error
	if err := Read(fileio.ContextReader(ctx, untrusted), u.addObject); err != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	return u.finish()
}

const (
	// packHeader is the signature, version 2, and an object count that finish fills in.
	packHeader      = "PACK\x00\x00\x00\x02\x00\x00\x00\x00"
	packCountOffset = 8
	// maxTreeSize limits the size of a tree or commit object.
	maxTreeSize = 64 << 20
)

// An unpacker holds the state of one call of Unpack.
type unpacker struct {
	to      Destination
	file    *os.File // the pack
	out     *bufio.Writer
	deflate *zlib.Writer
	seen    uint32 // all objects so far
	packed  uint32 // those that went into the pack
}

func (u *unpacker) addObject(o Object) error {
	u.seen++
	isFile := o.Kind == "blob" || o.Kind == kindLFS
	if u.seen > u.to.MaxObjects || !isFile && o.Size > maxTreeSize {
		return fault.Input("it has too many objects, or too large a tree")
	}
	if o.Kind == kindLFS {
		return storeLFSObject(u.to.LFSDir, o)
	}
	u.packed++
	// An entry starts with a continuation bit, the type and the low four bits of the
	// size. The rest of the size follows as a varint.
	first := 0x80 | packKinds[o.Kind]<<4 | byte(o.Size&15)
	_, _ = u.out.Write(binary.AppendUvarint([]byte{first}, uint64(o.Size>>4))) // Flush reports any error
	u.deflate.Reset(u.out)
	if _, err := io.Copy(u.deflate, o.Content); err != nil {
		return err
	}
	return u.deflate.Close()
}

// finish writes the object count into the pack's header, and appends the checksum
// of the whole pack.
func (u *unpacker) finish() error {
	if err := u.out.Flush(); err != nil {
		return err
	}
	if _, err := u.file.WriteAt(binary.BigEndian.AppendUint32(nil, u.packed), packCountOffset); err != nil {
		return err
	}
	sum := sha1.New()
	if u.to.SHA256 {
		sum = sha256.New()
	}
	if _, err := io.Copy(sum, io.NewSectionReader(u.file, 0, math.MaxInt64)); err != nil {
		return err
	}
	_, err := u.file.Write(sum.Sum(nil))
	return err
}

func storeLFSObject(dir string, o Object) error {
	name := LFSPath(dir, o.OID)
	if fileio.Exists(name) { // two pointers may lead to it
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	sum := sha256.New()
	if err := fileio.CreateFrom(name, 0o644, io.TeeReader(o.Content, sum)); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != o.OID {
		return fault.Input("the LFS file %s does not match its id", o.OID)
	}
	return nil
}
