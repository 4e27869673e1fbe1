package propose

import (
	"bytes"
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

// A view is the regular files of HEAD, or of the top levels of the checkout.
type view struct {
	committed bool
	sizes     map[string]int64
	load      func(name string) ([]byte, error)
}

// viewsOf returns HEAD, which is what a lane gets, and then the checkout, for
// projects that are not committed yet.
func viewsOf(ctx context.Context, repo *worktree.Repo) ([]*view, error) {
	checkout := checkoutView(repo.Root)
	head, err := repo.Resolve(ctx, "HEAD")
	if fault.IsInput(err) {
		return []*view{checkout}, nil
	}
	if err != nil {
		return nil, err
	}
	entries, err := repo.Files(ctx, head)
	oids := map[string]string{}
	v := &view{committed: true, sizes: map[string]int64{}, load: func(name string) ([]byte, error) { return repo.Blob(ctx, oids[name]) }}
	for _, e := range entries {
		if strings.HasPrefix(e.Mode, "100") {
			v.sizes[e.Path], oids[e.Path] = e.Size, e.OID
		}
	}
	return []*view{v, checkout}, err
}

func checkoutView(root string) *view {
	v := &view{sizes: map[string]int64{}, load: func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(root, name)) }}
	// What cannot be read is as good as absent.
	_ = fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil
		}
		if entry.IsDir() && (strings.Count(name, "/") > 1 || entry.Name() == ".git" || entry.Name() == "node_modules" || (folder{v, "."}).ignores(name)) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() {
			v.sizes[name] = info.Size()
		}
		return nil
	})
	return v
}

// sidelines are directories whose manifests are not the project's own.
var sidelines = strings.Fields("doc docs example examples fixtures node_modules samples test testdata tests third_party vendor")

// projects returns the manifest at the root or, without one, that of each
// directory just below it.
func (v *view) projects(manifests []string) (found []string) {
	dirs := []string{"."}
	for _, name := range (folder{v, "."}).find(func(name string) bool { return strings.Count(name, "/") == 1 }) {
		dir := path.Dir(name)
		if dir[0] != '.' && !slices.Contains(sidelines, strings.ToLower(dir)) && !strings.ContainsFunc(dir, unicode.IsControl) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range slices.Compact(dirs) {
		if name := (folder{v, dir}).first(manifests...); name != "" {
			if found = append(found, path.Join(dir, name)); dir == "." {
				break
			}
		}
	}
	return found
}

// A folder is one directory of a view.
type folder struct {
	*view
	path string
}

func (f folder) name(file string) string { return path.Join(f.path, file) }

func (f folder) has(file string) bool {
	_, ok := f.sizes[f.name(file)]
	return ok
}

// first returns the first of files that exists, or "".
func (f folder) first(files ...string) string {
	if i := slices.IndexFunc(files, f.has); i >= 0 {
		return files[i]
	}
	return ""
}

// find returns the files at any depth that match, sorted.
func (f folder) find(match func(file string) bool) (files []string) {
	for name := range f.sizes {
		if file, ok := strings.CutPrefix(name, f.path+"/"); (ok || f.path == ".") && match(file) {
			files = append(files, file)
		}
	}
	slices.Sort(files)
	return files
}

// text returns a file as UTF-8 with no BOM and no CRLF; a missing one is empty.
func (f folder) text(file string) (string, error) {
	if !f.has(file) {
		return "", nil
	}
	if f.sizes[f.name(file)] > maxFileBytes {
		return "", f.malformed(file, fmt.Errorf("it is over %d MiB", maxFileBytes>>20))
	}
	data, err := f.load(f.name(file))
	if err == nil {
		// PowerShell's `pip freeze > requirements.txt` writes UTF-16.
		data, _, err = transform.Bytes(utf.BOMOverride(encoding.Nop.NewDecoder()), data)
	}
	if err != nil {
		return "", f.malformed(file, err)
	}
	return string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))), nil
}

// peek is text for a file that only refines a proposal, so may be unreadable.
func (f folder) peek(file string) string {
	text, _ := f.text(file)
	return text
}

// decode parses a manifest.
func (f folder) decode(file string, unmarshal func([]byte, any) error, into any) error {
	text, err := f.text(file)
	if err != nil {
		return err
	}
	if err := unmarshal([]byte(text), into); err != nil {
		return f.malformed(file, err)
	}
	return nil
}

func (f folder) malformed(file string, err error) error {
	hint := "correct it"
	if f.committed {
		hint = "correct it and commit it: init reads HEAD, as lanes do"
	}
	return fault.Input("%s: %w", f.name(file), err).Hint("%s", hint)
}

// ignores reports whether a .gitignore names that directory in one of the usual
// ways. Missing an unusual one costs a needless setup command.
func (f folder) ignores(dir string) bool {
	here := func(in folder, spellings ...string) bool {
		for line := range strings.Lines(in.peek(".gitignore")) {
			if slices.Contains(spellings, strings.TrimSuffix(strings.TrimRight(line, " \n"), "/")) {
				return true
			}
		}
		return false
	}
	return here(f, dir, "**/"+dir, "/"+dir) || here(folder{f.view, "."}, dir, "**/"+dir, f.name(dir), "/"+f.name(dir))
}
