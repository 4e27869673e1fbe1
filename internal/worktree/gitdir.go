package worktree

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/packcache"
)

// laneGitConfig is added to the config of the generated git directory. The lane
// cannot refresh its read-only index, and Lend changes the files' owner, so git
// must not take a new owner or ctime for an edit.
const laneGitConfig = `[core]
	checkStat = minimal
	trustctime = false
[filter "lfs"]
	clean = /opt/laneward/bin/laneward-guest lfs-clean
	smudge = /opt/laneward/bin/laneward-guest lfs-smudge
`

// hostGitConfig is added to the config of the host's git directory. It switches
// off the ignore and attributes files that git reads from the person's home even
// without a global config.
const hostGitConfig = `[core]
	excludesFile = /dev/null
	attributesFile = /dev/null
	bigFileThreshold = 64m
[checkout]
	workers = 0
[pack]
	writeReverseIndex = false
`

// lfsGitConfig makes git-lfs use the objects that the repository already holds,
// which it finds through the alternate, and leave a pointer for any other. The URL
// overrides one in .lfsconfig, so nothing is ever downloaded.
const lfsGitConfig = `[filter "lfs"]
	process = git-lfs filter-process
	required = true
[lfs]
	repositoryformatversion = 0
	url = none://
	skipDownloadErrors = true
[lfs "transfer"]
	maxRetries = 1
`

// hostGit returns the client that handles all of a lane's content. It has none of
// the person's config, attributes, excludes, grafts or remotes, and no filter
// except LFS. It reads the repository's objects, and writes new ones to the lane's
// own directory.
func (w *Worktree) hostGit() git.Client { return git.Isolated(w.hostPath("")) }

// writeHostGitDir makes the git directory that hostGit uses.
func (w *Worktree) writeHostGitDir(personConfig map[string]string) error {
	config := git.SharedConfig(w.Base, personConfig) + hostGitConfig
	alternates := filepath.Join(w.Repo.CommonDir, "objects") + "\n"
	if git.UsesLFS(personConfig) {
		config += lfsGitConfig
	}
	if err := os.MkdirAll(filepath.Join(w.objectsDir(), "info"), 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(w.alternatesFile(), []byte(alternates), 0o600); err != nil {
		return err
	}
	if storage := personConfig["lfs.storage"]; storage != "" {
		if !filepath.IsAbs(storage) {
			storage = filepath.Join(w.Repo.CommonDir, storage)
		}
		if err := w.borrowLFS(filepath.Dir(lfsStorageLink), storage); err != nil {
			return err
		}
	}
	if err := os.Symlink("../objects", w.hostPath("objects")); err != nil {
		return err
	}
	return w.writeGitDirSkeleton(w.hostPath(""), config)
}

// lfsStorageLink, in the host directory, points to the person's lfs.storage if
// they have set one.
const lfsStorageLink = "borrowed/lfs"

// alternatesFile returns the file that lists where hostGit finds further objects.
// Its first line is the repository's object directory.
func (w *Worktree) alternatesFile() string {
	return filepath.Join(w.objectsDir(), "info", "alternates")
}

// writeGitDirSkeleton makes dir a git directory with HEAD on the lane's branch.
func (w *Worktree) writeGitDirSkeleton(dir, config string) error {
	files := map[string][]byte{"HEAD": []byte("ref: " + w.branchRef() + "\n"), "config": []byte(config)}
	switch shallow, err := os.ReadFile(filepath.Join(w.Repo.CommonDir, "shallow")); {
	case err == nil:
		files["shallow"] = shallow
	case !errors.Is(err, fs.ErrNotExist):
		return err
	}
	for _, name := range []string{"objects/pack", "refs/heads", "refs/tags", "info"} {
		if err := os.MkdirAll(filepath.Join(dir, name), 0o755); err != nil {
			return err
		}
	}
	return fileio.WriteFiles(dir, files)
}

// writeRefs gives the lane the branches and tags that are merged into Base, and the
// default branch.
func (w *Worktree) writeRefs(ctx context.Context) error {
	out, err := w.Repo.CommonGit().Text(ctx, "for-each-ref", "--merged="+w.Base,
		"--format=%(objecttype) %(objectname) %(refname)", "refs/heads", "refs/tags")
	if err != nil {
		return err
	}
	var packed strings.Builder
	var tags []string
	for _, line := range git.Lines(out) {
		kind, ref, _ := strings.Cut(line, " ")
		packed.WriteString(ref + "\n")
		if kind == "tag" {
			tags = append(tags, ref[:len(w.Base)])
		}
	}
	if len(tags) > 0 {
		if _, err := w.writePack(ctx, append(tags, "^"+w.Base)); err != nil {
			return err
		}
	}
	refs, err := w.addDefaultBranch(ctx, packed.String())
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(w.GitDir(), "packed-refs"), []byte(refs), 0o644)
}

