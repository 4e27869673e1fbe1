// Package dirty finds what is not committed in the person's checkout, for a lane that is added
// with --dirty. Call List, and then Read for the content. It writes nothing.
package dirty

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/gitrepo"
	"github.com/laneward/laneward/internal/worktree/quote"
	"github.com/laneward/laneward/internal/worktree/submodule"
)

// The limits on the uncommitted files that a lane starts from. They become objects of the
// person's repository, and more than this is nearly always a directory that they forgot to ignore.
const (
	maxFiles = 10_000
	maxBytes = 256 << 20
)

// Changes are how a checkout differs from its HEAD: what is staged, unstaged, deleted
// and untracked, without what git ignores.
type Changes struct {
	Repo *gitrepo.Repo
	// Head is the commit that the checkout is at.
	Head string
	// Bytes is the size of the new and changed files.
	Bytes int64

	// The lists below name what a commit cannot hold.

	// Nested has the untracked directories that are repositories of their own.
	Nested []string
	// Submodules has those with uncommitted changes of their own.
	Submodules []string
	// Filtered has the files with unstaged changes that git would pass through a filter, such as git-crypt.
	Filtered []string
	// Special has the tracked files that are now a FIFO, a socket or a device. They count as deleted.
	Special []string

	paths []statusPath
}

// A statusPath is one path that `git status` reports.
type statusPath struct {
	name         string
	head, staged git.Version
	// mode is what git would record for the path now. It is "" if the path is deleted.
	mode      string
	size      int64
	untracked bool
	unstaged  bool // whether the checkout's file differs from the index
	// fromIndex says that the content is the staged one, and the checkout's file is not read.
	fromIndex bool
}

// List lists what is not committed in the checkout. It changes nothing, and refuses
// a checkout that has too much of it, or that is in the middle of a merge or the like.
func List(ctx context.Context, r *gitrepo.Repo) (*Changes, error) {
	if err := refuseHalfWay(ctx, r); err != nil {
		return nil, err
	}
	config, err := r.CheckoutGit().Config(ctx)
	if err != nil {
		return nil, err
	}
	records, err := r.WithoutFilters(config).List(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind",
		"--no-renames", "--ignore-submodules=dirty", "--untracked-files=all")
	if err != nil {
		return nil, err
	}
	c := &Changes{Repo: r}
	c.parseStatus(records)
	if err := c.lookAtFiles(ctx, config); err != nil {
		return nil, err
	}
	if err := c.checkLimits(); err != nil {
		return nil, err
	}
	if err := c.takeFilteredFromIndex(ctx, config); err != nil {
		return nil, err
	}
	return c, c.findDirtySubmodules(ctx)
}

// IsEmpty reports whether git sees nothing uncommitted.
func (c *Changes) IsEmpty() bool { return len(c.paths) == 0 }

// refuseHalfWay refuses a checkout whose files are a step of git's and not the person's work.
func refuseHalfWay(ctx context.Context, r *gitrepo.Repo) error {
	gitDir, err := r.CheckoutGit().Text(ctx, "rev-parse", "--absolute-git-dir")
	if err != nil {
		return err
	}
	found, err := r.FindHalfWay(ctx, gitDir)
	if found == nil {
		return err
	}
	return fault.Input("a lane cannot start from the checkout as it is: %s", found.What).Hint("%s; or drop --dirty", found.Fix)
}

