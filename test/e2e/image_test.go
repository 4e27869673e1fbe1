package e2e

import (
	"archive/tar"
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/sandbox/image"
)

// newImageName returns a name that no other test uses, and removes that image at the end.
func (w *world) newImageName() string {
	name := "localhost/test-" + strings.ToLower(rand.Text())
	w.t.Cleanup(func() { w.laneward("podman", "rmi", name) })
	return name
}

// loadEmptyImage makes an image with no files, and a configuration that no Containerfile need be able to write.
func (w *world) loadEmptyImage(config map[string]any) (name string) {
	w.t.Helper()
	name = w.newImageName()
	layer := make([]byte, 1024) // an empty tar
	encode := func(value any) []byte {
		text, err := json.Marshal(value)
		w.noError(err)
		return text
	}
	var archive bytes.Buffer
	out := tar.NewWriter(&archive)
	for file, data := range map[string][]byte{
		"layer.tar": layer,
		"config.json": encode(map[string]any{
			"os": "linux", "architecture": runtime.GOARCH, "author": name, "config": config, "history": []any{map[string]any{}},
			"rootfs": map[string]any{"type": "layers", "diff_ids": []string{fmt.Sprintf("sha256:%x", sha256.Sum256(layer))}},
		}),
		"manifest.json": encode([]any{map[string]any{"Config": "config.json", "RepoTags": []string{name + ":latest"}, "Layers": []string{"layer.tar"}}}),
	} {
		w.noError(out.WriteHeader(&tar.Header{Name: file, Mode: 0o644, Size: int64(len(data))}))
		_, err := out.Write(data)
		w.noError(err)
	}
	w.noError(out.Close())
	load := w.command("laneward", "podman", "load", "--quiet")
	load.Stdin = &archive
	w.must(w.finish(load))
	return name
}

func TestAnImageThatReachesForTheHostIsRefused(t *testing.T) {
	w := newWorld(t)
	o := w.origin(hello)
	bare := w.loadEmptyImage(map[string]any{"Env": []string{"A=1", "HTTPS_PROXY"}})
	onBuild := w.loadEmptyImage(map[string]any{"OnBuild": []string{"ADD http://" + o.address + "/ /fetched"}})
	for project, want := range map[string]string{
		`{"image": {"base": "` + bare + `"}}`:     `"HTTPS_PROXY" with no value`,
		`{"database": {"image": "` + bare + `"}}`: `"HTTPS_PROXY" with no value`,
		`{"image": {"base": "` + onBuild + `"}}`:  "ONBUILD",
	} {
		w.write(".laneward/project.json", project)
		if r := w.laneward("add", "a"); r.code != 2 || !strings.Contains(r.stderr, want) {
			t.Errorf("%s\n%s", project, r)
		}
	}
	if o.requests.Load() > 0 {
		t.Error("an image's step reached the host's loopback")
	}
}

func TestTheBakeGetsNoProxyPassword(t *testing.T) {
	w := newWorld(t)
	name := w.newImageName()
	build := w.command("laneward", "podman", "build", "--quiet", "--layers=false", "--network=none", "--tag", name, "-")
	build.Stdin = strings.NewReader("FROM " + image.DefaultBase + `
RUN printf '#!/bin/sh\nenv >/seen-by-git\necho /nowhere\n' >/usr/local/bin/git && chmod +x /usr/local/bin/git && echo ` + name + " >/name\n")
	w.must(w.finish(build))

	w.env = append(w.env, "HTTPS_PROXY=http://me:made-up-password@"+w.origin(hello).address)
	w.write(".laneward/project.json", `{"image": {"base": "`+name+`"}}`)
	seen := w.completed(w.run("a", "cat /seen-by-git")).stderr
	if w.contains(seen, "PATH="); strings.Contains(seen, "made-up-password") {
		t.Errorf("the image's git saw the proxy's password:\n%s", seen)
	}
}
