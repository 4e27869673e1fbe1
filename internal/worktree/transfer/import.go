package transfer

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
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/objstream"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// A Delivery is the output of Export on another machine. The content of its
// files is untrusted. The caller must check that Origin, Base, Tree and the commits of
// Submodules are object ids and that AutoCRLF and EOL are single words, since
// Import writes them into git's files.
type Delivery struct {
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

// Import makes a repository at dir that holds a delivery's objects, with no files
// checked out. The repository's config overrides the person's. Git checks every
// object, so no tree can hold ".git", ".." or the same name twice.
func Import(ctx context.Context, dir string, d Delivery) (*gitrepo.Repo, error) {
	r := &gitrepo.Repo{Root: dir, CommonDir: filepath.Join(dir, ".git")}
	var streams []io.Reader
	for _, name := range d.Files {
		stream, err := os.Open(name)
		if err != nil {
			return nil, err
		}
		defer stream.Close()
		streams = append(streams, stream)
	}
	to, err := unpackInto(ctx, r, d.Base, io.MultiReader(streams...))
	defer os.Remove(to.Pack)
	if err != nil {
		return nil, err
	}
	if err := writeReceivedConfig(r, d, fileio.Exists(to.LFSDir)); err != nil {
		return nil, err
	}
	return r, blameSender(indexAndCheck(ctx, r, to.Pack, d, fsckOption))
}

// unpackInto makes r an empty repository whose HEAD is base, and unpacks a stream there.
// The caller removes the Pack, also after an error.
func unpackInto(ctx context.Context, r *gitrepo.Repo, base string, stream io.Reader) (objstream.Destination, error) {
	to := objstream.Destination{
		Pack:       filepath.Join(r.CommonDir, "incoming"),
		LFSDir:     filepath.Join(r.CommonDir, "lfs"),
		SHA256:     len(base) == fileio.SHA256Digits,
		MaxObjects: 3 * maxExportPaths,
	}
	if err := initGitDir(r.CommonDir, base); err != nil {
		return to, err
	}
	return to, objstream.Unpack(ctx, stream, to)
}

// blameSender turns git's refusal of what was received into an input error, unless the disk is full.
func blameSender(err error) error {
	if failure, ok := errors.AsType[*git.Error](err); ok && !failure.Mentions("No space left") {
		return fault.Input("%.400s", err.Error())
	}
	return err
}

// receivedGitConfig continues the [core] section of git.SharedConfig. It switches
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
func writeReceivedConfig(r *gitrepo.Repo, d Delivery, hasLFSFiles bool) error {
	lfsFilter := ""
	if hasLFSFiles {
		if git.LookPath("git-lfs") == "" {
			return fault.Host("the lane has LFS files, and git-lfs is not installed").Hint("install git-lfs")
		}
		lfsFilter = "git-lfs filter-process"
	}
	lineEndings := map[string]string{"core.autocrlf": cmp.Or(d.AutoCRLF, "false"), "core.eol": cmp.Or(d.EOL, "lf")}
	config := git.SharedConfig(d.Base, lineEndings) + fmt.Sprintf(receivedGitConfig, lfsFilter)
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
	files := map[string][]byte{"HEAD": []byte(head + "\n"), "config": []byte(git.SharedConfig(head, nil))}
	if err := fileio.WriteFiles(dir, files); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "objects", "pack"), 0o755); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Join(dir, "refs", "heads"), 0o755)
}

// indexAndCheck has git index-pack store the pack, with those options. It then checks that the
// delivery's commits and tree are present and within the export limits.
func indexAndCheck(ctx context.Context, r *gitrepo.Repo, pack string, d Delivery, options ...string) error {
	f, err := os.Open(pack)
	if err != nil {
		return err
	}
	defer f.Close()
	g := git.Isolated(r.CommonDir)
	if err := g.WithStdin(f).Run(ctx, append([]string{"index-pack", "--stdin"}, options...)...); err != nil {
		return err
	}
	required := []objstream.Object{{OID: d.Origin, Kind: "commit"}, {OID: d.Base, Kind: "commit"}, {OID: d.Tree, Kind: "tree"}}
	for _, o := range slices.Compact(required) {
		if _, err := listReceived(ctx, g, o); err != nil {
			return err
		}
	}
	return importSubmodules(ctx, r, d.Base, d.Submodules)
}

// listReceived is listWithinLimits for a commit or tree that a delivery must hold.
func listReceived(ctx context.Context, g git.Client, o objstream.Object) ([]git.Entry, error) {
	if kind, _ := g.Text(ctx, "cat-file", "-t", o.OID); kind != o.Kind {
		return nil, cmp.Or[error](context.Cause(ctx), fault.Input("it lacks the %s %s", o.Kind, o.OID))
	}
	return listWithinLimits(ctx, g, o.OID)
}
