package worktree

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
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
)

// A Delivery is what Ship wrote, on another machine. All of it is untrusted
// but the ids, which must be ids, and the line endings, which must be words.
type Delivery struct {
	// Files hold the objects.
	Files              []string
	Origin, Base, Tree string
	AutoCRLF, EOL      string
}

// fsck lets pass only what old histories have and no checkout minds.
const fsck = "--strict=zeroPaddedFilemode=ignore,badFilemode=ignore,missingEmail=ignore,badEmail=ignore,badName=ignore," +
	"missingNameBeforeEmail=ignore,missingSpaceBeforeEmail=ignore,missingSpaceBeforeDate=ignore,badDate=ignore,zeroPaddedDate=ignore,badTimezone=ignore"

// Receive makes a repository at dir that holds a delivery and has no files
// checked out. Its settings outrank the person's. Git checks every object, so
// no tree holds .git, .. or a name twice.
func Receive(ctx context.Context, dir string, d Delivery) (*Repo, error) {
	r := &Repo{Root: dir, CommonDir: filepath.Join(dir, ".git")}
	if err := bareBones(r.CommonDir, d.Base); err != nil {
		return nil, err
	}
	pack := filepath.Join(r.CommonDir, "incoming")
	defer os.Remove(pack)
	if err := r.unload(ctx, pack, d); err != nil {
		return nil, err
	}
	filter := ""
	if fileio.Exists(filepath.Join(r.CommonDir, "lfs")) {
		if filter = "git-lfs filter-process"; git.LookPath("git-lfs") == "" {
			return nil, fault.Host("the lane has LFS files, and git-lfs is not installed").Hint("install git-lfs")
		}
	}
	config := sharedConfig(d.Base, map[string]string{"core.autocrlf": cmp.Or(d.AutoCRLF, "false"), "core.eol": cmp.Or(d.EOL, "lf")}) +
		fmt.Sprintf("\thooksPath = /dev/null\n\texcludesFile = /dev/null\n[gc]\n\tauto = 0\n[lfs]\n\tstorage =\n\turl = none://\n[filter \"lfs\"]\n\tclean =\n\tprocess = %s\n", filter)
	shallow := strings.Join(slices.Compact([]string{d.Origin, d.Base}), "\n") + "\n"
	if err := fileio.WriteFiles(r.CommonDir, map[string][]byte{"config": []byte(config), "shallow": []byte(shallow)}); err != nil {
		return nil, err
	}
	err := r.admit(ctx, pack, d)
	if _, refused := errors.AsType[*git.Error](err); refused && !strings.Contains(err.Error(), "No space left") {
		err = fault.Input("%.400s", err.Error())
	}
	return r, err
}

// bareBones makes dir a git directory for ids like head, which it need not hold.
func bareBones(dir, head string) error {
	return errors.Join(
		fileio.WriteFiles(dir, map[string][]byte{"HEAD": []byte(head + "\n"), "config": []byte(sharedConfig(head, nil))}),
		os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o755), os.MkdirAll(filepath.Join(dir, "refs", "heads"), 0o755))
}

func (r *Repo) admit(ctx context.Context, pack string, d Delivery) error {
	f, err := os.Open(pack)
	if err != nil {
		return err
	}
	defer f.Close()
	g := git.Isolated(r.CommonDir)
	if err := g.Feed(f).Run(ctx, "index-pack", "--stdin", fsck); err != nil {
		return err
	}
	for _, o := range slices.Compact([]object{{oid: d.Origin, kind: "commit"}, {oid: d.Base, kind: "commit"}, {oid: d.Tree, kind: "tree"}}) {
		if kind, _ := g.Text(ctx, "cat-file", "-t", o.oid); kind != o.kind {
			return cmp.Or[error](context.Cause(ctx), fault.Input("it lacks the %s %s", o.kind, o.oid))
		}
		if _, err := walk(ctx, g, o.oid); err != nil {
			return err
		}
	}
	return nil
}

var packKinds = map[string]byte{"commit": 1, "tree": 2, "blob": 3}

