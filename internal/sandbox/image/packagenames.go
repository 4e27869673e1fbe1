package image

import (
	"cmp"
	"strings"
)

// otherNames gives what Fedora and Alpine call Debian's packages of compilers and common headers.
// A project's settings can then list Debian's names, whichever distribution each person's image is of.
var otherNames = map[string]map[string]string{
	"dnf": {
		"libc6-dev": "glibc-devel", "g++": "gcc-c++", "pkg-config": "pkgconf-pkg-config",
		"zlib1g-dev": "zlib-devel", "libssl-dev": "openssl-devel", "libsqlite3-dev": "sqlite-devel", "libpq-dev": "libpq-devel",
		"libffi-dev": "libffi-devel", "libxml2-dev": "libxml2-devel", "libzstd-dev": "libzstd-devel", "libcurl4-openssl-dev": "libcurl-devel",
		"python3-dev": "python3-devel", "python3-venv": "python3", "default-jdk-headless": "java-devel",
		"postgresql-client": "postgresql", "mariadb-client": "mariadb",
	},
	"apk": {
		"libc6-dev": "musl-dev", "pkg-config": "pkgconf",
		"zlib1g-dev": "zlib-dev", "libssl-dev": "openssl-dev", "libsqlite3-dev": "sqlite-dev",
		"libzstd-dev": "zstd-dev", "libcurl4-openssl-dev": "curl-dev",
		"python3-venv": "python3", "default-jdk-headless": "java-jdk",
	},
}

// namesFor returns packages under the names that a package manager has for them.
func namesFor(manager string, packages []string) (names []string) {
	for _, name := range packages {
		names = append(names, cmp.Or(otherNames[manager][name], name))
	}
	return names
}

// namesVariable returns the variable in which install.sh gets the names for a package manager.
func namesVariable(manager string, packages []string) string {
	return strings.ToUpper(manager) + "_PACKAGES=" + strings.Join(namesFor(manager, packages), " ")
}
