package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/laneward/laneward/internal/fault"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// git is one way to call git. It never runs a hook or a file-system monitor,
// and inherits nothing that could point it at another repository. It does not
// stop what else the config in gitDir asks for: see Worktree.private.
type git struct {
	gitDir   string // empty only while finding the person's repository
	workTree string
	index    string
	cwd      string // workTree or gitDir if empty
	settings []setting
	env      []string
	stdin    io.Reader
}

type setting struct{ key, value string }

func (g git) in(workTree string) git     { g.workTree = workTree; return g }
func (g git) withIndex(index string) git { g.index = index; return g }
func (g git) feed(stdin io.Reader) git   { g.stdin = stdin; return g }

func (g git) with(settings ...setting) git {
	g.settings = slices.Concat(g.settings, settings)
	return g
}

// feedList gives git NUL-terminated records.
func (g git) feedList(records []string) git {
	var b bytes.Buffer
	for _, r := range records {
		b.WriteString(r)
		b.WriteByte(0)
	}
	return g.feed(&b)
}

func (g git) command(ctx context.Context, args ...string) *exec.Cmd {
	noHooks, err := g.hooksOff(ctx, args[0])
	g = g.with(noHooks...)
	var global []string
	if g.gitDir != "" {
		global = append(global, "--git-dir="+g.gitDir)
	}
	if g.workTree != "" {
		global = append(global, "--work-tree="+g.workTree)
	}
	cmd := exec.CommandContext(ctx, cmp.Or(lookPath("git"), "git"), append(global, args...)...)
	cmd.Dir = cmp.Or(g.cwd, g.workTree, g.gitDir)
	cmd.Env = g.environ()
	cmd.Stdin = g.stdin
	cmd.Err = cmp.Or(cmd.Err, err) // which keeps it from starting
	// Git removes its lock files on TERM.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// inherited are the prefixes of git's own variables that say where the
// person's config is and how to reach a remote. The others are dropped.
var inherited = []string{
	"GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=", "GIT_CEILING_DIRECTORIES=",
	"GIT_EXEC_PATH=", "GIT_ASKPASS=", "GIT_SSH", "GIT_SSL_",
}

func (g git) environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") &&
			!slices.ContainsFunc(inherited, func(p string) bool { return strings.HasPrefix(v, p) })
	})
	env = append(env, "PATH="+strings.Join(searchPath(), ":"), "LC_ALL=C",
		"GIT_NO_REPLACE_OBJECTS=1", "GIT_OPTIONAL_LOCKS=0", "GIT_TERMINAL_PROMPT=0")
	if g.index != "" {
		env = append(env, "GIT_INDEX_FILE="+g.index)
	}
	settings := append([]setting{{"core.hooksPath", os.DevNull}, {"core.fsmonitor", ""}}, g.settings...)
	env = append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)))
	for i, s := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, s.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, s.value))
	}
	return append(env, g.env...)
}

// searchPath is PATH without its relative entries, which would find programs
// in whatever directory git works in.
func searchPath() []string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(d string) bool { return !filepath.IsAbs(d) })
	if len(dirs) == 0 {
		return []string{"/usr/bin", "/bin"} // an empty PATH means the current directory
	}
	return dirs
}

func lookPath(program string) string {
	for _, dir := range searchPath() {
		if file, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return file
		}
	}
	return ""
}

// gitError is a call that git itself ended with a failure.
type gitError struct {
	verb, stderr string
	*exec.ExitError
}

func (e *gitError) Error() string {
	// Git's messages quote file names that a lane chose.
	return fmt.Sprintf("git %s: %s", e.verb, quote.Name(cmp.Or(e.stderr, e.ExitError.Error())))
}

func (g git) stream(ctx context.Context, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := g.command(ctx, args...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	err := cmd.Run()
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exited:
		return &gitError{args[0], strings.Join(lines(stderr.String()), "; "), exit}
	case lookPath("git") == "":
		return fault.Host("git is not installed").Hint("install git 2.32 or newer")
	}
	return fmt.Errorf("git %s: %w", args[0], err)
}

func (g git) run(ctx context.Context, args ...string) error { return g.stream(ctx, nil, args...) }

// text returns git's output without its last newline.
func (g git) text(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.stream(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// list returns the NUL-terminated records that git printed.
func (g git) list(ctx context.Context, args ...string) ([]string, error) {
	var out strings.Builder
	if err := g.stream(ctx, &out, args...); err != nil {
		return nil, err
	}
	records := strings.Split(out.String(), "\x00")
	return records[:len(records)-1], nil
}

func (g git) blob(ctx context.Context, oid string) ([]byte, error) {
	var out bytes.Buffer
	err := g.stream(ctx, &out, "cat-file", "blob", "--end-of-options", oid)
	return out.Bytes(), err
}

// IsTracked reports whether the checkout's index holds a file.
func (r *Repo) IsTracked(ctx context.Context, name string) (bool, error) {
	found, err := r.checkout().list(ctx, "ls-files", "-z", "--", ":(literal)"+name)
	return len(found) > 0, err
}

// config returns the person's settings, without those that g itself adds.
// Section and key are in lower case.
func (g git) config(ctx context.Context) (map[string]string, error) {
	g.env = append(slices.Clip(g.env), "GIT_CONFIG_COUNT=0")
	records, err := g.list(ctx, "config", "--list", "-z")
	config := make(map[string]string)
	for _, r := range records {
		key, value, ok := strings.Cut(r, "\n")
		if !ok {
			value = "true"
		}
		config[key] = value
	}
	return config, err
}

func lines(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == '\n' })
}
