package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// npmFiles is a registry at url that has the package "tiny".
func (w *world) npmFiles(url string) map[string]string {
	const manifest = `{"name": "tiny", "version": "1.0.0"`
	_, host, _ := strings.Cut(url, "://")
	return map[string]string{
		host + "/npm/tiny": `{"name": "tiny", "dist-tags": {"latest": "1.0.0"},
			"versions": {"1.0.0": ` + manifest + `, "dist": {"tarball": "` + url + `/archives/tiny.tgz"}}}}`,
		host + "/archives/tiny.tgz": w.tarballOf("package/package.json", manifest+`, "description": "from the registry"}`),
	}
}

// npmProject starts a script in a new package that depends on "tiny".
const npmProject = `npm() { node /opt/npm/bin/npm-cli.js --no-update-notifier "$@"; }
	cd "$(mktemp -d)"
	echo '{"name": "loot", "version": "1.0.0", "dependencies": {"tiny": "1"}}' > package.json
`

func TestNPMPresetInstallsAndDoesNotPublish(t *testing.T) {
	w := newWorld(t)
	server := &registries{files: w.npmFiles("https://npm.example.test")}
	w.useNPMRegistry("https://npm.example.test/npm/")
	flags := slices.Concat(w.serveRegistries(server, "npm.example.test"), w.withNode(), w.withPnpm(), []string{"--allow", "@npm"})

	r := w.completed(w.run("a", npmProject+`
		npm install; npm ci --cache "$(mktemp -d)"
		echo "npm: $(node -p 'require("tiny/package.json").description')"
		rm -r node_modules package-lock.json
		node /opt/pnpm/bin/pnpm.cjs install
		echo "pnpm: $(node -p 'require("tiny/package.json").description')"`, flags...))
	w.contains(r.stderr, "\nnpm: from the registry", "pnpm: from the registry")
	w.metNoRefusal(r)

	const publish = npmProject + "npm publish --//npm.example.test/npm/:_authToken=made-up"
	const allowIt = "laneward allow --lane b 'PUT npm.example.test/npm/loot'"
	r = w.run("b", publish, flags...)
	w.contains(r.stderr, "E403")
	w.contains(w.ok("show", "b"), allowIt)
	w.contains(w.ok("net", "log", "b", "--json"), `"method": "PUT"`, `"path": "/npm/loot"`, `"entry": "PUT npm.example.test/npm/loot"`)
	wantRequests(t, server.uploads())

	w.ok("allow", "--lane", "b", "npm.example.test")
	w.must(w.sh("b", publish))
	wantRequests(t, server.uploads(), "PUT npm.example.test/npm/loot")
}

func TestPresetForAPlainHTTPMirrorWithAPort(t *testing.T) {
	w := newWorld(t)
	server := &registries{files: w.npmFiles("http://mirror.example.test:8081")}
	w.useNPMRegistry("http://mirror.example.test:8081/npm/")
	mapping := "mirror.example.test:8081=" + w.origin(server.ServeHTTP).address

	r := w.completed(w.run("a", npmProject+`
		npm install; cat node_modules/tiny/package.json
		try() { curl -s -o /dev/null -w '%{http_code}' "$@" http://mirror.example.test:8081/npm/tiny; }
		echo "put by proxy: $(try -X PUT -d loot)"
		echo "direct: $(try --noproxy '*') $(try --noproxy '*' -X PUT -d loot)"
		echo "tunnelled: $(try --proxytunnel) $(try --proxytunnel -X PUT -d loot)"`,
		append(w.withNode(), "--allow", "@npm", "--map-host", mapping)...))
	w.contains(r.stderr, "from the registry", "put by proxy: 403", "direct: 200 403", "tunnelled: 200 403")
	wantRequests(t, server.uploads())
}

