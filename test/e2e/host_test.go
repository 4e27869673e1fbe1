package e2e

import (
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/home"
	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/sandbox/engine"
)

// homeID is the label of this world's containers.
func (w *world) homeID() string {
	var dirs home.Dirs
	for _, entry := range w.env {
		if state, ok := strings.CutPrefix(entry, "LANEWARD_HOME="); ok {
			dirs.State = state
		}
	}
	return dirs.ID()
}

// dataDir is where root's lanes of this world are kept.
func (w *world) dataDir() string { return filepath.Join(home.SystemLanes, w.homeID()) }

func (w *world) awaitNoContainers() {
	w.t.Helper()
	w.eventually("no container is left", func() bool {
		r := w.laneward("podman", "ps", "--all", "--quiet", "--filter", "label=dev.laneward.home="+w.homeID())
		return r.code == 0 && r.stdout == ""
	})
}

// An origin is a web server on loopback that a lane reaches as origin.example.test.
type origin struct {
	address  string
	requests atomic.Int32
}

func (w *world) origin(handler http.HandlerFunc) *origin {
	o := new(origin)
	server := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		o.requests.Add(1)
		handler(rw, r)
	}))
	w.t.Cleanup(server.Close)
	o.address = server.Listener.Addr().String()
	return o
}

func hello(rw http.ResponseWriter, _ *http.Request) {
	_, _ = io.WriteString(rw, "hello from the origin\n")
}

func (o *origin) mapping() string { return "origin.example.test:80=" + o.address }

// flags allow the origin, and add more.
func (o *origin) flags(more ...string) []string {
	return append([]string{"--allow", "origin.example.test", "--map-host", o.mapping()}, more...)
}

// checkOwnedByCaller fails the test if anything in dir is another user's.
func (w *world) checkOwnedByCaller(dir string) {
	w.t.Helper()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		var stat syscall.Stat_t
		if err == nil && (syscall.Lstat(path, &stat) != nil || int(stat.Uid) != os.Geteuid()) {
			w.t.Errorf("%s belongs to uid %d", path, stat.Uid)
		}
		return err
	})
	if err != nil {
		w.t.Error(err)
	}
}

func TestLongHome(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "setup": [["sh", "-c", "echo x > ~/download"]]}`)
	state := filepath.Join(w.dir, strings.Repeat("long näme ", 15), "state")
	w.env = append(w.env, "LANEWARD_HOME="+state)
	r := w.completed(w.run("a", "rm ~/download; echo b > src/b; git remote -v || true", "--own", "src"))
	if len(r.Refusals) != 1 {
		t.Errorf("the shim's report did not arrive\n%s", r)
	}
	w.ok("rm", "--force", "a")
	if exists(filepath.Dir(r.Worktree)) {
		t.Error("the lane's directory is left")
	}
}

func TestImageWithItsOwnUser(t *testing.T) {
	w := newWorld(t,
		".laneward/project.json", `{"version": 1, "image": {"containerfile": ".laneward/Containerfile"}}`,
		".laneward/Containerfile", `FROM localhost/laneward-base:latest
