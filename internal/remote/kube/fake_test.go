package kube

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

var cluster = Cluster{Context: "test", Namespace: "lanes"}

// A fakeKubectl is the directory of a shell script that stands in for kubectl.
type fakeKubectl string

// newKubectl puts a kubectl on PATH that records its arguments and runs script.
// The script finds the command in $3, and its own directory in $dir.
func newKubectl(t *testing.T, script string) fakeKubectl {
	t.Helper()
	dir := t.TempDir()
	script = "#!/bin/sh\ndir=${0%/*}\necho \"KUBERC=$KUBERC $*\" >>\"$dir/calls\"\n" + script
	must(t, os.WriteFile(filepath.Join(dir, "kubectl"), []byte(script), 0o700))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	return fakeKubectl(dir)
}

func (f fakeKubectl) write(t *testing.T, name, text string) {
	t.Helper()
	must(t, os.WriteFile(filepath.Join(string(f), name), []byte(text), 0o600))
}

func (f fakeKubectl) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(string(f), name))
	return strings.TrimSpace(string(text))
}

func (f fakeKubectl) calls() []string { return strings.Split(f.read("calls"), "\n") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantError checks that err or its hint says want.
func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if said := fmt.Sprint(err, "\n", fault.HintOf(err)); err == nil || !strings.Contains(said, want) {
		t.Errorf("got %s\nwant an error with %q", said, want)
	}
}
