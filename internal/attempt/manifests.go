package attempt

import (
	"slices"
	"strings"
)

// manifests match the base names of the files that decide what setup downloads to HOME.
// A Makefile or CMakeLists.txt is not one: what those fetch goes to the worktree.
var manifests = []string{
	"go.mod", "go.sum", "go.work",
	"package.json", "package-lock.json", "npm-shrinkwrap.json", ".npmrc",
	"pnpm-lock.yaml", "pnpm-workspace.yaml", "yarn.lock", ".yarnrc", ".yarnrc.yml", "bun.lock", "bun.lockb", "bunfig.toml",
	"pyproject.toml", "requirements*.txt", "setup.py", "setup.cfg", "uv.lock", "uv.toml", "poetry.lock", "poetry.toml", "Pipfile.lock",
	"Cargo.toml", "Cargo.lock", "rust-toolchain", "rust-toolchain.toml",
	"pom.xml", "extensions.xml", "maven-wrapper.properties",
	"*.gradle", "*.gradle.kts", "gradle.properties", "gradle-wrapper.properties", "*.versions.toml", "gradle.lockfile",
	"conanfile.*", "conan.lock", "vcpkg.json",
	"Gemfile.lock", "composer.lock",
}

// isManifest reports whether a file with that base name decides what setup downloads.
// A name that is missing from the list only costs time, because setup still runs in
// every lane.
func isManifest(base string) bool {
	return slices.ContainsFunc(manifests, func(pattern string) bool {
		start, end, isPattern := strings.Cut(pattern, "*")
		if !isPattern {
			return base == pattern
		}
		return strings.HasPrefix(base, start) && strings.HasSuffix(base, end)
	})
}