RUN echo app:x:4242:4242::/home/app:/bin/sh >> /etc/passwd && mkdir -p /opt/vendor/bin && cp /usr/bin/git /opt/vendor/bin/git && cp /usr/bin/git /usr/local/bin/git
ENV HOME=/home/app FROM_IMAGE=yes GOPATH=/go PATH=/opt/vendor/bin:$PATH
USER app
VOLUME /data
ENTRYPOINT ["false"]
`)
	untrusted := w.completed(w.run("untrusted", `test -z "$FROM_IMAGE"`))
	w.contains(untrusted.stderr, "laneward trust")

	w.ok("trust")
	r := w.completed(w.run("a", `test "$FROM_IMAGE $HOME $GOPATH" = "yes /home/lane "; mkdir -m 500 src/d ~/d; echo b > src/b; git status -s`, "--own", "src"))
	w.checkOwnedByCaller(r.Worktree)
	for _, git := range []string{"git", "/opt/vendor/bin/git", "/usr/local/bin/git", "/usr/bin/git", "/bin/git"} {
		if got := w.sh("a", git+" commit"); got.code != 86 {
			t.Errorf("%s is not the shim\n%s", git, got)
		}
	}
	if again := w.completed(w.run("b", "true")); strings.Contains(again.stderr, "building") || strings.Contains(again.stderr, "to the image") {
		t.Errorf("the image was not cached\n%s", again)
	}
}

func TestImageWithNothingInIt(t *testing.T) {
	w := newWorld(t,
		".laneward/project.json", `{"version": 1, "image": {"containerfile": ".laneward/Containerfile"}}`,
		".laneward/Containerfile", "FROM scratch\nCOPY Containerfile /\n")
	w.ok("trust")
	w.ok("add", "a")
	if r := w.laneward("exec", "a", "--", "git", "commit"); r.code != 86 {
		t.Error(r)
	}
	w.contains(w.laneward("exec", "a", "--", "git", "status").stderr, "no git")
}

// Run by root, this is root's own repository under a private directory.
func TestRootAndOthersRunUnprivileged(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1,
		"setup": [["sh", "-c", "test -e ~/download || echo x > ~/download"]],
		"checks": {"lane": [{"name": "test", "command": ["test", "-s", "src/b"]}]}}`)
	w.write("../tools/tool", "#!/bin/sh\necho from the tool\n", "../precious", "x")
	if err := os.Chmod(w.dir, 0o700); err != nil {
		t.Fatal(err)
	}
	running := w.background("run", "a", "--json", "--own", "src", "--mount", "../tools:/mnt/tools", "--", "sh", "-ec",
		"/mnt/tools/tool > src/b; ln -s "+w.dir+"/precious src/link; git status -s; echo started; until test -e src/go; do sleep 0.0"+w.marker()+"; done; rm src/go")
	running.await("started")
	pids := w.marked()
	for _, pid := range pids {
		if status, err := os.ReadFile("/proc/" + pid + "/status"); err == nil && strings.Contains(string(status), "\nUid:\t0\t") {
			t.Errorf("process %s of the lane is root on the host", pid)
		}
	}
	worktree := w.show("a").Worktree
	if err := os.WriteFile(filepath.Join(worktree, "src/go"), nil, 0o644); err != nil || len(pids) == 0 {
		t.Fatalf("found processes %v, %v", pids, err)
	}

	r := w.completed(w.report(running.wait()))
	if os.Geteuid() == 0 && !strings.HasPrefix(r.Worktree, home.System+"/") || !slices.Equal(r.Changed, []string{"src/b", "src/link"}) || r.Checks[0].Status != lane.CheckPassed {
		t.Error(r)
	}
	w.must(w.sh("a", "test -L src/link")) // lends the worktree with the link in it
	w.checkOwnedByCaller(worktree)
	w.checkOwnedByCaller(filepath.Join(w.dir, "precious"))
	w.git("-C", worktree, "add", "-A")
	w.git("-C", worktree, "commit", "-m", "by the person")
	w.git("merge", "lane/a")
	w.contains(w.read(w.repo, "src/b"), "from the tool")
	w.ok("rm", "a")
}

func TestRootAndOthersNeverStartOnVFS(t *testing.T) {
	needContainers(t)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "CONTAINERS_STORAGE_CONF"} {
		t.Setenv(name, "")
	}
	e := &engine.Engine{UID: os.Geteuid(), GID: os.Getegid(), Home: t.TempDir()}
	needed := e.WouldPickVFS(t.Context())
	if _, err := e.Command(t.Context(), "info"); err != nil {
		t.Fatal(err)
	}
	if conf, _ := os.ReadFile(e.StorageConf()); strings.Contains(string(conf), `"overlay"`) != needed {
		t.Errorf("storage.conf holds %q; one was needed: %t", conf, needed)
	}
}

func TestDoctor(t *testing.T) {
	w := newWorld(t)
	w.contains(w.ok("doctor"), "✓ podman", "✓ sandbox")
	w.env = append(w.env, "PATH="+t.TempDir())
	r := w.laneward("doctor")
	w.contains(r.stdout, "✗ podman", "fix: ")
	if r.code != 1 {
		t.Error(r)
	}
	w.env = environment(w.dir)
}
