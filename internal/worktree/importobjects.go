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
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// A ImportSpec is the output of ExportObjects on another machine. The content of its
// files is untrusted. The caller must check that Origin, Base, Tree and the commits of
// Submodules are object ids and that AutoCRLF and EOL are single words, since
// ImportObjects writes them into git's files.
type ImportSpec struct {
	// Files are the paths of the object streams.
	Files              []string
	Origin, Base, Tree string
	AutoCRLF, EOL      string
	Submodules         submodule.Pins
}

// fsckOption makes git index-pack reject malformed objects. It allows only the
// flaws that old histories commonly have and that do not affect a checkout.
const fsckOption = "--strict=zeroPaddedFilemode=ignore,badFilemode=ignore,missingEmail=ignore,badEmail=ignore,badName=ignore," +
	"missingNameBeforeEmail=ignore,missingSpaceBeforeEmail=ignore,missingSpaceBeforeDate=ignore,badDate=ignore,zeroPaddedDate=ignore,badTimezone=ignore"

// ImportObjects makes a repository at dir that holds a delivery's objects, with no files
// checked out. The repository's config overrides the person's. Git checks every
// object, so no tree can hold ".git", ".." or the same name twice.
func ImportObjects(ctx context.Context, dir string, d ImportSpec) (*Repo, error) {
	r := &Repo{Root: dir, CommonDir: filepath.Join(dir, ".git")}
	if err := initGitDir(r.CommonDir, d.Base); err != nil {
		return nil, err
	}
	pack := filepath.Join(r.CommonDir, "incoming")
	defer os.Remove(pack)
	to := objstream.Destination{
		Pack:       pack,
		LFSDir:     filepath.Join(r.CommonDir, "lfs"),
		SHA256:     len(d.Base) == fileio.SHA256Digits,
		MaxObjects: 3 * maxExportPaths,
	}
	if err := objstream.Unpack(ctx, d.Files, to); err != nil {
		return nil, err
	}
	if err := r.writeReceivedConfig(d, fileio.Exists(to.LFSDir)); err != nil {
		return nil, err
	}
	err := r.indexAndCheck(ctx, pack, d)
	// If git rejects the objects, the bundle is at fault, unless the disk is full.
	if failure, ok := errors.AsType[*git.Error](err); ok && !failure.Mentions("No space left") {
		err = fault.Input("%.400s", err.Error())
	}
	return r, err
}

// receivedGitConfig continues the [core] section of sharedGitConfig. It switches
// off the person's hooks, global ignore file, LFS storage and LFS downloads. The
// argument is the LFS filter, or "".
const receivedGitConfig = `	hooksPath = /dev/null
	excludesFile = /dev/null
[gc]
	auto = 0
[lfs]
	storage =
	url = none://
[filter "lfs"]
	clean =
	process = %s
`

// writeReceivedConfig writes the config of a received repository, and marks its
// commits as shallow, since their history is absent.
func (r *Repo) writeReceivedConfig(d ImportSpec, hasLFSFiles bool) error {
	lfsFilter := ""
	if hasLFSFiles {
		if git.LookPath("git-lfs") == "" {
			return fault.Host("the lane has LFS files, and git-lfs is not installed").Hint("install git-lfs")
		}
		lfsFilter = "git-lfs filter-process"
	}
	lineEndings := map[string]string{"core.autocrlf": cmp.Or(d.AutoCRLF, "false"), "core.eol": cmp.Or(d.EOL, "lf")}
	config := sharedGitConfig(d.Base, lineEndings) + fmt.Sprintf(receivedGitConfig, lfsFilter)
	commits := []string{d.Origin, d.Base}
	for _, pin := range d.Submodules {
		commits = append(commits, pin.Commit)
	}
	shallow := strings.Join(slices.Compact(commits), "\n") + "\n"
	return fileio.WriteFiles(r.CommonDir, map[string][]byte{"config": []byte(config), "shallow": []byte(shallow)})
}

