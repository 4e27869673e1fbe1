package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/laneward/laneward/internal/config/jsondoc"
	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/util/textfile"
)

// IncludeFile is a repository's list of the ignored files that a new worktree needs.
// It is written like a .gitignore.
const IncludeFile = ".worktreeinclude"

// maxIncludeFile is the size in bytes of the largest IncludeFile that is read.
const maxIncludeFile = 16 << 10

func readCopy(l *loader, n *jsondoc.Node) error { return n.AppendStrings(&l.Copy, parseCopyPath) }

// parseCopyPath cleans an entry of "copy", and refuses one that leaves the checkout.
func parseCopyPath(entry string) (string, error) {
	name := path.Clean(entry)
	isGitDir := func(part string) bool { return strings.EqualFold(part, ".git") }
	switch {
	case name == "." || strings.HasPrefix(name, "!") || strings.ContainsFunc(name, unicode.IsControl):
		return "", fault.Input("%q names no file", entry).Hint(`write a path from the repository's root, such as "local.properties"`)
	case !filepath.IsLocal(name) || strings.HasPrefix(name, "~"):
		return "", fault.Input("%q is not a path inside the repository", entry).
			Hint(`write it from the repository's root, or use "mounts" for a file elsewhere`)
	case slices.ContainsFunc(strings.Split(name, "/"), isGitDir):
		return "", fault.Input("%q is in git's own directory, which a lane never gets", entry)
	}
	return name, nil
}

// readIncludeFile puts the patterns of the checkout's IncludeFile into l.request. A file
// that cannot be used gets only a warning, since it was probably written for another tool.
func (l *loader) readIncludeFile() error {
	if l.source.Checkout == "" {
		return nil
	}
	file := filepath.Join(l.source.Checkout, IncludeFile)
	patterns, err := readPatterns(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.Warnings = append(l.Warnings, fmt.Sprintf("%s is left out: %v", file, err))
	}
	l.request.include = patterns
	return nil
}

// readPatterns returns the lines of an ignore file that are neither blank nor comments.
func readPatterns(file string) (patterns []string, err error) {
	info, err := os.Lstat(file)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() || info.Size() > maxIncludeFile {
		return nil, fmt.Errorf("it is not a regular file of at most %d KiB", maxIncludeFile>>10)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(textfile.TrimBOM(string(data))) {
		line = strings.TrimRight(line, " \t\r\n")
		switch {
		case line == "" || line[0] == '#':
		case strings.ContainsFunc(line, unicode.IsControl):
			return nil, errors.New("it is not plain UTF-8 text")
		case slices.Contains(strings.Split(line, "/"), ".."):
			return nil, fmt.Errorf("%.80q leaves the repository", line)
		default:
			patterns = append(patterns, line)
		}
	}
	return patterns, nil
}
