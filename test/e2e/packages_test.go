package e2e

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/sandbox/image"
)

// buildImage builds an image that no other test has, from the default one and further steps.
func (w *world) buildImage(steps string) (name string) {
	w.t.Helper()
	name = w.newImageName()
	build := w.command("laneward", "podman", "build", "--quiet", "--layers=false", "--network=none", "--tag", name, "-")
	build.Stdin = strings.NewReader("FROM " + image.DefaultBase + "\nLABEL name=" + name + "\n" + steps)
	w.must(w.finish(build))
	w.t.Cleanup(func() { // the images that are made from it inherit its label
		made := strings.Fields(w.ok("podman", "images", "--quiet", "--filter=label=name="+name))
		w.laneward(append([]string{"podman", "rmi", "--force", "--ignore"}, made...)...)
	})
	return name
}

func TestPackagesJoinTheDefaultImage(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"image": {"packages": ["make"]},
		"checks": {"lane": [{"name": "make", "command": ["make", "--version"]}]}}`)
	w.completed(w.run("a", "make --version >src/a.txt", "--own", "src"))
	if again := w.sh("a", "make --version"); again.code != 0 || strings.Contains(again.stderr, "installing") {
		t.Errorf("the layer was not reused\n%s", again)
	}
}

func TestThePackageManagerOfAProjectsImageGetsOnlyTheGate(t *testing.T) {
	w := newWorld(t)
	mirror, other := w.origin(hello), w.origin(hello)
	// This apt-get records what it can see and reach.
	name := w.buildImage(`RUN printf '%s\n' '#!/bin/sh' \
 'case $* in *update) : >/var/lib/apt/lists/x_Packages; exit ;; *no-such*) curl -so /dev/null http://other.example.test/; echo "Reading the lists"; echo "E: Unable to locate package no-such"; exit 100 ;; esac' \
 'echo "Unpacking it"; exec >/seen 2>&1; env; echo "asked for $*"' \
 'curl -fsS http://mirror.example.test/ && echo reached the mirror' \
 'getent hosts mirror.example.test' \
 'curl -fsS --noproxy "*" http://` + other.address + `/' \
 'curl -fsS --noproxy "" http://` + other.address + `/' \
 'curl -fsS http://other.example.test/; true' >/usr/local/bin/apt-get && chmod +x /usr/local/bin/apt-get`)
	secret := rand.Text()
	w.env = append(w.env, "HTTPS_PROXY=http://me:"+secret+"@"+w.origin(hello).address, "SOME_TOKEN="+secret)
	w.configure(`{"allowed_domains": ["mirror.example.test"],
		"map_hosts": ["mirror.example.test:80=` + mirror.address + `", "other.example.test:80=` + other.address + `"]}`)

	w.write(".laneward/project.json", `{"image": {"base": "`+name+`", "packages": ["no-such"]}}`)
	failed := w.laneward("add", "a")
	if failed.code != 2 {
		t.Errorf("want a refusal\n%s", failed)
	}
	w.contains(failed.stderr, "Reading the lists", "E: Unable to locate package no-such; the gate refused other.example.test:80")

	w.write(".laneward/project.json", `{"image": {"base": "`+name+`", "packages": ["g++"]}}`)
	seen := w.completed(w.run("a", "cat /seen")).stderr
	w.contains(seen, "installing g++", "--no-remove g++", "reached the mirror")
	if strings.Contains(seen, "Unpacking it") {
		t.Errorf("an install that worked printed the package manager's output:\n%s", seen)
	}
	if strings.Contains(seen, secret) || other.requests.Load() > 0 {
		t.Errorf("the image saw a secret, or reached the host:\n%s", seen)
	}

	// What is revoked for the lane is closed to its package manager too.
	w.ok("revoke", "--lane", "a", "mirror.example.test")
	w.write(".laneward/project.json", `{"image": {"base": "`+name+`", "packages": ["gcc"]}}`)
	if seen := w.sh("a", "cat /seen").stdout; !strings.Contains(seen, "--no-remove gcc") || strings.Contains(seen, "reached the mirror") {
		t.Errorf("after the revoke, the image saw:\n%s", seen)
	}

	// A machine that has the base, and not the layer, installs the packages again.
	file := w.bundle("a")
	_, record := w.unpack(file)
	w.removeImage(record.RunConfig.Image.ID)
	replayed := w.elsewhere().laneward("replay", file)
	w.must(replayed)
	w.contains(replayed.stderr, "installing g++")
}

// removeImage removes an image, and the lane images that were made from it.
func (w *world) removeImage(id string) {
	baked := strings.Fields(w.ok("podman", "images", "--quiet", "--filter=label=dev.laneward.base="+id))
	w.ok(slices.Concat([]string{"podman", "rmi", "--force", "--ignore"}, baked, []string{id})...)
}
