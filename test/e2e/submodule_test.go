package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

// addSubmodule commits a new repository, which holds files, as a submodule of the one in parent.
func (w *world) addSubmodule(parent, path string, files ...string) {
	w.t.Helper()
	origin := *w
	origin.repo = filepath.Join(w.dir, "origin-of-"+filepath.Base(path))
	origin.write(files...)
	origin.git("init", "-q", "-b", "main")
	origin.commit()
	w.git("-C", parent, "-c", "protocol.file.allow=always", "submodule", "-q", "add", origin.repo, path)
	w.git("-C", parent, "commit", "-qm", "add "+path)
}

// worldWithSubmodules has a check that compares src/a.txt with a file in a nested
// submodule, and that passes if that file is absent.
func worldWithSubmodules(t *testing.T) *world {
	w := newWorld(t, "check", "#!/bin/sh -e\ntest ! -e lib/suite/want || { git -C lib/suite log -1; grep -qf lib/suite/want src/a.txt; }\n",
		".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["./check"]}]}}`)
	w.addSubmodule(".", "lib", "lib.c", "1\n", ".gitignore", "*.o\n.env\n")
	w.addSubmodule("lib", "suite", "want", "a\n")
	w.commit()
	return w
}

func TestRootAndOthersHaveSubmodules(t *testing.T) {
	w := worldWithSubmodules(t)
	w.write("lib/.env", "API_TOKEN=made-up-value-of-the-library\n")
	r := w.completed(w.run("a", `echo more >> src/a.txt; touch lib/lib.o
		git submodule update --init --recursive; git submodule status --recursive; git diff --stat; git -C lib log --oneline
		test "$(git status --porcelain)" = " M src/a.txt"
		test -z "$(git -C lib/suite status --porcelain)"
		cat lib/.env .git/modules/lib/config`, "--own", "src"))
	w.contains(r.stderr, " "+w.git("rev-parse", "HEAD:lib")+" lib (", " lib/suite (", "add suite", "API_TOKEN=")
	if strings.Contains(r.stderr, "made-up-value") || strings.Contains(r.stderr, "origin-of") || len(r.EmptySubmodules)+len(r.Refusals) > 0 {
		t.Error(r)
	}

	w.ok("exec", "a", "--", "sh", "-c", "echo made-up-value-of-the-library > src/leak")
	w.ok("check", "a")
	w.refused("API_TOKEN", "bundle", "a", "-o", "../a.tar.gz")

	r = w.failed(w.run("a", "echo b | tee src/a.txt lib/suite/want; git -C lib commit -am fix || true", "--own", "."),
		lane.KindOwnership, "lib/suite/want is inside the submodule lib/suite")
	w.failed(r, lane.KindGit, "commit")
	w.contains(w.ok("show", "a"), "lib/suite/want is inside the submodule lib/suite")
	w.contains(w.ok("diff", "a"), "+++ b/lib/suite/want")
	w.refused("inside a submodule", "apply", "--force", "a")
	w.refused("lib/suite/want", "rm", "a")
}

func TestABugThatOnlyASubmoduleFinds(t *testing.T) {
	w := worldWithSubmodules(t)
	w.failed(w.run("a", "echo b > src/a.txt", "--own", "src"), lane.KindCheck, "test")
	if r := w.elsewhere().replay(0, w.bundle("a")); !r.Same {
		t.Error(r)
	}

	w.git("-C", "lib", "submodule", "-q", "deinit", "suite")
	w.elsewhere().refused("lib/suite is not initialised", "replay", w.bundle("a", "--thin"), "--checkout", w.repo)
	r := w.completed(w.run("b", "echo b > src/a.txt", "--own", "src"))
	w.contains(r.stderr, "lib/suite is not initialised", "git -C lib submodule update --init --recursive -- suite")
	if !slices.Equal(r.EmptySubmodules, []string{"lib/suite"}) {
		t.Error(r)
	}
	w.contains(w.ok("show", "b"), "! submodule  empty in a lane")
}