// ignorePatternEscaper escapes a path for an ignore file. A pattern cannot hold a
// line break, so the wildcard ? replaces it.
var ignorePatternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// writeExclude writes the lane's info/exclude, so that its `git status` shows
// neither what the person ignores nor the untracked masked files.
func (w *Worktree) writeExclude(base *baseline) error {
	var patterns strings.Builder
	patterns.Write(base.Excludes)
	for _, name := range slices.Sorted(maps.Keys(base.Masked)) {
		if !base.Files[name].tracked() {
			patterns.WriteString("/" + ignorePatternEscaper.Replace(name) + "\n")
		}
	}
	return os.WriteFile(filepath.Join(w.GitDir(), "info", "exclude"), []byte(patterns.String()), 0o644)
}

// cloneGitDir copies the generated git directory to dest, without any index.
func (w *Worktree) cloneGitDir(dest string) error {
	return fs.WalkDir(os.DirFS(w.GitDir()), ".", func(name string, e fs.DirEntry, err error) error {
		from, to := filepath.Join(w.GitDir(), name), filepath.Join(dest, name)
		switch {
		case err != nil || e.Name() == "index" && !e.IsDir():
			return err
		case e.IsDir():
			return os.Mkdir(to, 0o755)
		case hookLinks[name] != "":
			return os.Symlink(hookLinks[name], to)
		case strings.HasSuffix(filepath.Dir(name), "objects/pack"), fileio.Within(name, lfsObjectsDir):
			return fileio.LinkFile(from, to)
		}
		return fileio.CopyFile(from, to)
	})
}

// linkPacks gives the generated git directory the objects that are reachable from
// Base, and no others. The lane must not see the repository's whole store, which
// also holds stashes, other branches and whatever was once staged.
func (w *Worktree) linkPacks(ctx context.Context) error {
	unlock, err := w.lockRepo(ctx, "packs")
	if err != nil {
		return err
	}
	defer unlock()
	shallow, _ := os.ReadFile(w.hostPath("shallow")) // there may be none
	cache := packcache.Cache{Dir: filepath.Join(w.Cache, "packs"), Git: w.hostGit(), Shallow: shallow, Cone: w.Repo.ConeKey(ctx)}
	// Later lanes can use the packs of a commit that they descend from, which one of uncommitted work hardly ever is.
	if w.Stacked && isUncommitted(ctx, w.Repo, w.Base) {
		// A repository that was sent from another machine lacks the parent.
		if head, err := w.Repo.Parent(ctx, w.Base); err == nil {
			if err := cache.Link(ctx, head, w.packDir(), w.writePack); err != nil {
				return err
			}
		}
	}
	return cache.Link(ctx, w.Base, w.packDir(), w.writePack)
}

func (w *Worktree) packDir() string { return filepath.Join(w.GitDir(), "objects", "pack") }

// writePack packs the objects that revs select into the generated git directory,
// and returns the pack's name.
func (w *Worktree) writePack(ctx context.Context, revs []string) (string, error) {
	args := []string{"rev-list", "--objects", "--stdin"}
	if w.Repo.IsPartialClone() {
		args = append(args, "--missing=allow-any")
	}
	var objects bytes.Buffer
	input := strings.NewReader(strings.Join(revs, "\n") + "\n")
	if err := w.hostGit().WithStdin(input).Stream(ctx, &objects, args...); err != nil {
		return "", err
	}
	id, err := w.hostGit().WithStdin(&objects).Text(ctx, "pack-objects", "--quiet", "--delta-base-offset", filepath.Join(w.packDir(), "pack"))
	return "pack-" + id, err
}
