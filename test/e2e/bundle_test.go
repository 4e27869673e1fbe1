package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/laneward/laneward/internal/channel"
	"github.com/laneward/laneward/internal/home"
)

func TestABundleHoldsNoSecret(t *testing.T) {
	const stored, dotenv, passed, committed = "stored-7f3a9c1e5b", "dotenv-2b8d4f6a0c", "passed-9e1c7a3f5d", "committed-4d2f8b6e"
	w := newWorld(t, ".gitignore", ".env\n", "app/.env.test", "TEST_KEY="+committed+"\n")
	w.write(".env", "API_KEY="+dotenv+"\nPORT=3000\n", "../brief", "Use "+stored)
	const bot = "12345:made-up-bot-token"
	w.storeSecret("STORED", stored)
	w.noError(channel.SaveToken(home.At(filepath.Join(w.dir, "state")), "telegram", bot))
	token := strings.TrimSpace(w.ok("token"))
	file := filepath.Join(w.dir, "a.lane.tar.gz")
	stops := func(why, value string) {
		t.Helper()
		r := w.laneward("bundle", "a", "-o", file)
		if left, _ := filepath.Glob(filepath.Join(w.dir, "*.lane*")); r.code != 2 || !strings.Contains(r.stderr, why) || strings.Contains(r.stderr, value) || left != nil {
			t.Fatalf("want %q, and no file: %v\n%s", why, left, r)
		}
	}

	w.ok("add", "a", "--own", "src", "--env", "SIGNING_SALT="+passed, "--", "sh", "-c", `echo "$SIGNING_SALT $PGPASSWORD." | tee src/a.txt`)
	stops("has no verdict", passed)
	r := w.completed(w.report(w.laneward("run", "a", "--json")))
	_, password, _ := strings.Cut(strings.TrimSpace(w.read(r.Worktree, "src/a.txt")), " ")
	stops("the value of SIGNING_SALT is in src/a.txt", passed)
	w.contains(w.inBundle(w.bundle("a", "--not-secret", "SIGNING_SALT")), passed)

	for name, value := range map[string]string{"STORED": stored, "API_KEY": dotenv, "the hub's token": token, "the telegram token": bot, "TEST_KEY": committed} {
		w.noError(os.WriteFile(filepath.Join(r.Worktree, "src/a.txt"), []byte("\x00"+value), 0o644))
		stops("is stale", value)
		w.ok("check", "a")
		stops("the value of "+name+" is in src/a.txt", value)
	}
	w.noError(os.WriteFile(filepath.Join(r.Worktree, "src/a.txt"), []byte("clean\n"), 0o644))
	w.ok("check", "a")
	whole := w.laneward("bundle", "a", "-o", filepath.Join(t.TempDir(), "whole"))
	w.contains(whole.stderr, "warning: app/.env.test is committed", "--thin")
	thin := w.inBundle(w.bundle("a", "--thin"))
	w.contains(thin, "******** ********.", "API_KEY=laneward-masked-API_KEY", "PORT=3000", `"SIGNING_SALT"`)
	for _, value := range []string{stored, dotenv, passed, committed, token, password} {
		if strings.Contains(thin, value) {
			t.Errorf("the bundle holds %s", value)
		}
	}

	w.completed(w.run("a", "true", "--brief", "../brief"))
	stops("the value of STORED is in the brief", stored)
}

// The image has no program but the guest, so that it is quick to build and to move.
func TestABundlesImage(t *testing.T) {
	w := newWorld(t)
	w.write(".laneward/Containerfile", "FROM scratch\nCOPY marker /marker\n", ".laneward/marker", w.dir,
		".laneward/project.json", `{"version": 1, "image": {"containerfile": ".laneward/Containerfile"}}`)
	w.commit()
	w.ok("trust")
	guest := []string{"--", "/opt/laneward/bin/laneward-guest", "protocol"}
	forget := func(id string) {
		baked := strings.Fields(w.ok("podman", "images", "--quiet", "--filter=label=dev.laneward.base="+id))
		w.ok(append(append([]string{"podman", "rmi", "--force", "--ignore"}, baked...), id)...)
	}
	imageOf := func(file string) string {
		_, record := w.unpack(file)
		t.Cleanup(func() { forget(record.RunConfig.Image.ID) })
		return record.RunConfig.Image.ID
	}
	ci := w.elsewhere()

	w.ok(append([]string{"run", "built"}, guest...)...)
	recipe, withImage := w.bundle("built"), w.bundle("built", "--with-image")
	if w.read(withImage) != w.read(w.bundle("built", "--with-image")) {
		t.Error("the same image gave different bytes")
	}
	w.write(".laneward/marker", "changed")
	w.refused("has changed since", "bundle", "built", "-o", "../unwritten")
	id := imageOf(recipe)
	forget(id)
	ci.refused("--build", "replay", recipe)
	if r := ci.replay(0, withImage, "--rerun"); len(r.Drift) > 0 {
		t.Errorf("the image is not the same: %s", r.drift())
	}
	forget(id)
	rebuilt := ci.replay(0, recipe, "--build", "--rerun")
	w.contains(rebuilt.drift(), "image: was "+id[:12])
	_, here, _ := strings.Cut(rebuilt.Drift[0].Detail, "here ")
	forget(strings.TrimSpace(w.ok("podman", "image", "inspect", "--format={{.ID}}", here)))

	// Baking runs the ONBUILD steps of an image that the person chose, but not those of a bundle's.
	name := "localhost/laneward-test-onbuild:" + w.homeID()
	w.write("../onbuild/Containerfile", "FROM scratch\nCOPY marker /marker\nONBUILD COPY laneward-guest /planted/\n", "../onbuild/marker", w.dir)
	build := w.command("sh", "-ec", `tar -C ../onbuild -c . | laneward podman build --layers=false --format=docker --tag "$0" -`, name)
	w.must(w.finish(build))
	w.write(".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "planted", "command": ["/planted/laneward-guest", "protocol"]}]}}`)
	w.ok(append([]string{"run", "named", "--image", name}, guest...)...)
	byName, withImage := w.bundle("named"), w.bundle("named", "--with-image")
	forget(imageOf(byName))
	ci.refused("--pull", "replay", byName)
	loaded := ci.replay(1, withImage)
	_, here, _ = strings.Cut(loaded.Drift[0].Detail, "here ")
	defer forget(strings.TrimSpace(w.ok("podman", "image", "inspect", "--format={{.ID}}", here)))
	if *loaded.Reproduced.Checks[0].ExitCode != 127 || w.ok("podman", "image", "inspect", "--format={{.RepoTags}}", here) != "[]\n" {
		t.Errorf("the image kept its steps or its name\n%s", loaded)
	}
}
