package e2e

import (
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// The dependency's script must run in the install step, and the workspace's own on each lane's sources.
func TestInitSplitsAWorkspaceWithInstallScripts(t *testing.T) {
	const built = `{"name": "built", "version": "1.0.0", "scripts": {"postinstall": "node -p 'Math.random()' > stamp"}}`
	archive := npmArchive(t, map[string]string{"package.json": built})
	w := newWorld(t,
		"package.json", `{"workspaces": ["packages/*"], "dependencies": {"built": "1.0.0"},
			"scripts": {"prepare": "cp src/word word.out", "test": "sh src/test.sh"}}`,
		"package-lock.json", `{"lockfileVersion": 3, "packages": {
			"": {"workspaces": ["packages/*"], "dependencies": {"built": "1.0.0"}},
			"packages/a": {"version": "1.0.0", "bin": {"say": "say.out"}}, "node_modules/a": {"resolved": "packages/a", "link": true},
			"node_modules/built": {"version": "1.0.0", "hasInstallScript": true,
				"resolved": "http://packages.example.test/built.tgz", "integrity": "`+integrity(archive)+`"}}}`,
		"packages/a/package.json", `{"name": "a", "version": "1.0.0", "bin": {"say": "say.out"}, "scripts": {"prepare": "cp say.sh say.out"}}`,
		"packages/a/say.sh", "#!/bin/sh\necho hello\n",
		"src/word", "hello\n", "src/test.sh", `test "$(say)" = "$(cat word.out)" && test -s node_modules/built/stamp && for m in packages/*; do test -L node_modules/${m#*/} || exit; done`+"\n",
		".gitignore", "node_modules\n*.out\n")
	w.env = append(w.env, "npm_config_registry=http://packages.example.test/", "npm_config_update_notifier=false")
	w.initWithMounts(packageOrigin(t, map[string][]byte{"/built.tgz": archive}))

	// The agent of the first lane adds a member, which its checks must find linked.
	const stamp = "cp node_modules/built/stamp src/stamp; "
	w.completed(w.run("member", stamp+`mkdir packages/b && echo '{"name": "b"}' > packages/b/package.json && npm install`, "--own", "."))
	w.failed(w.run("word", stamp+"echo goodbye > src/word", "--own", "src"), lane.KindCheck, "test")
	first, second := w.must(w.sh("member", "cat src/stamp")), w.must(w.sh("word", "cat src/stamp"))
	if first == "" || first != second {
		t.Errorf("the lanes do not share one run of the dependency's script: %q and %q", first, second)
	}
}