// parseStatus reads the records of `git status --porcelain=v2 --branch --no-renames`.
func (c *Changes) parseStatus(records []string) {
	byName := map[string]statusPath{}
	for _, record := range records {
		kind, rest, _ := strings.Cut(record, " ")
		switch {
		case kind == "#" && strings.HasPrefix(rest, "branch.oid "):
			c.Head = strings.TrimPrefix(rest, "branch.oid ")
		case kind == "?" && strings.HasSuffix(rest, "/"): // git lists the files of any other directory
			c.Nested = append(c.Nested, rest)
		case kind == "?":
			p := byName[rest] // after `git rm --cached`, a path has come before as deleted
			p.name, p.untracked, p.unstaged = rest, true, true
			byName[rest] = p
		case kind == "1":
			// The fields are: XY, submodule state, mode in HEAD, index and checkout, id in HEAD and index, path.
			f := strings.SplitN(rest, " ", 8)
			p := statusPath{name: f[7], head: git.NewVersion(f[2], f[5]), staged: git.NewVersion(f[3], f[6]), unstaged: f[0][1] != '.'}
			if f[4] != git.ModeAbsent {
				p.mode = f[4]
			}
			byName[p.name] = p
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		c.paths = append(c.paths, byName[name])
	}
}

// lookAtFiles settles the mode and the size of each path. It opens no file.
func (c *Changes) lookAtFiles(ctx context.Context, config map[string]string) error {
	root, err := os.OpenRoot(c.Repo.Root)
	if err != nil {
		return err
	}
	defer root.Close()
	trustsExecuteBit := config["core.filemode"] != "false"
	for i := range c.paths {
		p := &c.paths[i]
		if p.mode == git.ModeSubmodule {
			if err := c.pinSubmodule(ctx, p); err != nil {
				return err
			}
			continue
		}
		if p.mode == "" && !p.untracked {
			continue
		}
		info, err := fileio.LstatNoSymlinks(root, p.name)
		switch {
		case fileio.IsMissing(err) && !p.unstaged: // it is staged, and outside a sparse checkout
			p.fromIndex = true
		case fileio.IsMissing(err):
			p.mode = ""
		case err != nil:
			return fileio.ReadError(p.name, err)
		case git.ModeOf(info) == "":
			p.mode = ""
			c.Special = append(c.Special, p.name)
		default:
			if p.untracked {
				p.mode = git.ModeOf(info)
			}
			if p.untracked && p.mode == git.ModeExec && !trustsExecuteBit {
				p.mode = git.ModeFile
			}
			p.size = info.Size()
			c.Bytes += p.size
		}
	}
	return nil
}

// pinSubmodule takes for a submodule the commit that it has checked out, or else the staged one.
func (c *Changes) pinSubmodule(ctx context.Context, p *statusPath) error {
	p.fromIndex = true
	clone, checkedOut := submodule.Clone{Root: c.Repo.Root}.CheckedOut(ctx, p.name)
	if !checkedOut {
		return nil
	}
	commit, err := clone.Git().Lookup(ctx, "HEAD")
	if commit != "" {
		p.staged = git.Version{Mode: git.ModeSubmodule, OID: commit}
	}
	return err
}

// checkLimits refuses too many files or bytes, and names where most of them are.
func (c *Changes) checkLimits() error {
	var total int64
	files, bytes := map[string]int64{}, map[string]int64{} // by the file or directory at the top
	for _, p := range c.paths {
		if p.mode == "" {
			continue
		}
		top := strings.SplitAfterN(p.name, "/", 2)[0]
		total++
		files[top]++
		bytes[top] += p.size
	}
	const hint = "have git ignore what the lane does not need, in .gitignore or .git/info/exclude; or commit it"
	switch {
	case total > maxFiles:
		top := keyOfLargest(files)
		return fault.Input("--dirty takes up to %d uncommitted files, and there are %d, with %d in %s",
			maxFiles, total, files[top], quote.Name(top)).Hint(hint)
	case c.Bytes > maxBytes:
		top := keyOfLargest(bytes)
		return fault.Input("--dirty takes up to %d MiB of uncommitted files, and there are %d MiB, with %d MiB in %s",
			maxBytes>>20, c.Bytes>>20, bytes[top]>>20, quote.Name(top)).Hint(hint)
	}
	return nil
}

func keyOfLargest(amounts map[string]int64) string {
	return slices.MaxFunc(slices.Sorted(maps.Keys(amounts)), func(a, b string) int { return cmp.Compare(amounts[a], amounts[b]) })
}

// takeFilteredFromIndex goes by the index for the files that have a filter other than LFS.
// Laneward runs no such filter, and without it a commit could hold what the filter would have encrypted.
func (c *Changes) takeFilteredFromIndex(ctx context.Context, config map[string]string) error {
	var names []string
	for _, p := range c.paths {
		if git.IsRegular(p.mode) {
			names = append(names, p.name)
		}
	}
	if len(names) == 0 {
		return nil
	}
	records, err := c.Repo.CheckoutGit().WithStdinRecords(names).List(ctx, "check-attr", "-z", "--stdin", "filter")
	if err != nil {
		return err
	}
	filtered := map[string]bool{}
	for record := range slices.Chunk(records, 3) { // path, attribute, value
		filter := record[2]
		filtered[record[0]] = filter != "lfs" && config["filter."+filter+".clean"]+config["filter."+filter+".process"] != ""
	}
	for i := range c.paths {
		p := &c.paths[i]
		if !filtered[p.name] {
			continue
		}
		p.fromIndex, p.mode = true, p.staged.Mode
		if p.unstaged {
			c.Filtered = append(c.Filtered, p.name)
		}
	}
	return nil
}

// findDirtySubmodules fills in c.Submodules.
func (c *Changes) findDirtySubmodules(ctx context.Context) error {
	submodules, err := c.Repo.CheckedOutSubmodules(ctx)
	if err != nil {
		return err
	}
	for _, checkout := range submodules {
		records, err := checkout.StatusRecords(ctx)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(records, func(record string) bool { return !strings.HasPrefix(record, "!!") }) {
			c.Submodules = append(c.Submodules, strings.TrimPrefix(checkout.Root, c.Repo.Root+string(filepath.Separator)))
		}
	}
	return nil
}
