package shim

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	initSyntax syntax = "--bare --separate-git-dir= --template= -b= --initial-branch= --object-format= --ref-format="

	cloneSyntax syntax = "--separate-git-dir= --template= -b= --branch= -o= --origin= -u= --upload-pack= -c= --config= " +
		"-j= --jobs= --depth= --filter= --reference= --reference-if-able= --shallow-since= --shallow-exclude= " +
		"--server-option= --bundle-uri= --ref-format= --revision="

	uploadPackOptions        = "--upload-pack= --exec= "
	lsRemoteSyntax    syntax = uploadPackOptions + "--sort= -o= --server-option="
)

// isOutsideLane reports whether a call acts on a repository other than the lane's, or
// on none.
//
// Git resolves the paths again after this check, so a lane that moves a symbolic link
// in between can get a call through. The read-only mount still stops that call.
func (p Policy) isOutsideLane(cmd command, c Call) bool {
	if !filepath.IsAbs(p.Worktree) || !filepath.IsAbs(c.Dir) {
		return false
	}
	worktree := resolve("/", p.Worktree)
	loc := locate(cmd, c)
	laneGitDir := filepath.Join(worktree, ".git")
	outside := func(dir, path string) bool { return !within(worktree, resolve(dir, path)) }
	// A new repository may be inside the worktree, where tests and builds make them. The
	// host moves aside any that is left there.
	isFree := func(dir, path string) bool {
		path = resolve(dir, path)
		return path != worktree && !within(laneGitDir, path) && !within(laneGitDir, followGitfile(resolve(path, ".git")))
	}

	switch cmd.name {
	case "init", "init-db":
		a := initSyntax.scan(cmd.args)
		target := resolve(loc.dir, a.operand(0))
		separate := a.value("--separate-git-dir")
		if len(a.operands) > 0 && (a.has("--bare") || arguments{options: cmd.globals}.has("--bare")) {
			loc.gitDir = "" // a bare repository is made where the operand says
		}
		return isFree(target, loc.gitDir) && (separate == "" || isFree(loc.dir, separate))
	case "clone":
		a := cloneSyntax.scan(cmd.args)
		separate := a.value("--separate-git-dir")
		target := cmp.Or(a.operand(1), "named after the source")
		return isFree(loc.dir, target) && (separate == "" || isFree(loc.dir, separate)) &&
			(loc.workTree == "" || isFree(loc.dir, loc.workTree))
	case "config":
		a := configSyntax.scan(cmd.args)
		if file := cmp.Or(a.value("--file"), a.value("-f")); file != "" && outside(loc.dir, file) {
			return true
		}
		if a.has("--global") && p.mayUseGlobalConfig(c, laneGitDir) {
			return true
		}
	case "ls-remote":
		// A remote's name, such as origin, resolves to a path in the worktree, so it counts as
		// the lane's like ".".
		a := lsRemoteSyntax.scan(cmd.args)
		url := a.operand(0)
		if !a.has(uploadPackOptions) && (strings.Contains(url, ":") || outside(loc.dir, url)) {
			return true
		}
	}

	gitDir := loc.findGitDir(laneGitDir)
	return gitDir == "" || !within(laneGitDir, gitDir) && !within(laneGitDir, loc.commonDirOf(gitDir))
}

// mayUseGlobalConfig reports whether git config --global comes from the project's own
// commands: from setup or a check, or from a test that has made itself a config. Calls
// on the lane's repository never read that file.
func (p Policy) mayUseGlobalConfig(c Call, laneGitDir string) bool {
	if file := getenv(envOutsideLane(c.Env), "GIT_CONFIG_GLOBAL"); file != "" {
		return !within(laneGitDir, resolve(c.Dir, file))
	}
	home := getenv(c.Env, "HOME")
	return home != "" && (p.Setup || home != p.Home)
}

// A location holds the paths that a call's options and environment give git. dir is
// absolute. The others are as the call gave them, or empty.
type location struct {
	dir                         string
	gitDir, commonDir, workTree string
}

func locate(cmd command, c Call) location {
	loc := location{
		dir:       resolve("/", c.Dir),
		gitDir:    getenv(c.Env, "GIT_DIR"),
		commonDir: getenv(c.Env, "GIT_COMMON_DIR"),
		workTree:  getenv(c.Env, "GIT_WORK_TREE"),
	}
	for _, o := range cmd.globals {
		switch {
		case o.name == "-C":
			loc.dir = resolve(loc.dir, o.value)
		case o.name == "--git-dir":
			loc.gitDir = o.value
		case o.name == "--work-tree":
			loc.workTree = o.value
		case o.name == "--bare" && loc.gitDir == "":
			loc.gitDir = loc.dir
		}
	}
	return loc
}

// findGitDir returns the git directory that git would use, or "".
func (loc location) findGitDir(laneGitDir string) string {
	if loc.gitDir != "" {
		return followGitfile(resolve(loc.dir, loc.gitDir))
	}
	for dir := loc.dir; ; dir = filepath.Dir(dir) {
		for _, candidate := range []string{followGitfile(resolve(dir, ".git")), dir} {
			if candidate == laneGitDir || loc.isGitDir(candidate) {
				return candidate
			}
		}
		if dir == "/" {
			return ""
		}
	}
}

// isGitDir recognises a git directory as git does: its HEAD names a ref or an object,
// and objects and refs are beside HEAD or in the common directory.
func (loc location) isGitDir(dir string) bool {
	head := firstLine(filepath.Join(dir, "HEAD"))
	if !strings.HasPrefix(head, "ref:") && (len(head) < 40 || !isHex(head)) {
		return false
	}
	common := loc.commonDirOf(dir)
	return isDir(filepath.Join(common, "objects")) && isDir(filepath.Join(common, "refs"))
}

// commonDirOf returns the directory that holds gitDir's objects and refs.
func (loc location) commonDirOf(gitDir string) string {
	if loc.commonDir != "" {
		return resolve(loc.dir, loc.commonDir)
	}
	return resolve(gitDir, firstLine(filepath.Join(gitDir, "commondir")))
}

// followGitfile returns the directory that a "gitdir:" file names, and any
// other path as it is.
func followGitfile(path string) string {
	if target, ok := strings.CutPrefix(firstLine(path), "gitdir: "); ok {
		return resolve(filepath.Dir(path), target)
	}
	return path
}

// resolve returns the absolute path, without symbolic links, that path names when
// starting from dir. It resolves one element at a time, because ".." after a link
// means the parent of the link's target, and because the last elements need not exist.
func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		dir = "/"
	}
	for element := range strings.SplitSeq(path, "/") {
		dir = filepath.Join(dir, element)
		if _, err := os.Readlink(dir); err != nil {
			continue
		}
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
	}
	return dir
}

// firstLine returns the first line of a regular file, or "".
func firstLine(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, 8192))
	if err != nil {
		return ""
	}
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSuffix(line, "\r")
}

func within(dir, path string) bool { return path == dir || strings.HasPrefix(path, dir+"/") }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// getenv returns the first value of name, which is the one that git sees.
func getenv(env []string, name string) string {
	i := slices.IndexFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	if i < 0 {
		return ""
	}
	return env[i][len(name)+1:]
}
