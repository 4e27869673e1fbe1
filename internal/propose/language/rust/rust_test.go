package rust

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/propose/language/languagetest"
)

func TestRustCommands(t *testing.T) {
	t.Parallel()
	locked := languagetest.Read(t, read, "Cargo.toml", "", "Cargo.lock", "", ".gitignore", "/target")
	if got, want := languagetest.Commands(locked), "cargo fetch --locked; test: cargo test --workspace --locked"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got, want := languagetest.Commands(languagetest.Read(t, read, "Cargo.toml", "")), "mkdir -p target; cargo fetch; test: cargo test --workspace"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestRustVersions(t *testing.T) {
	for want, files := range map[string][]string{
		">=1.70 in rust:1":  {"Cargo.toml", "[package]\nrust-version = '1.70'"},
		">=1.85 in rust:1":  {"Cargo.toml", "[workspace.package]\nrust-version = '1.70'", "a/Cargo.toml", "[package]\nedition = '2024'"},
		"1.80 in rust:1.80": {"Cargo.toml", "", ".tool-versions", "rust 1.80"},
		"1.84.1 in rust:1.84.1, the image's": {
			"Cargo.toml", "[package]\nrust-version.workspace = true", "rust-toolchain.toml", "[toolchain]\nchannel = '1.84.1'\ncomponents = ['clippy']",
		},
		" in rust:1, the image's":                     {"Cargo.toml", "", "rust-toolchain", "stable\r\n"},
		" in rust:1, the image's, or not a release":   {"Cargo.toml", "", "rust-toolchain", "nightly-2026-01-31"},
		"1.65 in rust:1.65, the image's, a git index": {"Cargo.toml", "", "rust-toolchain", "1.65"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := languagetest.Read(t, read, files...)
			got := fmt.Sprintf("%s in rust:%s", r.Versions, r.Tag)
			if r.Env["RUSTUP_TOOLCHAIN"] == layout.RustToolchain {
				got += ", the image's"
			}
			if r.Toolchain != nil {
				got += ", or not a release"
			}
			if slices.Contains(r.Domains, "GET,HEAD github.com/rust-lang/crates.io-index") {
				got += ", a git index"
			}
			if got != want {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestRustSystemPackages(t *testing.T) {
	for want, files := range map[string][]string{
		"":                       {"Cargo.toml", "[dependencies]\nreqwest = '1'", "Cargo.lock", "name = \"rustls\"\n"},
		" pkg-config libssl-dev": {"Cargo.toml", "", "Cargo.lock", "[[package]]\r\nname = \"openssl-sys\"\r\n"},
		" pkg-config libsqlite3-dev": {
			"Cargo.toml", "[workspace]", "db/Cargo.toml", "[target.'cfg(unix)'.dev-dependencies]\nsql = { package = 'rusqlite' }",
		},
		" g++":        {"Cargo.toml", "[build-dependencies]\ncc = '1'", "src/glue.cpp", ""},
		" clang mold": {"Cargo.toml", "", ".cargo/config.toml", "linker = 'clang'\nrustflags = ['-Clink-arg=-fuse-ld=mold']\n# -fuse-ld=lld"},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			if got := strings.Join(languagetest.Read(t, read, files...).Packages, " "); got != "gcc libc6-dev"+want {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestCratesThatCargoLeavesOut(t *testing.T) {
	t.Parallel()
	lone := languagetest.Read(t, read, "Cargo.toml", "[package]", "derive/Cargo.toml", "", "derive/inner/Cargo.toml", "", "fuzz/Cargo.toml", "", "examples/a/Cargo.toml", "")
	if !slices.Equal(lone.Nested, []string{"derive"}) {
		t.Errorf("below a lone package, the projects are %q", lone.Nested)
	}
	workspace := languagetest.Read(t, read, "Cargo.toml", "[workspace]\nexclude = ['wasm/']", "Cargo.lock", "",
		"a/Cargo.toml", "", "wasm/Cargo.toml", "", "own/Cargo.toml", "[workspace]")
	if len(workspace.Nested) > 0 || len(workspace.Notes) != 2 || !strings.HasPrefix(workspace.Notes[0], "own ") || !strings.HasPrefix(workspace.Notes[1], "wasm ") {
		t.Errorf("a workspace has the projects %q and the notes %q", workspace.Nested, workspace.Notes)
	}
}

func TestRustSourcesAndServers(t *testing.T) {
	t.Parallel()
	r := languagetest.Read(t, read, "Cargo.toml", `[dependencies]
a = { git = "https://code.example.test/a.git", rev = "1" }
# b = { git = "https://unused.example.test/b.git" }
sqlx = { version = "0.8", features = ["postgres"] }
redis = "1"`, ".cargo/config.toml", "[registries.corp]\nindex = 'sparse+https://index.example.test/'")
	got := fmt.Sprint(r.Domains, r.Servers)
	if want := "[GET,HEAD code.example.test POST code.example.test/a.git/git-upload-pack GET,HEAD index.example.test] [redis postgres]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
