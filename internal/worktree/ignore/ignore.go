// Package ignore asks git which paths a set of ignore rules matches, without
// letting git read the files at those paths.
//
// Call New with the rules, then Ignores for each path, then Close. Personal reads
// the rules that the person keeps outside the repository's files.
package ignore

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/textfile"
	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/git"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// A Matcher matches paths against only the rules that it was given. The first call
// of Ignores starts a `git check-ignore`, which keeps running in a temporary
// directory that holds nothing but those rules.
type Matcher struct {
	git        git.Client
	tempParent string
	rules      map[string][]byte // .gitignore files, by path
	excludes   []byte            // further patterns, which the .gitignore files override

	submodules []string
	inner      map[string]*Matcher // for the submodules that the rules ignore as a whole

	tmp   string // made in tempParent when git starts
	dir   string // in tmp; holds the rules
	batch *git.Batch
}

// New returns a matcher for rules, the content of .gitignore files by path, and
// for excludes, which have lower priority. g must have a git directory. The
// matcher makes its temporary directory in tempParent.
func New(g git.Client, tempParent string, rules map[string][]byte, excludes []byte) *Matcher {
	return &Matcher{git: g, tempParent: tempParent, rules: rules, excludes: excludes, inner: map[string]*Matcher{}}
}

// Add adds a .gitignore. Call it before Ignores is called for any path beneath the
// file's directory.
func (m *Matcher) Add(name string, rules []byte) error {
	if len(rules) == 0 {
		return nil
	}
	m.rules[name] = rules
	if m.batch == nil {
		return nil
	}
	return fileio.WriteFiles(m.dir, map[string][]byte{name: rules})
}

func (m *Matcher) start(ctx context.Context) error {
	tmp, err := os.MkdirTemp(m.tempParent, "tmp")
	if err != nil {
		return err
	}
	m.tmp = tmp
	m.dir = filepath.Join(tmp, "rules")
	if err := fileio.WriteFiles(m.dir, m.rules); err != nil {
		return err
	}
	excludes := filepath.Join(tmp, "excludes")
	if err := os.WriteFile(excludes, m.excludes, 0o600); err != nil {
		return err
	}
	g := m.git.WithWorkTree(m.dir).WithConfig("core.excludesFile", excludes)
	g.Env = append(slices.Clip(g.Env), "GIT_FLUSH=1")
	m.batch, err = g.Start(ctx, "check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
	return err
}

// Close ends the matcher's git, and removes its files.
func (m *Matcher) Close() {
	for _, inner := range m.inner {
		inner.Close()
	}
	if m.batch != nil {
		m.batch.Close()
	}
	if m.tmp != "" {
		_ = os.RemoveAll(m.tmp)
	}
}

// match is Ignores with no regard to submodules.
func (m *Matcher) match(ctx context.Context, name string, isDir bool) (bool, error) {
	if len(m.rules)+len(m.excludes) == 0 || name == "." {
		return false, nil
	}
	if m.batch == nil {
		if err := m.start(ctx); err != nil {
			return false, err
		}
	}
	// Git looks on disk to tell a directory from a file, so a directory must exist
	// at the path exactly if isDir is set. A trailing slash would not work instead:
	// "logs/" matches logs/*, which would hide logs/keep.
	onDisk := filepath.Join(m.dir, name)
	if isDir {
		if err := os.MkdirAll(onDisk, 0o700); err != nil {
			// A rule file has that name. The caller goes on to ask about each entry inside.
			return false, nil
		}
	} else if info, err := os.Lstat(onDisk); err == nil && info.IsDir() {
		if err := os.RemoveAll(onDisk); err != nil {
			return false, err
		}
	}

	// Without ./ a leading colon would be pathspec magic.
	_, err := io.WriteString(m.batch.Stdin, "./"+name+"\x00")
	var answer [4]string // source, line, pattern, path
	for i := 0; i < len(answer) && err == nil; i++ {
		answer[i], err = m.batch.Stdout.ReadString(0)
	}
	if err != nil {
		return false, fmt.Errorf("git check-ignore on %s: %w", quote.Name(name), cmp.Or(context.Cause(ctx), err))
	}
	pattern := strings.TrimSuffix(answer[2], "\x00")
	return pattern != "" && pattern[0] != '!', nil
}

// DirIgnoresItself reports whether dir's own .gitignore says "*" and no more, as
// those of pytest, ruff and venv do.
func DirIgnoresItself(root *os.Root, dir string) bool {
	const maxSize = 4096
	name := path.Join(dir, ".gitignore")
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxSize {
		return false
	}
	f, err := fileio.OpenRegular(root, name)
	if err != nil {
		return false
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, maxSize))
	everything := false
	for line := range strings.Lines(textfile.TrimBOM(string(text))) {
		line = strings.TrimRight(line, " \r\n")
		switch {
		case line == "*":
			everything = true
		case line != "" && line[0] != '#':
			return false
		}
	}
	return everything
}
