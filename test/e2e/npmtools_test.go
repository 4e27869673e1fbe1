package e2e

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/test/prereq"
)

func TestNPMPresetYieldsToTheProjectAndStandsInForThePublicRegistry(t *testing.T) {
	w := newWorld(t)
	server := &registries{files: w.npmFiles("https://npm.example.test")}
	maps.Copy(server.files, w.npmFiles("https://own.example.test"))
	server.files["npm.example.test/npm/tiny/-/tiny-1.0.0.tgz"] = "from the mirror"
	w.useNPMRegistry("https://npm.example.test/npm/")
	flags := slices.Concat(w.serveRegistries(server, "npm.example.test", "own.example.test"), w.withNode(), w.withPnpm(),
		[]string{"--allow", "@npm"})

	const install = npmProject + `pnpm() { node /opt/pnpm/bin/pnpm.cjs "$@"; }
		install() { echo "registry=$1" > .npmrc; rm -rf node_modules; npm install --no-package-lock && rm -r node_modules && pnpm install --no-lockfile; }
`
	r := w.completed(w.run("a", install+`
		install https://registry.npmjs.org/
		echo "a lock file's URL: $(curl -sSL https://registry.yarnpkg.com/tiny/-/tiny-1.0.0.tgz)"
		echo "store: $(cd /workspace; pnpm store path)"`, flags...))
	w.contains(r.stderr, "a lock file's URL: from the mirror", "store: /home/lane/")
	w.metNoRefusal(r)

	const fromOwn = install + "install https://own.example.test/npm/"
	w.contains(w.sh("a", fromOwn).stderr, "403")
	wantRequests(t, server.received("GET own."))
	w.ok("allow", "--lane", "a", "GET own.example.test")
	w.must(w.sh("a", fromOwn))
	if got := server.received("GET own.example.test/npm/tiny"); len(got) != 2 {
		t.Errorf("npm and pnpm must each ask the project's registry, which got %q", got)
	}
}

func TestNodeGypFindsTheHeadersOfTheLanesNode(t *testing.T) {
	w := newWorld(t)
	node := strings.TrimSpace(w.must(w.finish(w.command("node", "-p", "process.execPath"))))
	headers := filepath.Join(node, "../../include/node")
	if !exists(headers) {
		prereq.Missing(t, "there are no headers in %s", headers)
	}
	flags := append(w.withNode(), "--mount", headers+":/opt/toolchains/node/include/node")

	r := w.completed(w.run("a", `set -e
		node "$(find -L /opt/npm -name node-gyp.js -path '*/node-gyp/bin/*')" install --ensure
		ls "$HOME/.cache/node-gyp/$(node -p process.versions.node)/include/node/node_api.h"`, flags...))
	w.metNoRefusal(r)
}
