package guest

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTheImagesRustToolchainIsLinked(t *testing.T) {
	home := t.TempDir()
	link := filepath.Join(home, "link")
	if err := linkRustToolchain(home, link); err != nil {
		t.Fatalf("an image without rustup: %v", err)
	}
	const name = "1.85.1-x86_64-unknown-linux-gnu"
	if err := os.WriteFile(filepath.Join(home, "settings.toml"), []byte("version = \"12\"\ndefault_toolchain = \""+name+"\"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for range 2 { // an image may be built from a lane image
		if err := linkRustToolchain(home, link); err != nil {
			t.Fatal(err)
		}
	}
	if target, err := os.Readlink(link); target != filepath.Join(home, "toolchains", name) {
		t.Errorf("the link leads to %q: %v", target, err)
	}
}
