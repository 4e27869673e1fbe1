package shim

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestMain lets the test binary stand in for git when it is linked under that name.
func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) != "git" {
		m.Run()
		return
	}
	dir, _ := os.Getwd()
	policy := Policy{Git: os.Getenv("TEST_GIT"), Worktree: os.Getenv("TEST_WORKTREE"), Strict: os.Getenv("TEST_STRICT") != ""}
	d := policy.Decide(Call{Args: os.Args[1:], Dir: dir, Env: os.Environ()})
	switch d.Action {
	case Run:
		code, err := policy.Exec(d)
		if err != nil {
			panic(err)
		}
		os.Exit(code)
	case Skip:
		os.Exit(0)
	case Fail:
		fmt.Println(d.Message)
		os.Exit(1)
	}
	if log, err := os.OpenFile(os.Getenv("TEST_LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(log, strings.Join(os.Args[1:], " "))
	}
	os.Exit(ExitRefused)
}

// gitEnv keeps the caller's git settings out of a test.
func gitEnv() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_SYSTEM=/dev/null",
		"GIT_AUTHOR_NAME=test", "GIT_AUTHOR_EMAIL=test@example.test",
		"GIT_COMMITTER_NAME=test", "GIT_COMMITTER_EMAIL=test@example.test",
	}
}

func tryGit(c Call) (string, error) {
	cmd := exec.Command("git", c.Args...)
	cmd.Dir, cmd.Env = c.Dir, c.Env
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func git(t testing.TB, dir string, args ...string) string {
	t.Helper()
	out, err := tryGit(Call{args, dir, gitEnv()})
	if err != nil {
		t.Fatalf("git %q: %v\n%s", args, err, out)
	}
	return out
}

func tempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

// newRepo makes a repository at dir with one commit, of a.txt.
func newRepo(t testing.TB, dir string) string {
	t.Helper()
	write(t, dir+"/a.txt", "needle\n")
	git(t, dir, "init", "-q", "-b", "main")
	git(t, dir, "add", ".")
	git(t, dir, "commit", "-q", "-m", "first")
	return dir
}

func write(t testing.TB, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o755))
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// decide judges a command line on the lane's repository.
func decide(p Policy, line string) Decision { return p.Decide(Call{Args: strings.Fields(line)}) }

func refusal(what string) string {
	return "REFUSED: git " + what + " is not permitted. Laneward owns Git."
}

// shimmedShell returns a function that runs a script in lane, with the shim as its git.
// The lane's git directory is writable here, so the function fails the test if it changes.
func shimmedShell(t *testing.T, lane string) func(script string) (output string, code int) {
	realGit, err := exec.LookPath("git")
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	bin := tempDir(t)
	must(t, os.Symlink(self, bin+"/git"))
	// A lane's git cannot write to its index while it reads.
	git(t, lane, "config", "diff.autoRefreshIndex", "false")
	env := append(gitEnv(), "GIT_OPTIONAL_LOCKS=0", "PATH="+bin+":"+os.Getenv("PATH"), "TEST_GIT="+realGit, "TEST_WORKTREE="+lane)
	return func(script string) (string, int) {
		t.Helper()
		before := digest(t, lane+"/.git")
		output, code := shell(lane, env, script)
		if digest(t, lane+"/.git") != before {
			t.Errorf("%s: the git directory changed", script)
		}
		return output, code
	}
}

func shell(dir string, env []string, script string) (output string, code int) {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, env
	out, _ := cmd.CombinedOutput() // the exit code tells
	return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
}

// digest sums up the names and the content of the files beneath dir.
func digest(t *testing.T, dir string) string {
	sum := sha256.New()
	must(t, filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(name)
		fmt.Fprintf(sum, "%q %q", name, data)
		return err
	}))
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// lines splits a list of command lines at each semicolon.
func lines(list string) (split []string) {
	for line := range strings.SplitSeq(list, ";") {
		split = append(split, strings.TrimSpace(line))
	}
	return split
}