// unload puts the content of LFS files in its place, and all else into a pack.
func (r *Repo) unload(ctx context.Context, pack string, d Delivery) error {
	f, err := os.Create(pack)
	if err != nil {
		return err
	}
	defer f.Close()
	w := bufio.NewWriter(f)
	_, _ = w.WriteString("PACK\x00\x00\x00\x02\x00\x00\x00\x00") // Flush reports any error
	deflate, _ := zlib.NewWriterLevel(w, zlib.NoCompression)     // a valid level
	var packed, seen uint32
	add := func(o object) error {
		if seen++; seen > 3*maxShippedPaths || o.kind != "blob" && o.kind != kindLFS && o.size > 64<<20 {
			return fault.Input("it has too many objects, or too large a tree")
		}
		if o.kind == kindLFS {
			return r.putLFS(o)
		}
		packed++
		header := binary.AppendUvarint([]byte{0x80 | packKinds[o.kind]<<4 | byte(o.size&15)}, uint64(o.size>>4))
		_, _ = w.Write(header)
		deflate.Reset(w)
		_, err := io.Copy(deflate, o.content)
		return cmp.Or(err, deflate.Close())
	}
	for _, name := range d.Files {
		objects, err := os.Open(name)
		if err != nil {
			return err
		}
		if err := errors.Join(eachObject(fileio.Interruptible(ctx, objects), add), objects.Close()); err != nil {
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
	if len(d.Base) == 2*sha256.Size {
		sum = sha256.New()
	}
	if _, err := io.Copy(sum, io.NewSectionReader(f, 0, 1<<62)); err != nil {
		return err
	}
	_, err = f.Write(sum.Sum(nil))
	return err
}

func (r *Repo) putLFS(o object) error {
	name, sum := lfsPath(filepath.Join(r.CommonDir, "lfs"), o.oid), sha256.New()
	if fileio.Exists(name) { // two pointers may lead to it
		return nil
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o755), fileio.CreateFrom(name, 0o644, io.TeeReader(o.content, sum))); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != o.oid {
		return fault.Input("the LFS file %s does not match its id", o.oid)
	}
	return nil
}

// ShipCommit writes a commit as Ship writes the source, which had lfs files of
// LFS. It only reads the repository, so a partial clone fetches nothing. It
// makes the directory scratch.
func (r *Repo) ShipCommit(ctx context.Context, commit string, lfs int, scratch string, to io.Writer) error {
	config, err := r.checkout().Config(ctx)
	if err := errors.Join(err, bareBones(scratch, commit)); err != nil {
		return err
	}
	s := &shipper{git: git.Isolated(scratch), lfsDir: cmp.Or(config["lfs.storage"], "lfs"), sent: map[string]bool{}}
	s.git.Env = append(s.git.Env, "GIT_OBJECT_DIRECTORY="+filepath.Join(r.CommonDir, "objects"))
	if !filepath.IsAbs(s.lfsDir) {
		s.lfsDir = filepath.Join(r.CommonDir, s.lfsDir)
	}
	if lfs == 0 {
		s.lfsDir = scratch // the lane had only pointers
	}
	if kind, _ := s.git.Text(ctx, "cat-file", "-t", commit); kind != "commit" {
		return cmp.Or[error](context.Cause(ctx), fault.Input("the checkout at %s lacks the base commit %s", r.Root, commit).
			Hint("git fetch --depth=1 origin %s; or bundle the lane without --thin", commit))
	}
	switch _, err := s.ship(ctx, to, commit); {
	case err != nil && r.partial():
		return fault.Input("the partial clone at %s lacks files of the base commit: %w", r.Root, err).Hint("git archive %s >/dev/null fetches them", commit)
	case err == nil && s.lfs < lfs:
		return fault.Input("the checkout at %s lacks LFS files of the base commit", r.Root).Hint("git lfs fetch origin %s", commit)
	default:
		return err
	}
}

// Adopt makes a worktree that is as Create left it hold tree, and sweeps it as
// if a lane had written that. It reports whether the evidence is then that very tree.
func (w *Worktree) Adopt(ctx context.Context, tree string) (bool, error) {
	base, err := w.baseline()
	if err != nil {
		return false, err
	}
	if err := w.markAdopted(ctx, base, tree); err != nil {
		return false, err
	}
	if err = w.Lend(-1, -1); err == nil {
		err = w.advance(ctx, base, tree, w.Path())
	}
	if _, sweepErr := w.Reclaim(context.WithoutCancel(ctx)); err != nil || sweepErr != nil {
		return false, errors.Join(err, sweepErr)
	}
	evidence, err := w.Evidence(ctx)
	if errors.Is(err, ErrTooLarge) {
		return false, nil
	}
	return err == nil && evidence.Tree == tree, err
}

// markAdopted keeps any ignore rule from taking a file out of tree.
func (w *Worktree) markAdopted(ctx context.Context, base *baseline, tree string) error {
	deltas, err := w.compare(ctx, tree)
	if err != nil {
		return err
	}
	base.Adopted = map[string]bool{}
	for _, d := range deltas {
		if d.from.present() {
			continue
		}
		base.Adopted[d.path] = true
		for dir := range fileio.Parents(d.path) {
			base.Adopted[dir] = true
		}
	}
	return w.saveBaseline(base)
}
