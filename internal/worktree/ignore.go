package worktree

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"

	"github.com/laneward/laneward/internal/worktree/fileio"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// ignorer answers by the rules that it is given alone. It keeps one
// `git check-ignore` running, from the first question on, in a directory that
// holds no other files.
type ignorer struct {
	w        *Worktree
	rules    map[string][]byte // .gitignore files, by path
	excludes []byte            // patterns that those outrank

	dir       string
	remove    func()
	cmd       *exec.Cmd
	questions io.WriteCloser
	answers   *bufio.Reader
}

// ignorer answers by the base's .gitignore files and the person's own rules.
func (w *Worktree) ignorer(base *baseline) *ignorer {
	return &ignorer{w: w, rules: base.Ignores, excludes: base.Excludes}
}

// add adds a .gitignore. It must come before any question about a path beneath its directory.
func (ig *ignorer) add(name string, rules []byte) error {
	if len(rules) == 0 {
		return nil
	}
	ig.rules[name] = rules
	if ig.cmd == nil {
		return nil
	}
	return fileio.WriteFiles(ig.dir, map[string][]byte{name: rules})
}

func (ig *ignorer) start(ctx context.Context) error {
	tmp, remove, err := ig.w.scratch()
	if err != nil {
		return err
	}
	ig.dir, ig.remove = filepath.Join(tmp, "rules"), remove
	if err := fileio.WriteFiles(ig.dir, ig.rules); err != nil {
		return err
	}
	excludes := filepath.Join(tmp, "excludes")
	if err := os.WriteFile(excludes, ig.excludes, 0o600); err != nil {
		return err
	}
	g := ig.w.private().In(ig.dir).With("core.excludesFile", excludes)
	cmd := g.Command(ctx, "check-ignore", "--no-index", "--stdin", "-z", "--verbose", "--non-matching")
	cmd.Env = append(cmd.Env, "GIT_FLUSH=1")
	if ig.questions, err = cmd.StdinPipe(); err != nil {
		return err
	}
	answers, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	ig.cmd, ig.answers = cmd, bufio.NewReader(answers)
	return nil
}

func (ig *ignorer) close() {
	if ig.cmd != nil {
		ig.questions.Close()
		_ = ig.cmd.Wait() // its status says only whether anything matched
	}
	if ig.remove != nil {
		ig.remove()
	}
}

// ignores reports whether the rules ignore name or a directory above it.
func (ig *ignorer) ignores(ctx context.Context, name string, isDir bool) (bool, error) {
	if len(ig.rules)+len(ig.excludes) == 0 || name == "." {
		return false, nil
	}
	if ig.cmd == nil {
		if err := ig.start(ctx); err != nil {
			return false, err
		}
	}
	// Git looks on disk to tell a directory from a file. A trailing slash will
	// not do instead: "logs/" matches logs/*, which would hide logs/keep.
	if standIn := filepath.Join(ig.dir, name); isDir {
		if os.MkdirAll(standIn, 0o700) != nil {
			return false, nil // a rule file has that name; git is asked about what is inside
		}
	} else if info, err := os.Lstat(standIn); err == nil && info.IsDir() {
		if err := os.RemoveAll(standIn); err != nil {
			return false, err
		}
	}

	// Without ./ a leading colon would be pathspec magic.
	_, err := io.WriteString(ig.questions, "./"+name+"\x00")
	var answer [4]string // source, line, pattern, path
	for i := 0; i < len(answer) && err == nil; i++ {
		answer[i], err = ig.answers.ReadString(0)
	}
	if err != nil {
		return false, fmt.Errorf("git check-ignore on %s: %w", quote.Name(name), cmp.Or(context.Cause(ctx), err))
	}
	pattern := strings.TrimSuffix(answer[2], "\x00")
	return pattern != "" && pattern[0] != '!', nil
}

// ignoresItself reports whether dir's own .gitignore says "*" and no more, as
// those of pytest, ruff and venv do.
func ignoresItself(root *os.Root, dir string) bool {
	name := path.Join(dir, ".gitignore")
	if info, err := root.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return false
	}
	f, err := fileio.OpenRegular(root, name)
	if err != nil {
		return false
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, 4096))
	everything := false
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		switch line = strings.TrimRight(line, " \r\n"); {
		case line == "*":
			everything = true
		case line != "" && line[0] != '#':
			return false
		}
	}
	return everything
}
