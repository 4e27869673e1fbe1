package language

import (
	"slices"
	"strings"

	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// libraryNames gives, for each Debian package with headers, the names by which
// builds ask for it: after -l, of pkg-config, and of CMake's find_package.
var libraryNames = map[string]string{
	"check":                "check",
	"libarchive-dev":       "archive libarchive",
	"libasound2-dev":       "asound alsa",
	"libboost-dev":         "boost",
	"libbz2-dev":           "bz2 bzip2",
	"libcmocka-dev":        "cmocka",
	"libcurl4-openssl-dev": "curl libcurl",
	"libeigen3-dev":        "eigen3",
	"libevent-dev":         "event libevent",
	"libexpat1-dev":        "expat",
	"libffi-dev":           "ffi libffi",
	"libfmt-dev":           "fmt",
	"libgit2-dev":          "git2 libgit2",
	"libglib2.0-dev":       "glib-2.0",
	"libgmock-dev":         "gtest gmock",
	"libgmp-dev":           "gmp",
	"libicu-dev":           "icu icuuc icu-uc",
	"libjpeg-dev":          "jpeg libjpeg",
	"liblz4-dev":           "lz4 liblz4",
	"liblzma-dev":          "lzma liblzma",
	"libmagic-dev":         "magic libmagic",
	"libncurses-dev":       "curses ncurses ncursesw",
	"libpcap-dev":          "pcap libpcap",
	"libpcre2-dev":         "pcre2-8 libpcre2-8",
	"libpng-dev":           "png libpng",
	"libpq-dev":            "pq libpq postgresql",
	"libreadline-dev":      "readline",
	"libseccomp-dev":       "seccomp libseccomp",
	"libsodium-dev":        "sodium libsodium",
	"libsqlite3-dev":       "sqlite3",
	"libssl-dev":           "ssl crypto openssl libssl libcrypto",
	"libsystemd-dev":       "systemd libsystemd",
	"libusb-1.0-0-dev":     "usb-1.0 libusb-1.0",
	"libuv1-dev":           "uv libuv",
	"libvips-dev":          "vips",
	"libx11-dev":           "x11",
	"libxml2-dev":          "xml2 libxml2 libxml-2.0",
	"libyaml-dev":          "yaml yaml-0.1",
	"libzmq3-dev":          "zmq libzmq",
	"libzstd-dev":          "zstd libzstd",
	"pkg-config":           "pkgconfig",
	"zlib1g-dev":           "z zlib",
}

var (
	// libraryMention matches -lNAME, find_package(NAME, and a line that runs pkg-config, with its arguments.
	libraryMention = lazyregexp.New(`(?i)(?:^|[\s=])-l([\w.-]+)|find_package\s*\(\s*(\w+)|(?:pkg[-_]config|pkg_check_modules)(.*)`)
	libraryName    = lazyregexp.New(`\w[\w.-]*`)
)

// LinkedPackages returns the packages of the well-known libraries that a build file, or a line of one, asks for.
func LinkedPackages(text string) (packages []string) {
	for _, mention := range libraryMention.FindAllStringSubmatch(text, -1) {
		if mention[3] != "" {
			packages = lists.AppendNew(packages, "pkg-config")
		}
		for _, name := range libraryName.FindAllString(strings.Join(mention[1:], " "), -1) {
			if found := packageOfLibrary(name); found != "" {
				packages = lists.AppendNew(packages, found)
			}
		}
	}
	return packages
}

func packageOfLibrary(name string) string {
	for found, names := range libraryNames {
		if slices.Contains(strings.Fields(names), strings.ToLower(name)) {
			return found
		}
	}
	return ""
}