// initGitDir makes dir an empty git directory whose HEAD is the commit id head.
// The length of head selects the hash function. The commit need not exist yet.
func initGitDir(dir, head string) error {
	files := map[string][]byte{"HEAD": []byte(head + "\n"), "config": []byte(sharedGitConfig(head, nil))}
	if err := fileio.WriteFiles(dir, files); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o755); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(dir, "refs", "heads"), 0o755)
}

// indexAndCheck has git verify and store the pack. It then checks that the
// delivery's commits and tree are present and within the export limits.
func (r *Repo) indexAndCheck(ctx context.Context, pack string, d ImportSpec) error {
	f, err := os.Open(pack)
	if err != nil {
		return err
	}
	defer f.Close()
	g := git.Isolated(r.CommonDir)
	if err := g.WithStdin(f).Run(ctx, "index-pack", "--stdin", fsckOption); err != nil {
		return err
	}
	required := []objstream.Object{{OID: d.Origin, Kind: "commit"}, {OID: d.Base, Kind: "commit"}, {OID: d.Tree, Kind: "tree"}}
	for _, o := range slices.Compact(required) {
		if _, err := listReceived(ctx, g, o); err != nil {
			return err
		}
	}
	return r.importSubmodules(ctx, d.Base, d.Submodules)
}

// listReceived is listWithinLimits for a commit or tree that a delivery must hold.
func listReceived(ctx context.Context, g git.Client, o objstream.Object) ([]git.Entry, error) {
	if kind, _ := g.Text(ctx, "cat-file", "-t", o.OID); kind != o.Kind {
		return nil, cmp.Or[error](context.Cause(ctx), fault.Input("it lacks the %s %s", o.Kind, o.OID))
	}
	return listWithinLimits(ctx, g, o.OID)
}

// readerOf returns a client for the empty git directory scratch that reads the objects
// of the repository at commonDir, and has none of its config.
func readerOf(scratch, commonDir string) git.Client {
	g := git.Isolated(scratch)
	g.Env = append(g.Env, "GIT_OBJECT_DIRECTORY="+filepath.Join(commonDir, "objects"))
	return g
}

// ExportCommit writes the same stream for commit that ExportObjects writes to
// source, to complete a thin bundle. pins and lfsFiles are that export's Submodules and SourceLFS.
// ExportCommit only reads the repository, so a partial clone fetches nothing. It
// creates the directory scratch, which the caller removes.
func (r *Repo) ExportCommit(ctx context.Context, commit string, pins submodule.Pins, lfsFiles int, scratch string, to io.Writer) error {
	config, err := r.checkoutGit().Config(ctx)
	if err != nil {
		return err
	}
	if err := initGitDir(scratch, commit); err != nil {
		return err
	}
	writer := &objstream.Writer{Git: readerOf(scratch, r.CommonDir), LFSDir: cmp.Or(config["lfs.storage"], "lfs")}
	if !filepath.IsAbs(writer.LFSDir) {
		writer.LFSDir = filepath.Join(r.CommonDir, writer.LFSDir)
	}
	if lfsFiles == 0 {
		writer.LFSDir = scratch // the lane had only pointers, so find no LFS content here either
	}
	if kind, _ := writer.Git.Text(ctx, "cat-file", "-t", commit); kind != "commit" {
		return cmp.Or[error](context.Cause(ctx), fault.Input("the checkout at %s lacks the base commit %s", r.Root, commit).
			Hint("git fetch --depth=1 origin %s; or bundle the lane without --thin", commit))
	}
	entries, err := exportTree(ctx, writer, to, commit)
	if err != nil && r.isPartialClone() {
		return fault.Input("the partial clone at %s lacks files of the base commit: %w", r.Root, err).Hint("git archive %s >/dev/null fetches them", commit)
	}
	if err != nil {
		return err
	}
	if err := r.exportSubmodulesOf(ctx, writer, to, entries, pins, lfsFiles > 0); err != nil {
		return err
	}
	if writer.LFSFiles < lfsFiles {
		hint := "git lfs fetch origin " + commit
		if len(pins) > 0 {
			hint += "; git submodule foreach --recursive git lfs fetch"
		}
		return fault.Input("the checkout at %s lacks LFS files of the base commit", r.Root).Hint("%s", hint)
	}
	return nil
}
