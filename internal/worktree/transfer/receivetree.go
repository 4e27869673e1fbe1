package transfer

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// A Receiver is the end of an Exchange that does not trust the other.
type Receiver struct {
	Exchange Exchange
	// ObjectsDir is where Exchange.Git writes objects.
	ObjectsDir string
	// PersonLFSDirs are the person's stores of LFS content, which a checkout of the lane can reach.
	PersonLFSDirs []string
	// MaxPaths and MaxBytes limit how a tree may differ from the base.
	MaxPaths int
	MaxBytes int64
}

// maxTreeBytes is the room that a stream has, beyond MaxBytes, for trees and headers.
const maxTreeBytes = 256 << 20

// ReceiveTree stores what SendTree wrote. It checks all of it in scratch first, an empty
// directory on the lane's file system, so a stream that it refuses leaves nothing elsewhere.
//
// Each object of tree must be in the stream, in the lane's files of the base, or in since.
// So the sender cannot get at anything else in the person's repository by knowing its id.
// The caller must know that since is "" or a tree of this lane.
func (r Receiver) ReceiveTree(ctx context.Context, tree, since string, untrusted io.Reader, scratch string) error {
	if err := r.Exchange.checkID(tree); err != nil {
		return err
	}
	in, err := r.readIncoming(ctx, untrusted, scratch)
	if err != nil {
		return blameSender(err)
	}
	change, err := r.checkTree(ctx, in, tree, since)
	if err != nil {
		return blameSender(err)
	}
	lfsIDs, err := r.checkFiles(ctx, in, change)
	if err != nil {
		return blameSender(err)
	}
	return r.store(ctx, in, change.needed, lfsIDs)
}

// incoming is a stream that has been read, but not yet accepted.
type incoming struct {
	// git reads the stream's objects as well as the lane's.
	git    git.Client
	lfsDir string
	// has holds the ids that git computed for the stream's objects.
	has map[string]bool
}

// readIncoming unpacks a stream into scratch, and has git check each object by itself.
func (r Receiver) readIncoming(ctx context.Context, untrusted io.Reader, scratch string) (*incoming, error) {
	objects := filepath.Join(scratch, "objects")
	in := &incoming{git: r.Exchange.Git, lfsDir: filepath.Join(scratch, "lfs"), has: map[string]bool{}}
	in.git.Env = append(slices.Clip(in.git.Env), "GIT_OBJECT_DIRECTORY="+objects)
	if err := fileio.WriteFiles(objects, map[string][]byte{"info/alternates": []byte(r.ObjectsDir + "\n")}); err != nil {
		return nil, err
	}
	if err := os.Mkdir(filepath.Join(objects, "pack"), 0o700); err != nil {
		return nil, err
	}
	to := objstream.Destination{
		Pack:       filepath.Join(objects, "pack", "incoming.pack"),
		LFSDir:     in.lfsDir,
		SHA256:     len(r.Exchange.Base) == fileio.SHA256Digits,
		MaxObjects: uint32(4 * r.MaxPaths), // a file, its LFS content, and directories
	}
	limited := &io.LimitedReader{R: untrusted, N: r.MaxBytes + maxTreeBytes}
	err := objstream.Unpack(ctx, limited, to)
	if limited.N == 0 {
		return nil, r.errTooManyBytes()
	}
	if err != nil {
		return nil, err
	}
	// This is not --strict, which demands the files outside a sparse cone too. checkTree finds what is missing.
	if err := in.git.Run(ctx, "index-pack", "--fsck-objects", to.Pack); err != nil {
		return nil, err
	}
	index, err := os.Open(filepath.Join(objects, "pack", "incoming.idx"))
	if err != nil {
		return nil, err
	}
	defer index.Close()
	format := "sha1"
	if to.SHA256 {
		format = "sha256"
	}
	listed, err := in.git.WithStdin(index).Text(ctx, "show-index", "--object-format="+format)
	for _, line := range git.Lines(listed) {
		in.has[strings.Fields(line)[1]] = true // offset, id, checksum
	}
	return in, err
}

// checkTree checks that tree is complete, is of a sane size, and is one that a lane could have made.
func (r Receiver) checkTree(ctx context.Context, in *incoming, tree, since string) (change treeChange, err error) {
	if !in.has[tree] && tree != since {
		baseTree, err := in.git.Lookup(ctx, r.Exchange.Base+"^{tree}")
		if err != nil || tree == baseTree {
			return change, err
		}
		return change, fault.Input("it lacks the tree %s", tree)
	}
	// This comes before the comparison, for which git would expand all of the tree in memory.
	if _, err := listReceived(ctx, in.git, objstream.Object{OID: tree, Kind: "tree"}); err != nil {
		return change, err
	}
	withIncoming := r.Exchange
	withIncoming.Git = in.git
	if change, err = withIncoming.changeTo(ctx, tree, since); err != nil {
		return change, err
	}
	if len(change.files)+change.deleted > r.MaxPaths {
		return change, fault.Input("it changes more than %d paths", r.MaxPaths)
	}
	for _, oid := range change.needed {
		if !in.has[oid] {
			return change, fault.Input("it lacks the object %s", oid)
		}
	}
	for _, file := range change.files {
		if file.Mode == git.ModeSubmodule {
			return change, fault.Input("it pins the submodule %s, which a lane cannot do", quote.Name(file.Path))
		}
	}
	return change, nil
}

// store adds the objects and the LFS content with these ids to the lane's own. The objects
// become loose ones, as those of a local lane are, so no packs pile up.
func (r Receiver) store(ctx context.Context, in *incoming, oids, lfsIDs []string) error {
	for _, id := range lfsIDs {
		to := objstream.LFSPath(r.Exchange.LFSDir, id)
		if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
			return err
		}
		if err := os.Rename(objstream.LFSPath(in.lfsDir, id), to); err != nil {
			return err
		}
	}
	if len(oids) == 0 {
		return nil
	}
	unpack := func(pack io.Reader) error { return r.Exchange.Git.WithStdin(pack).Run(ctx, "unpack-objects", "-q") }
	return in.git.WithStdinLines(oids).Piped(ctx, unpack, "pack-objects", "--quiet", "--stdout", "--window=0", "--compression=0")
}

func (r Receiver) errTooManyBytes() error {
	return fault.Input("its files hold more than %d MiB", r.MaxBytes>>20)
}
