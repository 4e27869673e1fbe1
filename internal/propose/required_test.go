package propose

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/propose/source/sourcetest"
	"github.com/laneward/laneward/internal/propose/toolchain"
)

// hostWithRustup is a host with no image registry, whose rustup has the toolchains given
// as pairs of name and version. The first is on the PATH.
func hostWithRustup(t *testing.T, toolchains ...string) Host {
	t.Helper()
	home, versions := t.TempDir(), map[string]string{}
	sysroot := func(name string) string {
		return filepath.Join(home, ".rustup/toolchains", name+"-x86_64-unknown-linux-gnu")
	}
	native, err := os.ReadFile("/bin/sh")
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(toolchains, 2) {
		sourcetest.Write(t, sysroot(pair[0]), "bin/rustc", "", "bin/cargo", string(native))
		versions[sysroot(pair[0])] = pair[1]
	}
	run := func(_ context.Context, argv ...string) (string, error) {
		root := strings.TrimSuffix(argv[0], "/bin/rustc")
		if root == "rustc" {
			root = sysroot(toolchains[0])
		}
		if argv[1] == "--version" {
			return "rustc " + versions[root], nil
		}
		return root, nil
	}
	return Host{Toolchains: toolchain.Host{Run: run, Home: home}, HasImage: func(context.Context, string) bool { return false }}
}

func TestAToolchainThatCannotBuildTheProjectIsAProblem(t *testing.T) {
	t.Parallel()
	host := hostWithRustup(t, "1.75", "1.75.0", "stable", "1.90.0", "nightly", "1.93.0", "nightly-2026-01-31", "1.92.0")
	for _, tt := range []struct{ oldest, channel, mounted string }{
		{"1.70", "", "1.75"},
		{"1.80", "", "stable"},
		{"1.80", "1.85", "stable"},
		{"1.91", "", ""},
		{"1.70", "nightly", "nightly"},
		{"1.70", "nightly-2026-01-31", "nightly-2026-01-31"},
		{"1.70", "beta", ""},
	} {
		repo := sourcetest.Repository(t, "src/lib.rs", "#[test]", "Cargo.toml", "[package]\nrust-version = '"+tt.oldest+"'", "rust-toolchain", tt.channel)
		p := proposal(t, repo, host)
		isMounted := strings.Contains(strings.Join(p.Mounts, ""), "/"+tt.mounted+"-x86_64")
		if wantReady := tt.mounted != ""; isMounted != wantReady || p.Found[0].Ready != wantReady {
			t.Errorf("%+v: got the mounts %q and the problems %q", tt, p.Mounts, p.Problems)
		}
	}
}

func TestAJavaDevcontainerGetsMaven(t *testing.T) {
	t.Parallel()
	for image, want := range map[string]string{"example.test/devcontainers/java:21": "maven", "maven:3-eclipse-temurin-21": ""} {
		repo := sourcetest.Repository(t, "pom.xml", "<project/>", ".devcontainer.json", `{"image": "`+image+`"}`)
		got := proposal(t, repo, hostWith()).Project.Image
		if got.Base != image || strings.Join(got.Packages, " ") != want {
			t.Errorf("%s: got %+v", image, got)
		}
	}
}
