package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/config"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/propose"
)

// packageOrigin serves files on loopback, and returns the address to map a registry to.
func packageOrigin(t *testing.T, files map[string][]byte) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, ok := files[r.URL.Path]; ok {
			_, _ = w.Write(body)
			return
		}
		http.NotFound(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// initWithMounts runs init for a person whose registry is at origin.
func (w *world) initWithMounts(origin string) {
	w.t.Helper()
	w.configure(`{"map_hosts": ["packages.example.test:80=` + origin + `"]}`)
	if p := decode[propose.Proposal](w, w.ok("init", "--json")); p.Project.Image.Base != "" {
		w.t.Fatalf("this test needs a toolchain from its makers on the PATH: %q", p.Notes)
	}
	if project := w.read(w.repo, config.ProjectFile); strings.Contains(project, "toolchains") {
		w.t.Errorf("a mount is in the repository's file:\n%s", project)
	}
}

func TestInitGo(t *testing.T) {
	const module, source, goMod = "example.test/answer@v1.0.0/", "package answer\n\nconst Is = 42\n", "module example.test/answer\n"
	var archive bytes.Buffer
	z := zip.NewWriter(&archive)
	for name, content := range map[string]string{"answer.go": source, "go.mod": goMod} {
		f, err := z.Create(module + name)
		if err == nil {
			_, err = f.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	line := func(name, content string) string {
		return fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(content)), name)
	}
	h1 := func(lines string) string {
		sum := sha256.Sum256([]byte(lines))
		return "h1:" + base64.StdEncoding.EncodeToString(sum[:])
	}
	// With no test file, go test builds the package but not the testing library, which would take a minute.
	w := newWorld(t,
		"go.mod", "module example.test/app\r\n\r\ngo 1.21\r\n\r\nrequire example.test/answer v1.0.0\r\n",
		"go.sum", "example.test/answer v1.0.0 "+h1(line(module+"answer.go", source)+line(module+"go.mod", goMod))+
			"\nexample.test/answer v1.0.0/go.mod "+h1(line("go.mod", goMod))+"\n",
		"src/app.go", "package app\n\nimport \"example.test/answer\"\n\nvar N int = answer.Is\n")
	w.env = append(w.env, "GOENV=off", "GOPROXY=http://packages.example.test", "GOSUMDB=off")
	w.initWithMounts(packageOrigin(t, map[string][]byte{
		"/example.test/answer/@v/v1.0.0.info": []byte(`{"Version": "v1.0.0"}`),
		"/example.test/answer/@v/v1.0.0.mod":  []byte(goMod),
		"/example.test/answer/@v/v1.0.0.zip":  archive.Bytes(),
	}))

	r := w.completed(w.run("good", "echo 'var M = N' >> src/app.go; go build ./...", "--own", "src"))
	if len(r.Checks) != 1 || r.Checks[0].Status != lane.CheckPassed {
		t.Errorf("the check did not run\n%s", r)
	}
	w.failed(w.run("bad", "echo 'var S string = N' >> src/app.go", "--own", "src"), lane.KindCheck, "test")
}

// npmArchive packs files, which are contents by name, as a registry serves a package.
func npmArchive(t *testing.T, files map[string]string) []byte {
	var archive bytes.Buffer
	gz := gzip.NewWriter(&archive)
	tw := tar.NewWriter(gz)
	for name, content := range files {
		err := tw.WriteHeader(&tar.Header{Name: "package/" + name, Mode: 0o644, Size: int64(len(content))})
		if err == nil {
			_, err = tw.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(tw.Close(), gz.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

// integrity returns the checksum of an archive as a lock file of npm has it.
func integrity(archive []byte) string {
	sum := sha512.Sum512(archive)
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

func TestInitNode(t *testing.T) {
	archive := npmArchive(t, map[string]string{"package.json": `{"name": "answer", "version": "1.0.0"}`, "index.js": "module.exports = 42"})
	// There is no .gitignore, so only the proposal keeps node_modules out of the verdict.
	w := newWorld(t,
		"package.json", "\ufeff{\r\n"+`"dependencies": {"answer": "1.0.0"}, "scripts": {"test": "node src/test.js"}`+"\r\n}\r\n",
		"package-lock.json", `{"lockfileVersion": 3, "packages": {"": {"dependencies": {"answer": "1.0.0"}}, "node_modules/answer": {"version": "1.0.0",
			"resolved": "http://packages.example.test/answer.tgz", "integrity": "`+integrity(archive)+`"}}}`,
		"src/test.js", "require('assert').equal(require('answer'), 42)\n")
	w.env = append(w.env, "npm_config_registry=http://packages.example.test/", "npm_config_update_notifier=false")
	origin := packageOrigin(t, map[string][]byte{"/answer.tgz": archive})
	w.initWithMounts(origin)

	r := w.completed(w.run("good", "npm test; npx --version; echo b > src/b.txt", "--own", "src"))
	if len(r.Checks) != 1 || r.Checks[0].Status != lane.CheckPassed || len(r.Changed) != 1 {
		t.Errorf("want one passed check and one change\n%s", r)
	}
	file := filepath.Join(w.dir, "good.lane.tar.gz")
	w.contains(w.ok("bundle", "good", "-o", file), "--toolchains")
	if r := w.laneward("replay", file); r.code != 1 || !strings.Contains(r.stdout, "--toolchains") {
		t.Errorf("a replay had Node without the flag\n%s", r)
	}
	w.ok("replay", file, "--toolchains", "--map-host", "packages.example.test:80="+origin)
	w.failed(w.run("bad", "sed -i s/42/43/ src/test.js", "--own", "src"), lane.KindCheck, "test")
}

func TestInitWritesOnlyWhatWasAsked(t *testing.T) {
	w := newWorld(t)
	personal := filepath.Join(w.dir, "config/laneward/config.json")
	w.contains(w.ok("init"), "found no project")
	w.completed(w.run("plain", "echo b > src/b.txt", "--own", "src"))

	minimal := w.read(w.repo, config.ProjectFile)
	w.write("go.mod", "module example.test/app\n")
	if r := w.laneward("init"); r.code != 2 || !strings.Contains(r.stderr, "--force") {
		t.Error(r)
	}
	w.contains(w.ok("init", "--dry-run", "--force"), `"@go"`, "commit go.mod", "/opt/toolchains/go")
	if exists(personal) {
		t.Error("a refusal or a dry run wrote the person's file")
	}
	w.ok("init", "--mounts-only")
	w.contains(w.read(personal), "/opt/toolchains/go")
	if now := w.read(w.repo, config.ProjectFile); now != minimal {
		t.Errorf("the file changed without --force:\n%s", now)
	}
	w.ok("init", "--force")
	w.contains(w.read(w.repo, config.ProjectFile), `["go", "mod", "download"]`)

	w.repo = filepath.Join(w.dir, "no-repository")
	if err := os.Mkdir(w.repo, 0o755); err != nil {
		t.Fatal(err)
	}
	if r := w.laneward("init"); r.code != 2 || !strings.Contains(r.stderr, "not in a git repository") || exists(w.repo, ".laneward") {
		t.Error(r)
	}
}
