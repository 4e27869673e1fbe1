package language

import "testing"

func TestRust(t *testing.T) {
	for name, tt := range map[string]struct {
		files          []string
		want, versions string
	}{
		"locked": {
			[]string{"Cargo.toml", "[package]\nrust-version = '1.80'", "Cargo.lock", "", ".gitignore", "/target"},
			"cargo fetch --locked; test: cargo test --workspace --locked", ">=1.80",
		},
		"pinned": {
			[]string{"Cargo.toml", "[package]\nrust-version.workspace = true", "rust-toolchain.toml", "[toolchain]\nchannel = '1.84.1'"},
			"mkdir -p target; cargo fetch; test: cargo test --workspace", "1.84.1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := recipeOf(t, readRust, tt.files...)
			if got := commandsOf(r); got != tt.want || string(r.Versions) != tt.versions {
				t.Errorf("got  %s, on %q\nwant %s, on %q", got, r.Versions, tt.want, tt.versions)
			}
		})
	}
}
