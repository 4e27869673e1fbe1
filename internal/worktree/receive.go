package worktree

import (
	"cmp"
	"context"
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
	"github.com/laneward/laneward/internal/worktree/objstream"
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
	to := objstream.Destination{
		Pack: pack, LFSDir: filepath.Join(r.CommonDir, "lfs"),
		SHA256: len(d.Base) == fileio.SHA256Digits, MaxObjects: 3 * maxShippedPaths,
	}
	if err := objstream.Unpack(ctx, d.Files, to); err != nil {
		return nil, err
	}
	filter := ""
	if fileio.Exists(to.LFSDir) {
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
	for _, o := range slices.Compact([]objstream.Object{{OID: d.Origin, Kind: "commit"}, {OID: d.Base, Kind: "commit"}, {OID: d.Tree, Kind: "tree"}}) {
		if kind, _ := g.Text(ctx, "cat-file", "-t", o.OID); kind != o.Kind {
			return cmp.Or[error](context.Cause(ctx), fault.Input("it lacks the %s %s", o.Kind, o.OID))
		}
		if _, err := walk(ctx, g, o.OID); err != nil {
			return err
		}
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
	s := &objstream.Writer{Git: git.Isolated(scratch), LFSDir: cmp.Or(config["lfs.storage"], "lfs")}
	s.Git.Env = append(s.Git.Env, "GIT_OBJECT_DIRECTORY="+filepath.Join(r.CommonDir, "objects"))
	if !filepath.IsAbs(s.LFSDir) {
		s.LFSDir = filepath.Join(r.CommonDir, s.LFSDir)
	}
	if lfs == 0 {
		s.LFSDir = scratch // the lane had only pointers
	}
	if kind, _ := s.Git.Text(ctx, "cat-file", "-t", commit); kind != "commit" {
		return cmp.Or[error](context.Cause(ctx), fault.Input("the checkout at %s lacks the base commit %s", r.Root, commit).
			Hint("git fetch --depth=1 origin %s; or bundle the lane without --thin", commit))
	}
	switch _, err := shipTree(ctx, s, to, commit); {
	case err != nil && r.partial():
		return fault.Input("the partial clone at %s lacks files of the base commit: %w", r.Root, err).Hint("git archive %s >/dev/null fetches them", commit)
	case err == nil && s.LFSFiles < lfs:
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