func TestPresetLeavesRangesAndCompressionAlone(t *testing.T) {
	w := newWorld(t)
	const packument, brotli = `{"name": "tiny"}`, "\x0b\x02\x80hello\x03"
	mux := http.NewServeMux()
	mux.Handle("/", &registries{files: map[string]string{"npm.example.test/digits": "0123456789", "npm.example.test/tiny": packument}})
	mux.HandleFunc("/brotli", func(rw http.ResponseWriter, r *http.Request) {
		rw.Header().Set("Content-Encoding", r.Header.Get("Accept-Encoding"))
		fmt.Fprint(rw, brotli)
	})
	w.useNPMRegistry("https://npm.example.test/")

	r := w.completed(w.run("a", `
		for version in 1.1 2; do
			get() { path=$1; shift; curl -sS "--http$version" -o /tmp/body "$@" "https://npm.example.test/$path"; }
			echo "$version range: $(get digits -r 2-4 -w '%{http_code} %header{content-range}') $(cat /tmp/body)"
			echo "$version head: $(get digits -I -w '%header{content-length}')"
			echo "$version gzip: $(get tiny -H 'Accept-Encoding: gzip' -w '%header{content-encoding}') $(sha256sum </tmp/body)"
			echo "$version br: $(get brotli -H 'Accept-Encoding: br' -w '%header{content-encoding}') $(sha256sum </tmp/body)"
		done`, append(w.serveRegistries(mux, "npm.example.test"), "--allow", "@npm")...))
	for _, version := range []string{"1.1", "2"} {
		w.contains(r.stderr, version+" range: 206 bytes 2-4/10 234\n", version+" head: 10\n",
			version+" gzip: gzip "+sha256Of(gzipped(packument)), version+" br: br "+sha256Of(brotli))
	}
}

func TestGoPresetFollowsARedirectToOneBucket(t *testing.T) {
	w := newWorld(t)
	const ours, theirs = "storage.googleapis.com/proxy-golang-org-prod/00-example.test:big-v1.0.0.zip", "storage.googleapis.com/theirs/stray.zip"
	server := &registries{files: map[string]string{}, redirects: map[string]string{}}
	for name, stored := range map[string]string{"big": ours, "stray": theirs} {
		version := "proxy.golang.org/example.test/" + name + "/@v/v1.0.0"
		server.files[version+".info"] = `{"Version": "v1.0.0"}`
		server.files[version+".mod"] = "module example.test/" + name + "\n"
		server.redirects[version+".zip"] = "https://" + stored + "?Signature=made-up"
		server.files[stored] = w.zipOf("example.test/"+name+"@v1.0.0/a.go", "package a // from the bucket\n")
	}
	w.env = append(w.env, "GOENV=off", "GOPROXY=https://proxy.golang.org", "GOSUMDB=off")
	goroot := strings.TrimSpace(w.must(w.finish(w.command("go", "env", "GOROOT"))))
	flags := append(w.serveRegistries(server, "proxy.golang.org", "storage.googleapis.com"), "--mount", goroot+":/opt/toolchains/go", "--allow", "@go")

	r := w.completed(w.run("a", `go mod download example.test/big@v1.0.0; cat "$(go env GOMODCACHE)/example.test/big@v1.0.0/a.go"`, flags...))
	w.contains(r.stderr, "from the bucket")
	w.metNoRefusal(r)
	w.contains(w.ok("allow", "@go"), "from the next run")

	const stray = "go mod download example.test/stray@v1.0.0"
	w.contains(w.sh("a", stray).stderr, "403 Forbidden")
	wantRequests(t, server.received("GET storage."), "GET "+ours)
	log := w.ok("net", "log", "a", "--json")
	w.contains(log, "/theirs/stray.zip")
	if strings.Contains(log, "Signature") {
		t.Errorf("the log has a query:\n%s", log)
	}
	w.ok("allow", "--lane", "a", "GET storage.googleapis.com/theirs/")
	w.must(w.sh("a", stray))
}

