// Package git starts git on the host, so that it runs no hook and takes no
// repository from the environment. It knows nothing of lanes.
//
// Make a Client with the GitDir to work on, or call Isolated for one that also
// reads none of the person's config. Then call Run, Text or List with git's
// arguments. The With methods return modified copies, so a Client can be shared.
package git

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

	"github.com/laneward/laneward/internal/util/fault"
	"github.com/laneward/laneward/internal/worktree/quote"
)

// A Client runs git commands with fixed directories and settings. It never runs a
// hook or a file-system monitor, and inherits no variable that could point git at
// another repository. It does not stop other programs that the config names, such
// as filters: see Isolated.
type Client struct {
	GitDir   string // empty only while finding the person's repository
	WorkTree string
	index    string
	Dir      string // the working directory; WorkTree or GitDir if empty
	settings []setting
	Env      []string
	stdin    io.Reader
}

type setting struct{ key, value string }

// WithWorkTree returns a client that uses that work tree.
func (g Client) WithWorkTree(workTree string) Client {
	g.WorkTree = workTree
	return g
}

// WithIndex returns a client that uses that index file.
func (g Client) WithIndex(index string) Client {
	g.index = index
	return g
}

// WithConfig returns a client with one more setting, which overrides every config
// file.
func (g Client) WithConfig(key, value string) Client {
	g.settings = slices.Concat(g.settings, []setting{{key, value}})
	return g
}

// WithStdin returns a client that gives git that standard input.
func (g Client) WithStdin(stdin io.Reader) Client {
	g.stdin = stdin
	return g
}

// WithStdinLines returns a client that gives git the lines as standard input.
func (g Client) WithStdinLines(lines []string) Client {
	return g.WithStdin(strings.NewReader(strings.Join(lines, "\n") + "\n"))
}

// WithStdinRecords returns a client that gives git the records as standard input,
// each ending in a NUL.
func (g Client) WithStdinRecords(records []string) Client {
	var b bytes.Buffer
	for _, r := range records {
		b.WriteString(r)
		b.WriteByte(0)
	}
	return g.WithStdin(&b)
}

// Command returns a git command that has not been started, for a caller that needs
// its pipes.
func (g Client) Command(ctx context.Context, args ...string) *exec.Cmd {
	noHooks, err := g.disableConfigHooks(ctx, args[0])
	g.settings = slices.Concat(g.settings, noHooks)
	var global []string
	if g.GitDir != "" {
		global = append(global, "--git-dir="+g.GitDir)
	}
	if g.WorkTree != "" {
		global = append(global, "--work-tree="+g.WorkTree)
	}
	cmd := exec.CommandContext(ctx, cmp.Or(LookPath("git"), "git"), append(global, args...)...)
	cmd.Dir = cmp.Or(g.Dir, g.WorkTree, g.GitDir)
	cmd.Env = g.environ()
	cmd.Stdin = g.stdin
	cmd.Err = cmp.Or(cmd.Err, err) // with Err set, the command does not start
	// Git removes its lock files on TERM.
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	cmd.WaitDelay = 5 * time.Second
	return cmd
}

// inheritedEnv lists the prefixes of the GIT_ variables that are passed on: those
// that say where the person's config is and how to reach a remote. The others are
// dropped.
var inheritedEnv = []string{
	"GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=", "GIT_CEILING_DIRECTORIES=",
	"GIT_EXEC_PATH=", "GIT_ASKPASS=", "GIT_SSH", "GIT_SSL_",
}

func (g Client) environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "GIT_") &&
			!slices.ContainsFunc(inheritedEnv, func(p string) bool { return strings.HasPrefix(v, p) })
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
	return append(env, g.Env...)
}

// searchPath returns PATH without its relative entries, which would find programs
// in whatever directory git works in.
func searchPath() []string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(d string) bool { return !filepath.IsAbs(d) })
	if len(dirs) == 0 {
		return []string{"/usr/bin", "/bin"} // an empty PATH means the current directory
	}
	return dirs
}

// LookPath returns the program that git would find under that name, or "".
func LookPath(program string) string {
	for _, dir := range searchPath() {
		if file, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
			return file
		}
	}
	return ""
}

// An Error means that git ran and failed.
type Error struct {
	verb, Stderr string
	*exec.ExitError
}

func (e *Error) Error() string {
	// Git's messages quote file names that a lane chose.
	return fmt.Sprintf("git %s: %s", e.verb, quote.Name(cmp.Or(e.Stderr, e.ExitError.Error())))
}

// Mentions reports whether git's error output contains any of the phrases. Git has
// no exit code for most causes, and a Client runs it in the C locale, so its text
// is not translated.
func (e *Error) Mentions(phrases ...string) bool {
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(e.Stderr, phrase) })
}

// Stream runs git and writes its output to stdout.
func (g Client) Stream(ctx context.Context, stdout io.Writer, args ...string) error {
	var stderr bytes.Buffer
	cmd := g.Command(ctx, args...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	err := cmd.Run()
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case exited:
		return &Error{verb: args[0], Stderr: strings.Join(Lines(stderr.String()), "; "), ExitError: exit}
	case LookPath("git") == "":
		return fault.Host("git is not installed").Hint("install git 2.32 or newer")
	}
	return fmt.Errorf("git %s: %w", args[0], err)
}

// Run runs git and drops its output.
func (g Client) Run(ctx context.Context, args ...string) error { return g.Stream(ctx, nil, args...) }

// Text returns git's output without its last newline.
func (g Client) Text(ctx context.Context, args ...string) (string, error) {
	var out strings.Builder
	err := g.Stream(ctx, &out, args...)
	return strings.TrimSuffix(out.String(), "\n"), err
}

// List returns the NUL-terminated records that git printed.
func (g Client) List(ctx context.Context, args ...string) ([]string, error) {
	var out strings.Builder
	if err := g.Stream(ctx, &out, args...); err != nil {
		return nil, err
	}
	records := strings.Split(out.String(), "\x00")
	return records[:len(records)-1], nil
}

// Config returns the person's settings, without those that g itself adds.
// Section and key are in lower case.
func (g Client) Config(ctx context.Context) (map[string]string, error) {
	g.Env = append(slices.Clip(g.Env), "GIT_CONFIG_COUNT=0")
	records, err := g.List(ctx, "config", "--list", "-z")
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

// Lines splits git's output into the lines that are not empty.
func Lines(s string) []string {
	return strings.FieldsFunc(s, func(r rune) bool { return r == '\n' })
}

// Isolated returns a client that reads no config except that in gitDir.
func Isolated(gitDir string) Client {
	return Client{GitDir: gitDir, Env: []string{
		"GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
	}}
}

// Piped runs git and passes its output to read. If read returns early, git ends on
// the broken pipe.
func (g Client) Piped(ctx context.Context, read func(io.Reader) error, args ...string) error {
	r, w := io.Pipe()
	done := make(chan error, 1)
	go func() {
		err := g.Stream(ctx, w, args...)
		w.Close()
		done <- err
	}()
	err := read(r)
	r.Close()
	return cmp.Or(context.Cause(ctx), err, <-done)
}
