// Package source reads a repository's files as a lane will get them, without running anything.
package source

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/laneward/laneward/internal/util/fault"
)

const maxFileBytes = 32 << 20

// A Dir is one directory of a snapshot. Its methods take paths relative to it.
type Dir struct {
	files *snapshot
	path  string
}

// Path returns the path of d from the repository's root, which is "." for the root itself.
func (d Dir) Path() string { return d.path }

// Root returns the repository's root.
func (d Dir) Root() Dir { return d.files.root() }

// Sub returns the directory at a path from d.
func (d Dir) Sub(dir string) Dir { return Dir{d.files, d.PathOf(dir)} }

// Committed reports whether d is read from HEAD, and not from the checkout.
func (d Dir) Committed() bool { return d.files.committed }

// PathOf returns the path of file from the repository's root.
func (d Dir) PathOf(file string) string { return path.Join(d.path, file) }

// Has reports whether file exists, and is a regular file.
func (d Dir) Has(file string) bool {
	_, ok := d.files.sizes[d.PathOf(file)]
	return ok
}

// FirstExisting returns the first of files that exists, or "".
func (d Dir) FirstExisting(files ...string) string {
	if i := slices.IndexFunc(files, d.Has); i >= 0 {
		return files[i]
	}
	return ""
}

// all yields the files at any depth, sorted.
func (d Dir) all(yield func(file string) bool) {
	prefix := d.path + "/"
	if d.path == "." {
		prefix = ""
	}
	first, _ := slices.BinarySearch(d.files.names, prefix)
	for _, name := range d.files.names[first:] {
		file, isInside := strings.CutPrefix(name, prefix)
		if !isInside || !yield(file) {
			return
		}
	}
}

// Files returns the files at any depth that match, sorted.
func (d Dir) Files(match func(file string) bool) (files []string) {
	for file := range d.all {
		if match(file) {
			files = append(files, file)
		}
	}
	return files
}

// HasAny reports whether a file at any depth matches.
func (d Dir) HasAny(match func(file string) bool) bool {
	for file := range d.all {
		if match(file) {
			return true
		}
	}
	return false
}

// Exists reports whether d has any file.
func (d Dir) Exists() bool { return d.HasAny(func(string) bool { return true }) }

// Find returns the files that match a pattern of path.Match, sorted.
func (d Dir) Find(pattern string) []string {
	return d.Files(func(file string) bool {
		matches, _ := path.Match(pattern, file)
		return matches
	})
}

// FilesWith returns the files with an extension, such as ".go", that have text in them, sorted.
func (d Dir) FilesWith(extension, text string) []string {
	if d.files.search == nil {
		return d.Files(func(file string) bool { return path.Ext(file) == extension && strings.Contains(d.Text(file), text) })
	}
	key := [2]string{extension, text}
	if d.files.searched[key] == nil { // each project of a repository asks the same
		d.files.searched[key] = map[string]bool{}
		for _, name := range d.files.search(extension, text) {
			d.files.searched[key][name] = true
		}
	}
	return d.Files(func(file string) bool { return d.files.searched[key][d.PathOf(file)] })
}

// Read returns the content of a file as UTF-8 with LF line endings, or "" if it is missing.
func (d Dir) Read(file string) (string, error) {
	if !d.Has(file) {
		return "", nil
	}
	if text, ok := d.files.texts[d.PathOf(file)]; ok {
		return text, nil
	}
	if d.files.sizes[d.PathOf(file)] > maxFileBytes {
		return "", d.fileError(file, fmt.Errorf("it is over %d MiB", maxFileBytes>>20))
	}
	data, err := d.files.load(d.PathOf(file))
	if err != nil {
		return "", d.fileError(file, err)
	}
	// The byte order mark selects the encoding here, and the decoder consumes it:
	// in PowerShell, `pip freeze > requirements.txt` writes UTF-16.
	data, _, err = transform.Bytes(utf.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		return "", d.fileError(file, err)
	}
	text := strings.ReplaceAll(string(data), "\r\n", "\n")
	d.files.texts[d.PathOf(file)] = text
	return text, nil
}

// Text is like Read, but returns "" after an error. It is for files that only refine a proposal.
func (d Dir) Text(file string) string {
	text, _ := d.Read(file)
	return text
}

// Decode reads a file and parses it with unmarshal.
func (d Dir) Decode(file string, unmarshal func([]byte, any) error, into any) error {
	text, err := d.Read(file)
	if err != nil {
		return err
	}
	if err := unmarshal([]byte(text), into); err != nil {
		return d.fileError(file, err)
	}
	return nil
}

func (d Dir) fileError(file string, err error) error {
	hint := "correct it"
	if d.files.committed {
		hint = "correct it and commit it: init reads HEAD, as lanes do"
	}
	return fault.Input("%s: %w", d.PathOf(file), err).Hint("%s", hint)
}

// Ignores reports whether the .gitignore of d, or that of the root, lists name in one of
// the usual ways. It may miss an unusual pattern, which only costs a needless setup command.
func (d Dir) Ignores(name string) bool {
	return d.gitignoreHas(name, "**/"+name, "/"+name) ||
		d.Root().gitignoreHas(name, "**/"+name, d.PathOf(name), "/"+d.PathOf(name))
}

// gitignoreHas reports whether d's .gitignore has one of the patterns, with or without a trailing slash.
func (d Dir) gitignoreHas(patterns ...string) bool {
	for line := range strings.Lines(d.Text(".gitignore")) {
		if slices.Contains(patterns, strings.TrimSuffix(strings.TrimRight(line, " \n"), "/")) {
			return true
		}
	}
	return false
}