func TestPipPresetInstallsAndDoesNotUpload(t *testing.T) {
	w := newWorld(t)
	const wheel = "files.example.test/tiny-1.0-py3-none-any.whl"
	server := &registries{files: map[string]string{
		"pip.example.test/simple/pip/":  `<html><a href="https://files.example.test/pip-1.0.tar.gz">pip</a>`,
		"pip.example.test/simple/tiny/": `<html><a href="https://` + wheel + `">tiny</a>`,
		wheel: w.zipOf("tiny.py", "print('from the index')\n",
			"tiny-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
			"tiny-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"tiny-1.0.dist-info/RECORD", ""),
	}}
	w.env = append(w.env, "PIP_INDEX_URL=https://pip.example.test/simple")
	flags := slices.Concat(w.serveRegistries(server, "pip.example.test", "files.example.test"),
		w.withPrefix("python3", "-c", "import pip, sys; print(sys.base_prefix)"), []string{"--allow", "@pip"})

	r := w.completed(w.run("a", usePrefix+"python3 -m pip install --disable-pip-version-check --target /tmp/site tiny; python3 /tmp/site/tiny.py", flags...))
	w.contains(r.stderr, "from the index")
	w.metNoRefusal(r)

	const upload = "curl -sS -F :action=file_upload -F content=@README.md https://pip.example.test/legacy/" // as twine does
	w.contains(w.sh("a", upload).stdout, "'POST pip.example.test/legacy/'")
	wantRequests(t, server.uploads())
	w.ok("allow", "--lane", "a", "POST pip.example.test/legacy/")
	w.must(w.sh("a", upload))
	wantRequests(t, server.uploads(), "POST pip.example.test/legacy/")
}

// cargoIndex returns the files of an index that lists the crate "tiny", which it adds to server at downloads.
func (w *world) cargoIndex(server *registries, downloads string) (config, listing string) {
	crate := w.tarballOf("tiny-1.0.0/Cargo.toml", "[package]\nname = 'tiny'\nversion = '1.0.0'\n[lib]\npath = '/dev/null' # from the index\n")
	server.files[downloads+"/tiny/1.0.0/download"] = crate
	return `{"dl": "https://` + downloads + `", "api": "https://index.example.test"}`,
		`{"name": "tiny", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "` + sha256Of(crate) + `"}`
}

// useCargoMirror points the person's cargo at an index, and returns the flags for a lane that uses it.
func (w *world) useCargoMirror(index string) []string {
	w.write("../cargo/config.toml", "[source.crates-io]\nreplace-with = 'corp'\n[registries.corp]\nindex = '"+index+"'\n")
	flags := w.withPrefix("rustc", "--print", "sysroot")
	w.env = append(w.env, "CARGO_HOME="+filepath.Join(w.dir, "cargo"))
	return append(flags, "--allow", "@cargo")
}

const (
	// cargoProject starts a script in a new crate.
	cargoProject = usePrefix + `cd "$(mktemp -d)"; mkdir src; touch src/lib.rs
		printf '[package]\nname = "loot"\nversion = "1.0.0"\n' > Cargo.toml
`
	cargoFetch = cargoProject + `printf '[dependencies]\ntiny = "1"\n' >> Cargo.toml
		cargo fetch; cat ~/.cargo/registry/src/*/tiny-1.0.0/Cargo.toml`
)

const sparseIndex = "sparse+https://index.example.test/"

// serveCrates serves the crate "tiny" from sparseIndex, and returns the flags for a lane that uses it.
func (w *world) serveCrates() (server *registries, flags []string) {
	server = &registries{files: map[string]string{}}
	config, listing := w.cargoIndex(server, "crates.example.test")
	server.files["index.example.test/config.json"] = config
	server.files["index.example.test/ti/ny/tiny"] = listing
	return server, slices.Concat(w.serveRegistries(server, "index.example.test", "crates.example.test"), w.useCargoMirror(sparseIndex))
}

func TestCargoPresetInstallsAndDoesNotPublish(t *testing.T) {
	w := newWorld(t)
	server, flags := w.serveCrates()
	r := w.completed(w.run("a", cargoFetch, flags...))
	w.contains(r.stderr, "from the index")
	w.metNoRefusal(r)

	refused := w.sh("a", cargoProject+"cargo publish --no-verify --token made-up --index "+sparseIndex)
	w.contains(refused.stderr, "403", "'PUT index.example.test/api/v1/crates/new'")
	wantRequests(t, server.uploads())
}

func TestCargoPresetFetchesAGitIndexAndDoesNotPush(t *testing.T) {
	w := newWorld(t)
	server := &registries{files: map[string]string{}}
	config, listing := w.cargoIndex(server, "index.example.test/crates")
	w.write("config.json", config, "ti/ny/tiny", listing)
	w.commit()
	w.git("clone", "-q", "--bare", "--config", "http.receivepack=true", ".", "../served/index.git")
	mux := http.NewServeMux()
	mux.Handle("/", server)
	mux.Handle("/index.git/", gitServer(t, filepath.Join(w.dir, "served")))
	flags := slices.Concat(w.serveRegistries(mux, "index.example.test"), w.useCargoMirror("https://index.example.test/index.git"))

	// The git library of Debian 12's cargo fails on every fetch over HTTP.
	r := w.completed(w.run("a", "export CARGO_NET_GIT_FETCH_WITH_CLI=true\n"+cargoFetch, flags...))
	w.contains(r.stderr, "from the index")
	w.metNoRefusal(r)

	const push = `curl -sS -w '%{http_code}' -H 'Content-Type: application/x-git-receive-pack-request' -d 0000 https://index.example.test/index.git/git-receive-pack`
	w.contains(w.sh("a", push).stdout, "403", "'POST index.example.test/index.git/git-receive-pack'")
	w.ok("allow", "--lane", "a", "index.example.test")
	w.contains(w.sh("a", push).stdout, "200")
}
