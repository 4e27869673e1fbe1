package rust

import (
	"maps"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/laneward/laneward/internal/propose/language"
	"github.com/laneward/laneward/internal/propose/source"
	"github.com/laneward/laneward/internal/util/lazyregexp"
	"github.com/laneward/laneward/internal/util/lists"
)

// cratePackages gives the system packages that a crate's build script needs. A -sys crate
// that compiles its own copy of a C library needs only the compiler, and is not listed.
var cratePackages = map[string]string{
	"pkg-config": "pkg-config", "system-deps": "pkg-config", "cmake": "cmake make g++", "autotools": "autoconf automake libtool make",
	"bindgen": "libclang-dev", "cxx": "g++", "link-cplusplus": "g++", "nasm-rs": "nasm",
	"prost-build": "protobuf-compiler libprotobuf-dev", "openssl-src": "make perl", "jemalloc-sys": "make", "tikv-jemalloc-sys": "make",
	"openssl-sys": "pkg-config libssl-dev", "libsqlite3-sys": "pkg-config libsqlite3-dev", "pq-sys": "pkg-config libpq-dev",
	"mysqlclient-sys": "pkg-config default-libmysqlclient-dev", "rdkafka-sys": "g++ make zlib1g-dev", "librocksdb-sys": "g++ libclang-dev",
	"libdbus-sys": "pkg-config libdbus-1-dev", "libudev-sys": "pkg-config libudev-dev", "alsa-sys": "pkg-config libasound2-dev",
	"libsystemd-sys": "pkg-config libsystemd-dev", "gpgme-sys": "pkg-config libgpgme-dev", "libxml": "pkg-config libxml2-dev",
	"yeslogic-fontconfig-sys": "pkg-config libfontconfig-dev", "glib-sys": "pkg-config libglib2.0-dev",
	"gtk-sys": "pkg-config libgtk-3-dev", "gtk4-sys": "pkg-config libgtk-4-dev", "webkit2gtk-sys": "pkg-config libwebkit2gtk-4.1-dev",
	"sdl2-sys": "libsdl2-dev", "pcap": "libpcap-dev", "zmq-sys": "g++", "pyo3-ffi": "python3-dev",
}

// usualDependency gives, for a crate that manifests name, the one of cratePackages that it
// brings by default. It serves a project with no lock file, which would list both.
var usualDependency = map[string]string{
	"openssl": "openssl-sys", "native-tls": "openssl-sys", "tokio-native-tls": "openssl-sys", "hyper-tls": "openssl-sys",
	"reqwest": "openssl-sys", "git2": "openssl-sys", "curl": "openssl-sys", "ssh2": "openssl-sys",
	"rusqlite": "libsqlite3-sys", "rdkafka": "rdkafka-sys", "rocksdb": "librocksdb-sys", "dbus": "libdbus-sys", "udev": "libudev-sys",
	"alsa": "alsa-sys", "cpal": "alsa-sys", "rodio": "alsa-sys", "glib": "glib-sys", "gtk": "gtk-sys", "gtk4": "gtk4-sys", "sdl2": "sdl2-sys",
	"zmq": "zmq-sys", "pyo3": "pyo3-ffi", "tonic-build": "prost-build", "jemallocator": "jemalloc-sys", "tikv-jemallocator": "tikv-jemalloc-sys",
}

// drivers gives the server that a driver is for. The features of sqlx and diesel have these names too.
var drivers = map[string]language.Server{
	"postgres": language.Postgres, "tokio-postgres": language.Postgres, "mysql": language.MySQL, "mysql_async": language.MySQL, "redis": language.Redis, "fred": language.Redis,
}

var (
	lockedCrate = lazyregexp.New(`(?m)^name = "(.+)"$`)
	// otherLinker matches a linker or compiler cache that cargo's settings ask for. Its package has the same name.
	otherLinker = lazyregexp.New(`(?m)^[^#\n]*?(?:fuse-ld=|(?:linker|rustc-wrapper)\s*=\s*["'])(?:/usr/bin/)?(mold|lld|clang|sccache)\b`)
)

// addCrateNeeds adds the system packages and the servers that the crates' dependencies need.
func addCrateNeeds(r *language.Recipe, dir source.Dir, crates []source.Dir) {
	var direct, all []string
	for _, crate := range crates {
		var manifest map[string]any
		_ = crate.Decode("Cargo.toml", toml.Unmarshal, &manifest) // cargo reports it
		direct = append(direct, cargoDependencies(manifest)...)
	}
	r.AddDrivers(drivers, direct)
	r.ReportTestcontainers(dir, dir.PathOf("Cargo.toml"), ".rs", direct...)
	if slices.Contains(direct, "sqlx") {
		addCheckedQueries(r, dir, crates)
	}
	if !dir.Has("Cargo.lock") {
		for _, name := range direct {
			all = append(all, name, usualDependency[name])
		}
	}
	for _, m := range lockedCrate.FindAllStringSubmatch(dir.Text("Cargo.lock"), -1) {
		all = append(all, m[1])
	}

	r.Packages = language.CCompiler // rustc links with it
	if slices.Contains(direct, "cc") {
		r.Packages = language.CompilerFor(dir)
	}
	for _, name := range all {
		r.Packages = lists.AppendNew(r.Packages, strings.Fields(cratePackages[name])...)
	}
	for _, m := range otherLinker.FindAllStringSubmatch(cargoConfig(dir), -1) {
		r.Packages = lists.AppendNew(r.Packages, m[1])
	}
}

// addCheckedQueries lets the macros of sqlx compile. They check each query against
// the database of DATABASE_URL, which is empty in a lane, or else against the answers saved in .sqlx.
func addCheckedQueries(r *language.Recipe, dir source.Dir, crates []source.Dir) {
	isUsed := func(macro string) bool { return len(dir.FilesWith(".rs", macro)) > 0 }
	switch {
	case slices.ContainsFunc(crates, func(crate source.Dir) bool { return crate.Sub(".sqlx").Exists() }):
		r.SetEnv("SQLX_OFFLINE", "true")
	case slices.ContainsFunc([]string{"query!(", "query_as!(", "query_scalar!("}, isUsed):
		r.Problems = append(r.Problems, dir.PathOf("Cargo.toml")+" compiles only against its database's schema; run cargo sqlx prepare and commit .sqlx, or set database.migrate")
	}
}

// cargoDependencies returns the crates that a table of a manifest depends on, for any
// purpose and target. For sqlx and diesel it adds their features, which choose the driver.
func cargoDependencies(table map[string]any) (names []string) {
	for _, key := range slices.Sorted(maps.Keys(table)) {
		inner, _ := table[key].(map[string]any)
		if !strings.HasSuffix(key, "dependencies") {
			names = append(names, cargoDependencies(inner)...)
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(inner)) {
			details, _ := inner[name].(map[string]any)
			if renamed, ok := details["package"].(string); ok {
				name = renamed
			}
			names = append(names, name)
			features, _ := details["features"].([]any)
			for _, feature := range features {
				if text, ok := feature.(string); ok && (name == "sqlx" || name == "diesel") {
					names = append(names, text)
				}
			}
		}
	}
	return names
}
