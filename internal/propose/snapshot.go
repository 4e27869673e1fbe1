package propose

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree"
)

const maxFileBytes = 32 << 20

// A snapshot lists the regular files of HEAD, or of the top three levels of the checkout.
type snapshot struct {
	committed bool             // it is HEAD
	sizes     map[string]int64 // by path from the root
	load      func(name string) ([]byte, error)
}

// snapshotsOf returns the places to look for projects, in order. HEAD comes first,
// because a lane starts from it. The checkout follows, for projects that are not committed yet.
func snapshotsOf(ctx context.Context, repo *worktree.Repo) ([]*snapshot, error) {
	checkout := checkoutSnapshot(repo.Root)
	commit, err := repo.Resolve(ctx, "HEAD")
	if fault.IsInput(err) { // the repository has no commit yet
		return []*snapshot{checkout}, nil
	}
	if err != nil {
		return nil, err
	}
	entries, err := repo.Files(ctx, commit)
	if err != nil {
		return nil, err
	}
	oids := map[string]string{}
	head := &snapshot{
		committed: true,
		sizes:     map[string]int64{},
		load:      func(name string) ([]byte, error) { return repo.Blob(ctx, oids[name]) },
	}
	for _, e := range entries {
		if strings.HasPrefix(e.Mode, "100") { // a regular file, not a link or a submodule
			head.sizes[e.Path] = e.Size
			oids[e.Path] = e.OID
		}
	}
	return []*snapshot{head, checkout}, nil
}

// checkoutSnapshot lists the files under root. It skips whatever it cannot read.
func checkoutSnapshot(root string) *snapshot {
	s := &snapshot{
		sizes: map[string]int64{},
		load:  func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(root, name)) },
	}
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil
		}
		tooDeep := strings.Count(name, "/") > 1
		if entry.IsDir() && (tooDeep || entry.Name() == ".git" || entry.Name() == "node_modules" || s.root().ignores(name)) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			s.sizes[name] = info.Size()
		}
		return nil
	})
	return s
}

func (s *snapshot) root() directory { return directory{s, "."} }

// skippedDirs may contain manifests, but not those of the repository's own projects.
var skippedDirs = strings.Fields("doc docs example examples fixtures node_modules samples test testdata tests third_party vendor")

// findManifests returns the path of the manifest at the root. If there is none, it
// returns that of each directory just below the root. An earlier one of names is preferred.
func (s *snapshot) findManifests(names []string) (found []string) {
	if name := s.root().firstExisting(names...); name != "" {
		return []string{name}
	}
	var dirs []string
	for _, file := range s.root().find(func(file string) bool { return strings.Count(file, "/") == 1 }) {
		dir := path.Dir(file)
		if dir[0] != '.' && !slices.Contains(skippedDirs, strings.ToLower(dir)) && !strings.ContainsFunc(dir, unicode.IsControl) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range slices.Compact(dirs) {
		if name := (directory{s, dir}).firstExisting(names...); name != "" {
			found = append(found, path.Join(dir, name))
		}
	}
	return found
}

// A directory is one directory of a snapshot. Its methods take paths relative to it.
type directory struct {
	*snapshot
	path string
}

// pathOf returns the path of file from the repository's root.
func (d directory) pathOf(file string) string { return path.Join(d.path, file) }

func (d directory) has(file string) bool {
	_, ok := d.sizes[d.pathOf(file)]
	return ok
}

// firstExisting returns the first of files that exists, or "".
func (d directory) firstExisting(files ...string) string {
	if i := slices.IndexFunc(files, d.has); i >= 0 {
		return files[i]
	}
	return ""
}

// find returns the files at any depth that match, sorted.
func (d directory) find(match func(file string) bool) (files []string) {
	for name := range d.sizes {
		file, inside := strings.CutPrefix(name, d.path+"/")
		if (inside || d.path == ".") && match(file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// text returns the content of a file as UTF-8 with LF line endings, or "" if it is missing.
func (d directory) text(file string) (string, error) {
	if !d.has(file) {
		return "", nil
	}
	if d.sizes[d.pathOf(file)] > maxFileBytes {
		return "", d.fileError(file, fmt.Errorf("it is over %d MiB", maxFileBytes>>20))
	}
	data, err := d.load(d.pathOf(file))
	if err != nil {
		return "", d.fileError(file, err)
	}
	// The byte order mark selects the encoding here, and the decoder consumes it:
	// in PowerShell, `pip freeze > requirements.txt` writes UTF-16.
	data, _, err = transform.Bytes(utf.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		return "", d.fileError(file, err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n"), nil
}

// textOrEmpty is like text, but returns "" after an error. It is for files that only refine a proposal.
func (d directory) textOrEmpty(file string) string {
	text, _ := d.text(file)
	return text
}

// decode reads a file and parses it with unmarshal.
func (d directory) decode(file string, unmarshal func([]byte, any) error, into any) error {
	text, err := d.text(file)
	if err != nil {
		return err
	}
	if err := unmarshal([]byte(text), into); err != nil {
		return d.fileError(file, err)
	}
	return nil
}

func (d directory) fileError(file string, err error) error {
	hint := "correct it"
	if d.committed {
		hint = "correct it and commit it: init reads HEAD, as lanes do"
	}
	return fault.Input("%s: %w", d.pathOf(file), err).Hint("%s", hint)
}

// ignores reports whether the .gitignore of d, or that of the root, lists name in one of
// the usual ways. It may miss an unusual pattern, which only costs a needless setup command.
func (d directory) ignores(name string) bool {
	return d.gitignoreHas(name, "**/"+name, "/"+name) ||
		d.root().gitignoreHas(name, "**/"+name, d.pathOf(name), "/"+d.pathOf(name))
}

// gitignoreHas reports whether d's .gitignore has one of the patterns, with or without a trailing slash.
func (d directory) gitignoreHas(patterns ...string) bool {
	for line := range strings.Lines(d.textOrEmpty(".gitignore")) {
		if slices.Contains(patterns, strings.TrimSuffix(strings.TrimRight(line, " \n"), "/")) {
			return true
		}
	}
	return false
}
