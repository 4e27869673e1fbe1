package shim

import (
	"bytes"
	"debug/buildinfo"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
)

// newSideEffectDetector returns a lane with a stash and a change, and a function that runs
// git there and reports whether a file was written or a program run.
func newSideEffectDetector(t *testing.T) (root string, springs func(Call) bool) {
	root = tempDir(t)
	lane := newRepo(t, root+"/lane")
	write(t, root+"/program", "#!/bin/sh\n: >'"+root+"/mark'\n")
	write(t, root+"/config", "[diff]\nexternal = "+root+"/program\n")
	write(t, lane+"/a.txt", "stashed\n")
	git(t, lane, "stash", "-q")
	write(t, lane+"/a.txt", "needle --\n")
	return root, func(c Call) bool {
		_, _ = tryGit(c) // git may fail after it has written the file or run the program
		return os.Remove(root+"/mark") == nil
	}
}

func TestRefusedOptionsReallyAct(t *testing.T) {
	root, springs := newSideEffectDetector(t)
	for _, line := range []string{
		"grep -O@/program needle", "grep -niO@/program needle", "grep --open=@/program needle",
		"grep -e -- -O@/program", "log --output=@/mark", "log --decorate --output @/mark",
		"log --decorate-refs -- --output=@/mark", "log --src-prefix -S --output=@/mark", "log --auth --output=@/mark",
		"show --output=@/mark", "diff HEAD --output=@/mark", "diff-tree --output=@/mark HEAD",
		"diff-index --output=@/mark HEAD", "rev-list --output=@/mark HEAD", "shortlog -n --output=@/mark HEAD",
		"blame -l --output=@/mark a.txt", "stash list --output=@/mark", "stash list -- --output=@/mark",
	} {
		c := callAt(root, "@/lane "+line)
		if !springs(c) {
			t.Errorf("git %s does nothing", line)
		}
		if d := (Policy{Worktree: c.Dir}).Decide(c); d.Action != Refuse || ReadIntent(c.Args) {
			t.Errorf("git %s: %+v, ReadIntent %v", line, d, ReadIntent(c.Args))
		}
	}
}

func TestRefusedOptionsAreTextWhereTheyRun(t *testing.T) {
	root, springs := newSideEffectDetector(t)
	ran := 0
	for _, name := range []string{"log", "show", "diff", "diff-tree", "rev-list", "shortlog", "blame", "stash list", "grep"} {
		for _, before := range []string{"--", "--end-of-options", "-S", "-G", "-O", "-I", "-L", "-e", "-f", "--grep", "--author"} {
			for _, option := range []string{"--output=@/mark", "-O@/program"} {
				c := callAt(root, strings.Join([]string{"@/lane", name, before, option, "a.txt"}, " "))
				if (Policy{Worktree: c.Dir}).Decide(c).Action != Run {
					continue
				}
				ran++
				if springs(c) {
					t.Errorf("git %q runs and acts", c.Args)
				}
			}
		}
	}
	if ran == 0 {
		t.Error("no call ran")
	}
}

func TestEnvironmentCannotStandInForOptions(t *testing.T) {
	root, springs := newSideEffectDetector(t)
	for _, env := range []string{
		"GIT_EXTERNAL_DIFF=@/program", "GIT_CONFIG_PARAMETERS='diff.external=@/program'",
		"GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=diff.external GIT_CONFIG_VALUE_0=@/program",
		"GIT_CONFIG_GLOBAL=@/config", "GIT_CONFIG_SYSTEM=@/config", "GIT_TRACE=@/mark",
	} {
		c := callAt(root, "@/lane "+env+" diff")
		if !springs(c) {
			t.Errorf("%s does nothing", env)
		}
		if d := (Policy{Worktree: c.Dir}).Decide(c); d.Action != Run || springs(Call{d.Args, c.Dir, d.Env}) {
			t.Errorf("%s: acts, or is not run: %+v", env, d)
		}
	}
}

// Every option that the installed git's branch and tag have is tried before a name.
func TestListingsChangeNothing(t *testing.T) {
	lane := newRepo(t, tempDir(t))
	for _, name := range []string{"branch", "tag"} {
		git(t, lane, name, "old")
		options := strings.Fields(strings.ReplaceAll(git(t, lane, name, "--git-completion-helper-all"), "=", ""))
		before := git(t, lane, "for-each-ref")
		for _, option := range append(options, "--form", "--l", "--no-l", "-l", "-v", "-d", "-m", "-lD") {
			for _, line := range []string{option + " new", option + " old", option + " --list new", "--list " + option + " new"} {
				args := strings.Fields(name + " " + line)
				if (Policy{}).Decide(Call{Args: args}).Action != Run {
					continue
				}
				_, _ = tryGit(Call{args, lane, gitEnv()}) // a usage error changes nothing either
				if after := git(t, lane, "for-each-ref"); after != before {
					t.Fatalf("git %s %s runs and leaves:\n%s", name, line, after)
				}
			}
		}
	}
}

func TestGoBuildIsStamped(t *testing.T) {
	root := tempDir(t)
	write(t, root+"/lane/go.mod", "module example.test/hello\n\ngo 1.24\n")
	write(t, root+"/lane/main.go", "package main\n\nfunc main() {}\n")
	lane := newRepo(t, root+"/lane")
	realGit, err := exec.LookPath("git")
	must(t, err)
	self, err := os.Executable()
	must(t, err)
	must(t, os.Symlink(self, root+"/git"))

	build := func(strict string) ([]byte, error) {
		cmd := exec.Command("go", "build", "-o", root+"/hello")
		cmd.Dir = lane
		cmd.Env = append(sanitizeEnv(os.Environ()), "PATH="+root+":"+os.Getenv("PATH"), "GOFLAGS=-buildvcs=auto", "GOWORK=off",
			"TEST_GIT="+realGit, "TEST_WORKTREE="+lane, "TEST_STRICT="+strict, "TEST_LOG="+root+"/refused")
		return cmd.CombinedOutput()
	}
	if out, err := build(""); err != nil {
		t.Fatalf("go build: %v\n%s", err, out)
	}
	info, err := buildinfo.ReadFile(root + "/hello")
	must(t, err)
	if !slices.Contains(info.Settings, debug.BuildSetting{Key: "vcs.revision", Value: git(t, lane, "rev-parse", "HEAD")}) {
		t.Errorf("no revision in the binary:\n%s", info)
	}
	if out, _ := build("1"); !bytes.Contains(out, []byte("exit status 86")) {
		t.Errorf("Strict does not refuse the go command's -c:\n%s", out)
	}
	refused, err := os.ReadFile(root + "/refused")
	must(t, err)
	for line := range bytes.Lines(refused) {
		if !ReadIntent(strings.Fields(string(line))) {
			t.Errorf("the go command's git %s would fail the lane", line)
		}
	}
}
