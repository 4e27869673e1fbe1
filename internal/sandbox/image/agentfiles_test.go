package image

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/laneward/laneward/internal/sandbox/mounts"
)

func testAgent(t *testing.T) (_ agentFiles, dir string) {
	dir = t.TempDir()
	writeTestFile(t, dir+"/package/main.js", "main", 0o600)
	writeTestFile(t, dir+"/node", "node", 0o700)
	writeTestFile(t, dir+"/outside/login", "secret", 0o600)
	if err := os.Symlink("../outside", dir+"/package/link"); err != nil {
		t.Fatal(err)
	}
	return agentFiles{
		mounts:  []mounts.Mount{{Source: dir + "/package", Target: "/opt/toolchains/a/lib"}, {Source: dir + "/node", Target: "/opt/toolchains/a/node"}},
		scripts: map[string]string{"/opt/toolchains/a/bin/a": "launch"},
	}, dir
}

func TestAgentArchiveFollowsNoLink(t *testing.T) {
	files, _ := testAgent(t)
	var archive bytes.Buffer
	if err := files.writeArchive(t.Context(), &archive); err != nil {
		t.Fatal(err)
	}
	var got []string
	r := tar.NewReader(&archive)
	for header, err := r.Next(); err == nil; header, err = r.Next() {
		content, _ := io.ReadAll(r)
		got = append(got, fmt.Sprintf("%s %o %s%s", header.Name, header.Mode, header.Linkname, content))
	}
	want := []string{
		"opt/toolchains/a/lib 755 ", "opt/toolchains/a/lib/link 755 ../outside", "opt/toolchains/a/lib/main.js 644 main",
		"opt/toolchains/a/node 755 node", "opt/toolchains/a/bin/a 755 launch",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if bins := files.bins(); !slices.Equal(bins, []string{"/opt/toolchains/a/bin"}) {
		t.Errorf("the PATH gets %q", bins)
	}
}

func TestAgentStampFollowsTheFiles(t *testing.T) {
	files, dir := testAgent(t)
	stamp := func() string {
		sum, err := files.stamp()
		if err != nil {
			t.Fatal(err)
		}
		return sum
	}
	first := stamp()
	writeTestFile(t, filepath.Join(dir, "outside/login"), "another secret", 0o600)
	if stamp() != first {
		t.Error("a file beyond a link changed the stamp")
	}
	writeTestFile(t, filepath.Join(dir, "package/main.js"), "a new version", 0o600)
	if stamp() == first {
		t.Error("a new version kept the stamp")
	}
}

func TestAgentFilesStayAmongTheToolchains(t *testing.T) {
	for _, target := range []string{"/usr/bin/git", "/opt/toolchains/../laneward/bin/git", "relative", ""} {
		if _, err := (agentFiles{scripts: map[string]string{target: ""}}).stamp(); err == nil {
			t.Errorf("%q was accepted", target)
		}
	}
}

func writeTestFile(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		t.Fatal(err)
	}
}
