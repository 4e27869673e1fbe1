package e2e

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
)

// A sharedTree is a lane with an install step, whose worktree a shell in the lane and the host both work on.
type sharedTree struct {
	w        *world
	worktree string
	shell    *process
	input    io.WriteCloser
	asked    int
}

// shareTree starts a lane's shell, which reads its commands from the test.
func (w *world) shareTree(id string, flags ...string) *sharedTree {
	w.ok(append(append([]string{"add", id}, flags...), "--", "true")...)
	cmd := w.command("laneward", "exec", id, "--", "sh")
	input, err := cmd.StdinPipe()
	w.noError(err)
	s := &sharedTree{w: w, shell: w.start(cmd), input: input}
	s.sees("test -e deps/lib")
	s.worktree = w.show(id).Worktree
	return s
}

// sees waits until a script succeeds in the lane.
func (s *sharedTree) sees(script string) {
	s.w.t.Helper()
	s.asked++
	_, err := fmt.Fprintf(s.input, "until (%s) >/dev/null 2>&1; do sleep 0.02; done; echo done-%d.\n", script, s.asked)
	s.w.noError(err)
	done := fmt.Sprintf("done-%d.", s.asked)
	s.w.eventually("this succeeds in the lane: "+script, func() bool { return strings.Contains(s.shell.stdout.String(), done) }, &s.shell.stderr)
}

// tell runs a command in the lane's shell itself, and waits for it.
func (s *sharedTree) tell(command string) {
	s.w.t.Helper()
	_, err := fmt.Fprintln(s.input, command)
	s.w.noError(err)
	s.sees("true")
}

// onHost runs a script in the worktree. Under root, what it makes is left open to the lane's account.
func (s *sharedTree) onHost(script string) {
	s.w.t.Helper()
	cmd := s.w.command("sh", "-ec", "umask 0; "+script)
	cmd.Dir = s.worktree
	s.w.must(s.w.finish(cmd))
}

func (s *sharedTree) end() result {
	s.w.t.Helper()
	s.w.noError(s.input.Close())
	ended := s.shell.wait()
	s.w.must(ended)
	return ended
}

func TestRootAndOthersEditAWorktreeThatLiesOverDependencies(t *testing.T) {
	w := newWorld(t, ".gitignore", "deps/\n", "a", "old\n", "held", "old\n", "gone", "old\n", "tool", "exit\n", "dir/sub/b", "old\n",
		".laneward/project.json", projectWith("true", step("mkdir deps; echo layer | tee deps/lib deps/other")))
	s := w.shareTree("e")

	// In each case the lane first looks at the name, so that the overlay remembers it.
	for _, c := range []struct{ before, host, after, file, want string }{
		{"grep old a", "echo host > a.tmp; mv a.tmp a", "grep host a", "a", "host\nlane\n"},
		{"! test -e new", "echo host > new", "grep host new", "new", "host\nlane\n"},
		{"grep old gone", "rm gone", "! test -e gone", "gone", "lane\n"},
		{"grep old dir/sub/b", "mv dir moved; mkdir -p dir/sub; echo host > dir/sub/b", "grep host dir/sub/b", "dir/sub/b", "host\nlane\n"},
		{"grep old moved/sub/b", "chmod 666 moved/sub/b; sed -i s/old/host/ moved/sub/b", "grep host moved/sub/b", "moved/sub/b", "host\nlane\n"},
		{"mkdir -p its/own; echo old > its/own/c", "rm its/own/c; echo host > its/own/c", "grep host its/own/c", "its/own/c", "host\nlane\n"},
		{"grep layer deps/lib", "mkdir deps; echo host > deps/lib", "grep host deps/lib", "deps/lib", "host\nlane\n"},
		{"grep host deps/lib", "rm -r deps", "grep layer deps/lib", "deps/lib", "layer\nlane\n"},
		{"! ./tool", "chmod +x tool", "./tool", "tool", "exit\nlane\n"},
	} {
		s.sees(c.before)
		s.onHost(c.host)
		s.sees(c.after)
		s.sees("echo lane >> " + c.file) // a write may fail while the host is half way through, but must not be lost
		if got := w.read(s.worktree, c.file); got != c.want {
			t.Errorf("after %q, %s has %q", c.host, c.file, got)
		}
	}

	// The lane keeps a file that it has open. A write that would be lost fails, and the person is told.
	s.tell("exec 3< held")
	s.onHost("echo host > held.tmp; mv held.tmp held")
	s.sees("! echo lost >> held")
	s.shell.await(`"held" was changed on the host`)
	s.tell("exec 3<&-")
	s.sees("echo lane >> held")
	if got := w.read(s.worktree, "held"); got != "host\nlane\n" {
		t.Errorf("the file that was open has %q", got)
	}

	// A directory that cannot be watched does not end it.
	if os.Geteuid() != 0 {
		s.onHost("mkdir -m 0 closed; mkdir later; echo old > later/d")
		s.sees("grep old later/d")
		s.onHost("sed -i s/old/host/ later/d; rmdir closed")
		s.sees("grep host later/d")
	}
	if warnings := s.end().stderr; strings.Contains(warnings, "may not reach") {
		t.Error(warnings)
	}

	s = w.shareTree("reads", "--read-only")
	for _, text := range []string{"first", "second"} {
		s.sees("cat a")
		s.onHost("echo " + text + " > a.tmp; mv a.tmp a")
		s.sees("grep " + text + " a && ! touch new")
	}
	s.end()
}
