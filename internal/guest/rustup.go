package guest

import (
	"os"
	"path/filepath"
	"regexp"
)

var rustupDefault = regexp.MustCompile(`(?m)^default_toolchain\s*=\s*["']([^"']+)`)

// linkRustToolchain makes link lead to the default toolchain of the image's rustup, if it has one.
// With RUSTUP_TOOLCHAIN set to link, rustup uses that toolchain whatever a project's
// rust-toolchain file says, and so does not try to install another in the read-only image.
func linkRustToolchain(rustupHome, link string) error {
	settings, _ := os.ReadFile(filepath.Join(rustupHome, "settings.toml")) // most images have none
	name := rustupDefault.FindSubmatch(settings)
	if name == nil {
		return nil
	}
	return replaceWithLink(filepath.Join(rustupHome, "toolchains", string(name[1])), link)
}
