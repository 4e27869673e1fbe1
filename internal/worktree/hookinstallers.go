package worktree

import (
	"os"
	"path"
	"path/filepath"

	"github.com/laneward/laneward/internal/guest/layout"
)

// hookLinks maps the places in a git directory that hook installers write to, to
// places that end with the container. The git directory itself is read-only.
var hookLinks = map[string]string{
	"hooks":                  layout.GitHooks,
	"info/lefthook.checksum": layout.GitHooks + "/.lefthook.checksum",
}

// linkHooks lets hook installers succeed in a generated git directory.
func linkHooks(gitDir string) error {
	for name, target := range hookLinks {
		if err := os.Symlink(target, filepath.Join(gitDir, name)); err != nil {
			return err
		}
	}
	return nil
}

// removeHuskyFiles deletes the directory of scripts that husky generates in the worktree
// each time that it is installed, as by npm install. It is nobody's work, and the
// person's git may be set to run it.
func (q *quarantiner) removeHuskyFiles() error {
	generated := []string{".husky/_"}
	for dir := range q.base.Dirs {
		if name := path.Base(dir); name == ".husky" || name == "husky" {
			generated = append(generated, dir+"/_")
		}
	}
	for _, dir := range generated {
		if _, err := q.root.Lstat(dir + "/husky.sh"); err != nil || q.base.Dirs[dir] {
			continue
		}
		if err := q.root.RemoveAll(dir); err != nil {
			return err
		}
	}
	return nil
}
