package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
)

func TestEnvFilesAreMasked(t *testing.T) {
	w := newWorld(t, ".gitignore", ".env\n.env.local\n", "packages/api/index.js", "",
		".laneward/project.json", `{"version": 1, "env": {"visible": ["FLAGS"]},
			"checks": {"lane": [{"name": "env", "command": ["grep", "-q", "PORT=3000", ".env"]}]}}`)
	w.write(
		".env", "\ufeffPORT=3000\r\nexport A=s3cr3t-1$9Q\r\nB=s3cr3t-2#s3cr3t-3\r\nC=s3cr3t-4 # s3cr3t-5\r\nD-E=1\r\n\r\n"+
			"KEY=\"-----BEGIN\r\ns3cr3t-6\r\n-----END\"\r\nF=${HOST_VAR}\r\nDEBUG=true\r\nFLAGS=new-search,dark\r\n",
		".env.local", "LOCAL=s3cr3t-7\n", "packages/api/.env", "NESTED=s3cr3t-8\n")
	w.env = append(w.env, "HOST_VAR=s3cr3t-9")

	r := w.completed(w.run("a", "cat .env .env.local packages/api/.env; test -z \"$(git status -s)\""))
	w.contains(r.stderr, "PORT=3000", "D-E=1", "DEBUG=true", "export A=", "KEY=", "LOCAL=", "NESTED=", "laneward trust")
	if len(r.Changed) != 0 {
		t.Errorf("a masked file is a change: %v", r.Changed)
	}
	w.nowhere("a", "s3cr3t", "new-search")

	w.ok("trust")
	w.contains(w.completed(w.run("b", "cat .env")).stderr, "FLAGS=new-search,dark")
}

func TestNoEnvFileMeansNoPhantom(t *testing.T) {
	w := newWorld(t)
	w.completed(w.run("a", `test "$(ls -A | xargs)" = ".git README.md src"`))
}

func TestTrackedEnvFile(t *testing.T) {
	w := newWorld(t, "src/.env.test", "KEY=committed-value # for tests\n", ".env", "KEY=committed-value\n",
		".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "env", "command": ["sh", "-c", "grep -q committed-value */.env.test"]}]}}`)
	r := w.completed(w.run("a", `mv src lib; echo MORE=1 >> .env`, "--own", "."))
	w.contains(r.stderr, "committed in .env (a secret in KEY)", "git history")
	w.ok("apply", "a")
	if got := w.read(w.repo, "lib/.env.test") + w.read(w.repo, ".env"); got != "KEY=committed-value # for tests\nKEY=committed-value\nMORE=1\n" {
		t.Errorf("applied %q", got)
	}
	w.commit()

	w.write(".env", "KEY=s3cr3t\nMORE=1\n")
	r = w.failed(w.run("b", "cat .env; echo MORE=2 >> .env", "--own", "lib"), lane.KindOwnership, ".env")
	w.contains(r.stderr, "KEY=laneward-masked-KEY")
	w.nowhere("b", "s3cr3t")
	if r := w.laneward("apply", "--force", "b"); r.code != 2 || w.read(w.repo, ".env") != "KEY=s3cr3t\nMORE=1\n" {
		t.Errorf("placeholders replaced the real file\n%s", r)
	}
}

func TestCopiedFilesStayOutOfABundle(t *testing.T) {
	w := newWorld(t, ".gitignore", "local.properties\n",
		".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "build", "command": ["grep", "password", "local.properties"]}]}}`)
	w.write("local.properties", "sdk.dir=/opt/sdk\nstore.password=s3cr3t-4471\n")
	w.configure(`{"version": 1, "copy": ["local.properties"]}`)
	w.completed(w.run("a", "cat local.properties; echo b > src/b", "--own", "src"))
	if text := w.inBundle(w.bundle("a")); strings.Contains(text, "s3cr3t") || strings.Contains(text, "/opt/sdk") {
		t.Errorf("the bundle holds the copied file:\n%s", text)
	}

	w.completed(w.run("b", "cp local.properties src/notes", "--own", "src"))
	if r := w.laneward("bundle", "b", "-o", filepath.Join(t.TempDir(), "b")); r.code != 2 || !strings.Contains(r.stderr, "src/notes") {
		t.Error(r)
	}
}
