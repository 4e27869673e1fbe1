package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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

// laneConfig suits an index that is read-only, for files that change owner.
const laneGitConfig = `[core]
	checkStat = minimal
	trustctime = false
[filter "lfs"]
	clean = /opt/laneward/bin/laneward-guest lfs-clean
`

// privateConfig keeps out the rules that git reads from the person's home
// even without a global config.
const hostGitConfig = `[core]
	excludesFile = /dev/null
	attributesFile = /dev/null
	bigFileThreshold = 64m
[checkout]
	workers = 0
[pack]
	writeReverseIndex = false
`

// lfsConfig has git-lfs use the objects that the repository already holds,
// which it finds through the alternate, and leave a pointer for any other.
// The URL overrides one in .lfsconfig, so nothing is ever downloaded.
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

// sharedConfig is what makes the lane's git and the host's agree on a file.
func sharedGitConfig(base string, person map[string]string) string {
	config := "[core]\n\trepositoryformatversion = 0\n"
	if len(base) == 64 {
		config = "[extensions]\n\tobjectFormat = sha256\n[core]\n\trepositoryformatversion = 1\n"
	}
	config += "\tbare = false\n\tfileMode = true\n\tsymlinks = true\n\tignoreCase = false\n\tsafecrlf = false\n"
	for _, key := range []string{"autocrlf", "eol"} {
		if value := person["core."+key]; value != "" {
			config += fmt.Sprintf("\t%s = %q\n", key, value)
		}
	}
	return config
}

// private is git with none of the person's config, attributes, excludes,
// grafts or remotes. It reads the repository's objects and writes its own, and
// the only filter it knows is LFS. Everything that touches a lane's content
// goes through it.
func (w *Worktree) hostGit() git.Client { return git.Isolated(w.hostPath("")) }

func (w *Worktree) writeHostGitDir(person map[string]string) error {
	config := sharedGitConfig(w.Base, person) + hostGitConfig
	alternates := filepath.Join(w.Repo.CommonDir, "objects") + "\n"
	if usesLFS(person) {
		config += lfsGitConfig
	}
	if storage := person["lfs.storage"]; storage != "" {
		if !filepath.IsAbs(storage) {
			storage = filepath.Join(w.Repo.CommonDir, storage)
		}
		// git-lfs looks only beside an alternate, so an empty one leads it there.
		empty := w.hostPath("borrowed/objects")
		if err := errors.Join(os.MkdirAll(empty, 0o700), os.Symlink(storage, w.hostPath("borrowed/lfs"))); err != nil {
			return err
		}
		alternates += empty + "\n"
	}
	if err := os.MkdirAll(filepath.Join(w.objectsDir(), "info"), 0o700); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(w.objectsDir(), "info", "alternates"), []byte(alternates), 0o600),
		os.Symlink("../objects", w.hostPath("objects")),
		w.writeGitDirSkeleton(w.hostPath(""), config),
	)
}

// writeSkeleton makes dir a git directory with HEAD on the lane's branch.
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

// writeRefs gives the lane the branches and tags that are merged into Base.
func (w *Worktree) writeRefs(ctx context.Context) error {
	out, err := w.Repo.commonGit().Text(ctx, "for-each-ref", "--merged="+w.Base,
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
	return os.WriteFile(filepath.Join(w.GitDir(), "packed-refs"), []byte(packed.String()), 0o644)
}

// literalPattern escapes a path for an ignore file. A pattern cannot hold a
// line break, so any one character stands in for it.
var ignorePatternEscaper = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, " ", `\ `, "\n", "?", "\r", "?")

// writeExclude keeps what the person ignores, and untracked placeholders, out of the lane's `git status`.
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

// cloneGitDir copies the generated git directory, but for its index, to dest.
func (w *Worktree) cloneGitDir(dest string) error {
	return fs.WalkDir(os.DirFS(w.GitDir()), ".", func(name string, e fs.DirEntry, err error) error {
		from, to := filepath.Join(w.GitDir(), name), filepath.Join(dest, name)
		switch {
		case err != nil || name == "index":
			return err
		case e.IsDir():
			return os.Mkdir(to, 0o755)
		case strings.HasPrefix(name, "objects/"):
			return fileio.LinkFile(from, to)
		}
		return fileio.CopyFile(from, to)
	})
}

// linkPacks gives the generated git directory the objects reachable from Base
// and no others: the repository's own store also holds stashes, other
// branches and whatever was once staged.
func (w *Worktree) linkPacks(ctx context.Context) error {
	unlock, err := w.lockRepo(ctx, "packs")
	if err != nil {
		return err
	}
	defer unlock()
	shallow, _ := os.ReadFile(w.hostPath("shallow")) // there may be none
	cache := packcache.Cache{Dir: filepath.Join(w.Cache, "packs"), Git: w.hostGit(), Shallow: shallow}
	return cache.Link(ctx, w.Base, w.packDir(), w.writePack)
}

func (w *Worktree) packDir() string { return filepath.Join(w.GitDir(), "objects", "pack") }

// pack writes the objects that revs select into the generated git directory,
// and returns the pack's name.
func (w *Worktree) writePack(ctx context.Context, revs []string) (string, error) {
	args := []string{"rev-list", "--objects", "--stdin"}
	if w.Repo.isPartialClone() {
		args = append(args, "--missing=allow-any")
	}
	var objects bytes.Buffer
	if err := w.hostGit().WithStdin(strings.NewReader(strings.Join(revs, "\n")+"\n")).Stream(ctx, &objects, args...); err != nil {
		return "", err
	}
	id, err := w.hostGit().WithStdin(&objects).Text(ctx, "pack-objects", "--quiet", "--delta-base-offset", filepath.Join(w.packDir(), "pack"))
	return "pack-" + id, err
}
