package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/lane"
	"github.com/laneward/laneward/internal/removal"
	"github.com/laneward/laneward/internal/sandbox/image"
)

func TestGC(t *testing.T) {
	w := newWorld(t)
	lanes := filepath.Dir(filepath.Dir(w.report(w.laneward("add", "kept", "--json")).Worktree))
	create := func(labels ...string) string {
		return strings.TrimSpace(w.ok(append(append([]string{"podman", "create", "--network=none"}, labels...), "localhost/laneward-base", "true")...))
	}
	orphan, foreign := create("--label=dev.laneward.home="+w.homeID(), "--label=dev.laneward.lane=gone"), create()
	defer w.ok("podman", "rm", foreign)
	running := w.background("run", "busy", "--", "sh", "-c", "echo started; sleep 600")
	running.await("started")
	if err := os.MkdirAll(filepath.Join(lanes, "unknown/work"), 0o755); err != nil {
		t.Fatal(err)
	}

	w.contains(w.ok("gc"), "kept "+lanes+"/unknown")
	if w.laneward("podman", "container", "exists", orphan).code != 1 || w.show("busy").Status != lane.Running || !exists(lanes, "unknown") {
		t.Error("gc must remove the orphan container and nothing else")
	}
	w.ok("gc", "--force")
	if exists(lanes, "unknown") || !exists(lanes, "kept/work/README.md") {
		t.Error("gc --force must remove the unknown directory and no lane")
	}
}

func (w *world) du() removal.Usage { return decode[removal.Usage](w, w.ok("du", "--json")) }

// onDisk returns what du(1) says that the lanes and caches take.
func (w *world) onDisk() int64 {
	data := filepath.Join(w.dir, "state")
	if os.Geteuid() == 0 {
		data = w.dataDir()
	}
	kib, err := strconv.ParseInt(strings.Fields(w.script(data, "du -skc cache lanes | tail -1"))[0], 10, 64)
	check(w.t, err)
	return kib << 10
}

// bytesOf adds up the items for the world's repository.
func (w *world) bytesOf(items []removal.Item) (bytes int64) {
	for _, item := range items {
		if item.Repository == w.repo {
			bytes += item.Bytes
		}
	}
	return bytes
}

func TestCachesGrowLinearlyAndGCFreesThem(t *testing.T) {
	const (
		download, changes = 2 << 20, 4
		// fetch keeps each dependency in a cache in HOME, and unpacks it into the tree, as npm does.
		fetch = `#!/bin/sh -e
			mkdir -p ~/.npm/_cacache deps
			for d in $(cat package-lock.json); do
				test -e ~/.npm/_cacache/$d || head -c 2097152 /dev/urandom >~/.npm/_cacache/$d
				cp ~/.npm/_cacache/$d deps
			done`
	)
	for name, c := range map[string]struct {
		settings, title string
		// copies is how often a layer holds each download.
		copies int64
	}{
		"install": {`{"install": [{"command": ["./fetch"], "inputs": ["fetch", "package-lock.json"]}]}`, "install ./fetch", 2},
		"setup":   {`{"setup": [["./fetch"]]}`, "setup's downloads", 1},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, ".gitignore", "deps\n", "fetch", fetch, ".laneward/project.json", c.settings)
			lockFile := ""
			for i := range changes {
				lockFile += fmt.Sprintln(i)
				w.write("package-lock.json", lockFile)
				w.commit()
				w.completed(w.run("a", fmt.Sprint("test -s deps/0 -a -s deps/", i)))
				if i < changes-1 {
					w.ok("rm", "--force", "a")
				}
			}

			// The earlier layers share every download with the one that the lane needs.
			before := w.onDisk()
			collected := decode[removal.Collected](w, w.ok("gc", "--json"))
			layers := slices.DeleteFunc(slices.Clone(collected.Removed), func(item removal.Item) bool { return !strings.HasPrefix(item.Name, c.title) })
			freed := w.bytesOf(collected.Removed)
			if len(layers) != changes-1 || freed != before-w.onDisk() || freed > download/4 {
				t.Errorf("%d bytes have gone, and gc says: %+v", before-w.onDisk(), collected)
			}
			if again := w.sh("a", "test -s deps/0"); again.code != 0 || again.stderr != "" {
				t.Errorf("the lane lost its layer\n%s", again)
			}

			w.ok("rm", "--force", "a")
			before, sum := w.onDisk(), c.copies*changes*download
			if took := before + freed; took < sum || took > sum+download/2 {
				t.Errorf("the caches took %d bytes for %d of dependencies", took, sum)
			}
			promised := w.bytesOf(slices.DeleteFunc(w.du().Items, func(item removal.Item) bool { return !item.Freeable }))
			w.contains(w.ok("gc"), "removed "+c.title, " in "+w.repo+": ", "freed ")
			if left := w.onDisk(); promised != before-left || left > 16<<10 {
				t.Errorf("du promised %d of %d bytes, and gc left %d", promised, before, left)
			}
		})
	}
}

func TestGCRemovesAnImageOnceNoStateNeedsIt(t *testing.T) {
	w := newWorld(t)
	base := w.buildImage(`RUN printf '%s\n' '#!/bin/sh' ': >/var/lib/apt/lists/x_Packages' >/usr/local/bin/apt-get && chmod +x /usr/local/bin/apt-get`)
	w.write(".laneward/project.json", `{"image": {"base": "`+base+`", "packages": ["make"]}}`)
	w.completed(w.run("a", "true"))
	_, record := w.unpack(w.bundle("a"))
	layer := record.RunConfig.Image.ID
	isThere := func(name string) bool { return w.laneward("podman", "image", "exists", name).code == 0 }

	// A lane of another state directory has the same image, and has not run yet.
	other := *w
	other.env = append(slices.Clone(w.env), "LANEWARD_HOME="+filepath.Join(w.dir, "other"))
	t.Cleanup(other.removeLanes)
	other.ok("add", "b")
	w.ok("rm", "--force", "a")
	// This is what a process leaves that is killed at an image's first use.
	left := "laneward-first-use-" + layer[:12]
	w.ok("podman", "create", "--name="+left, "--label=dev.laneward.first-use="+layer, "--network=none", layer, "true")
	w.ok("gc")
	if w.laneward("podman", "container", "exists", left).code != 1 || !isThere(layer) {
		t.Error("gc must remove the container, and keep the image of the other state's lane")
	}
	w.contains(w.ok("du"), "a lane in "+filepath.Join(w.dir, "other")+" needs it")

	other.ok("rm", "--force", "b")
	w.ok("gc")
	w.eventually("the image is gone", func() bool { return !isThere(layer) }) // another test's gc may be removing it
	for _, name := range []string{base, image.DefaultBase, image.DefaultDatabase} {
		if !isThere(name) {
			t.Errorf("gc removed %s", name)
		}
	}
}
