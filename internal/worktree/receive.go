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

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/objstream"
)

// A Delivery is what ExportObjects wrote, on another machine. All of it is untrusted
// but the ids, which must be ids, and the line endings, which must be words.
type Delivery struct {
	// Files hold the objects.
	Files              []string
	Origin, Base, Tree string
	AutoCRLF, EOL      string
}

// fsck lets pass only what old histories have and no checkout minds.
const fsckOption = "--strict=zeroPaddedFilemode=ignore,badFilemode=ignore,missingEmail=ignore,badEmail=ignore,badName=ignore," +
	"missingNameBeforeEmail=ignore,missingSpaceBeforeEmail=ignore,missingSpaceBeforeDate=ignore,badDate=ignore,zeroPaddedDate=ignore,badTimezone=ignore"

// Receive makes a repository at dir that holds a delivery and has no files
// checked out. Its settings outrank the person's. Git checks every object, so
// no tree holds .git, .. or a name twice.
func Receive(ctx context.Context, dir string, d Delivery) (*Repo, error) {
	r := &Repo{Root: dir, CommonDir: filepath.Join(dir, ".git")}
	if err := initGitDir(r.CommonDir, d.Base); err != nil {
		return nil, err
	}
	pack := filepath.Join(r.CommonDir, "incoming")
	defer os.Remove(pack)
	to := objstream.Destination{
		Pack: pack, LFSDir: filepath.Join(r.CommonDir, "lfs"),
		SHA256: len(d.Base) == fileio.SHA256Digits, MaxObjects: 3 * maxExportPaths,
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
	config := sharedGitConfig(d.Base, map[string]string{"core.autocrlf": cmp.Or(d.AutoCRLF, "false"), "core.eol": cmp.Or(d.EOL, "lf")}) +
		fmt.Sprintf("\thooksPath = /dev/null\n\texcludesFile = /dev/null\n[gc]\n\tauto = 0\n[lfs]\n\tstorage =\n\turl = none://\n[filter \"lfs\"]\n\tclean =\n\tprocess = %s\n", filter)
	shallow := strings.Join(slices.Compact([]string{d.Origin, d.Base}), "\n") + "\n"
	if err := fileio.WriteFiles(r.CommonDir, map[string][]byte{"config": []byte(config), "shallow": []byte(shallow)}); err != nil {
		return nil, err
	}
	err := r.indexAndCheck(ctx, pack, d)
	if _, refused := errors.AsType[*git.Error](err); refused && !strings.Contains(err.Error(), "No space left") {
		err = fault.Input("%.400s", err.Error())
	}
	return r, err
}

// initGitDir makes dir a git directory for ids like head, which it need not hold.
func initGitDir(dir, head string) error {
	return errors.Join(
		fileio.WriteFiles(dir, map[string][]byte{"HEAD": []byte(head + "\n"), "config": []byte(sharedGitConfig(head, nil))}),
		os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o755), os.MkdirAll(filepath.Join(dir, "refs", "heads"), 0o755))
}

func (r *Repo) indexAndCheck(ctx context.Context, pack string, d Delivery) error {
	f, err := os.Open(pack)
	if err != nil {
		return err
	}
	defer f.Close()
	g := git.Isolated(r.CommonDir)
	if err := g.WithStdin(f).Run(ctx, "index-pack", "--stdin", fsckOption); err != nil {
		return err
	}
	for _, o := range slices.Compact([]objstream.Object{{OID: d.Origin, Kind: "commit"}, {OID: d.Base, Kind: "commit"}, {OID: d.Tree, Kind: "tree"}}) {
		if kind, _ := g.Text(ctx, "cat-file", "-t", o.OID); kind != o.Kind {
			return cmp.Or[error](context.Cause(ctx), fault.Input("it lacks the %s %s", o.Kind, o.OID))
		}
		if _, err := listWithinLimits(ctx, g, o.OID); err != nil {
			return err
		}
	}
	return nil
}

// ExportCommit writes a commit as ExportObjects writes the source, which had lfs files of
// LFS. It only reads the repository, so a partial clone fetches nothing. It
// makes the directory scratch.
func (r *Repo) ExportCommit(ctx context.Context, commit string, lfs int, scratch string, to io.Writer) error {
	config, err := r.checkoutGit().Config(ctx)
	if err := errors.Join(err, initGitDir(scratch, commit)); err != nil {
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
	switch _, err := exportTree(ctx, s, to, commit); {
	case err != nil && r.isPartialClone():
		return fault.Input("the partial clone at %s lacks files of the base commit: %w", r.Root, err).Hint("git archive %s >/dev/null fetches them", commit)
	case err == nil && s.LFSFiles < lfs:
		return fault.Input("the checkout at %s lacks LFS files of the base commit", r.Root).Hint("git lfs fetch origin %s", commit)
	default:
		return err
	}
}
