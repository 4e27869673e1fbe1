package guest

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/util/roots"
)

// usualBins are the directories in which a program looks for git if it ignores PATH.
var usualBins = []string{"/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"}

// bake turns the image that is being built into a lane image, in which every git
// is a link to the guest, the bundle of roots is a link to the lane's, and a login
// shell keeps its PATH. It needs no shell or other tool of the image's.
func bake(path string) error {
	for _, dir := range []string{layout.Worktree, layout.Home, "/usr/bin", filepath.Dir(layout.RealGit)} {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
	}
	if err := openScratchDirs(); err != nil {
		return err
	}
	bins := slices.Concat(filepath.SplitList(path), usualBins)
	if err := saveRealGit(bins); err != nil {
		return err
	}
	for _, dir := range append(bins, layout.Bin) {
		name := filepath.Join(dir, "git")
		if _, err := os.Lstat(name); err == nil || dir == layout.Bin || dir == "/usr/bin" {
			if err := replaceWithLink(layout.Guest, name); err != nil {
				return err
			}
		}
	}
	if err := linkRustToolchain(os.Getenv("RUSTUP_HOME"), layout.RustToolchain); err != nil {
		return err
	}
	if err := wrapLoginFiles(loginFiles, layout.Guest); err != nil {
		return err
	}
	if err := listPrograms(path); err != nil {
		return err
	}
	return roots.Bake(os.Environ())
}

// openScratchDirs lets everyone write to the directories on which a lane gets a tmpfs.
// runc 1.1 gives a tmpfs the mode of the directory beneath, whatever was asked for.
func openScratchDirs() error {
	for _, dir := range layout.ScratchDirs {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := os.Chmod(dir, fs.ModeSticky|0o777); err != nil {
			return err
		}
	}
	return nil
}

// listPrograms writes layout.Programs, from which the host learns which toolchains the image has.
func listPrograms(path string) error {
	dirs := filepath.SplitList(path)
	if home := os.Getenv("JAVA_HOME"); home != "" {
		dirs = append(dirs, filepath.Join(home, "bin"))
	}
	var list strings.Builder
	for _, dir := range dirs {
		entries, _ := os.ReadDir(dir) // a directory of the PATH need not exist
		for _, entry := range entries {
			program := filepath.Join(dir, entry.Name())
			if _, err := exec.LookPath(program); err == nil {
				list.WriteString(program + "\n")
			}
		}
	}
	return os.WriteFile(layout.Programs, []byte(list.String()), 0o644)
}

// saveRealGit saves the first git in bins, for the shim to start.
func saveRealGit(bins []string) error {
	for _, dir := range bins {
		git, err := filepath.EvalSymlinks(filepath.Join(dir, "git"))
		if err != nil || git == layout.Guest {
			continue
		}
		// It stays in its directory, since some builds find their files from there.
		saved := filepath.Join(filepath.Dir(git), ".git-behind-laneward")
		if err := os.Link(git, saved); err != nil {
			return err
		}
		if err := relinkHelpers(git, saved); err != nil {
			return err
		}
		return replaceWithLink(saved, layout.RealGit)
	}
	return nil
}

// relinkHelpers keeps git's calls to itself out of the shim, in images whose
// helper programs are links to the binary that is about to be replaced.
func relinkHelpers(git, saved string) error {
	out, err := exec.Command(git, "--exec-path").Output()
	if err != nil {
		return err
	}
	dir := strings.TrimSpace(string(out))
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		name := filepath.Join(dir, entry.Name())
		if target, _ := filepath.EvalSymlinks(name); target == git && name != git {
			if err := replaceWithLink(saved, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func replaceWithLink(target, name string) error {
	if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.Symlink(target, name)
}
