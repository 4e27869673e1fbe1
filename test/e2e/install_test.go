package e2e

import (
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

const (
	releaseTag     = "v1.2.0-rc.1"
	releasePackage = "laneward_" + releaseTag + "_" + runtime.GOARCH + ".deb"
	releaseArchive = "laneward_" + releaseTag + "_linux_" + runtime.GOARCH + ".tar.gz"
)

// script runs shell commands in dir, with the world's variables and the
// arguments as $1 and so on.
func (w *world) script(dir, commands string, args ...string) string {
	w.t.Helper()
	cmd := w.command("sh", append([]string{"-ec", commands, "sh"}, args...)...)
	cmd.Dir = dir
	return w.must(w.finish(cmd))
}

// make runs make with the caller's Go settings and caches.
func (w *world) make(dir, umask string, args ...string) {
	w.t.Helper()
	cmd := exec.Command("sh", append([]string{"-c", "umask " + umask + ` && exec make "$@"`, "sh"}, args...)...)
	cmd.Dir = dir
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains([]string{"MAKEFLAGS", "VERSION", "DESTDIR"}, name)
	})
	w.must(w.finish(cmd))
}

// publish commits Laneward's source as it is now to a new repository, and returns its URL.
func (w *world) publish() string {
	w.t.Helper()
	origin := filepath.Join(w.dir, "laneward.git")
	w.script("../..", `git init -q --bare "$1"; export GIT_DIR="$1" GIT_WORK_TREE=.; git add -A; git commit -qm release; git tag "$2"`, origin, releaseTag)
	return "file://" + origin
}

func TestInstall(t *testing.T) {
	w := newWorld(t, ".laneward/project.json", `{"version": 1, "checks": {"lane": [{"name": "test", "command": ["test", "-s", "src/b"]}]}}`)
	url, first, second := w.publish(), filepath.Join(w.dir, "first"), filepath.Join(w.dir, "second clone")
	w.git("clone", "-q", url, first)
	w.git("clone", "-q", url, second)

	stage := filepath.Join(w.dir, "it's staged")
	w.make(first, "077", "install", "DESTDIR="+stage, "PREFIX=/opt/lane ward")
	w.make(first, "022", "dist", "ARCHS="+runtime.GOARCH)
	w.make(second, "077", "dist", "ARCHS="+runtime.GOARCH)
	if a, b := w.read(first, "dist/SHA256SUMS"), w.read(second, "dist/SHA256SUMS"); a != b {
		t.Errorf("two builds of one commit differ:\n%s%s", a, b)
	}
	w.script(w.dir, `mv first/dist .; rm -rf "$@" laneward.git`, first, second)
	w.contains(w.script(w.dir, `cd dist; sha256sum --check SHA256SUMS`), releasePackage+": OK", releaseArchive+": OK")

	// dpkg gets a root of its own, so that this host's Laneward is left alone.
	const dpkg = `PATH=$PATH:/usr/sbin:/sbin dpkg --root="$PWD/root" --log=/dev/null --force-not-root --force-depends `
	w.script(w.dir, `mkdir -p root/var/lib/dpkg archive; tar -xpf "dist/$2" -C archive --strip-components=1; `+dpkg+`--install "dist/$1"`, releasePackage, releaseArchive)
	w.contains(w.script(w.dir, dpkg+"--verify; "+dpkg+"--status laneward"), "Version: 1.2.0~rc.1\n", "podman (>= 4.3)")
	w.contains(w.script(w.dir, "zcat root/usr/share/man/man1/laneward.1.gz root/usr/share/doc/laneward/NOTICES.gz | grep -e '^.TH' -e '^===='"),
		".TH LANEWARD 1", "modernc.org/sqlite@", "==== highlight.js-")
	if exists("/etc/debian_version") {
		w.contains(w.script(w.dir, `apt-get install --simulate --allow-downgrades "./dist/$1"`, releasePackage), "Inst laneward")
	}

	for _, way := range []struct{ name, prefix, zsh, hint string }{
		{"package", filepath.Join(w.dir, "root/usr"), "vendor-completions", "apt-get install --reinstall ./" + releasePackage},
		{"archive", filepath.Join(w.dir, "archive"), "site-functions", "from " + releaseArchive},
		{"clone", filepath.Join(stage, "opt/lane ward"), "site-functions", "make install PREFIX="},
	} {
		w.contains(w.script(way.prefix, `cd share; cat bash-completion/completions/laneward zsh/$1/_laneward fish/vendor_completions.d/laneward.fish`, way.zsh),
			"complete -o default", "#compdef laneward", "complete -c laneward")
		if private := w.script(way.prefix, `find . -mindepth 1 ! -perm -o=r`); private != "" {
			t.Errorf("%s: others cannot read:\n%s", way.name, private)
		}
		w.useInstalled(way.name, way.prefix, way.hint)
	}
	w.checkStatic(filepath.Join(w.dir, "archive/bin/laneward"))

	w.script(w.dir, dpkg+"--remove laneward")
	w.make("../..", "022", "uninstall", "DESTDIR="+stage, "PREFIX=/opt/lane ward")
	if left := w.script(w.dir, `find root "$1" -type f ! -path 'root/var/*'`, stage); left != "" {
		t.Errorf("removal left:\n%s", left)
	}
}

// useInstalled runs a lane through a link to the laneward in prefix, with its
// guest missing, of another version, and as it was installed.
func (w *world) useInstalled(id, prefix, hint string) {
	w.t.Helper()
	link, guest, kept := filepath.Join(w.dir, id+"-link"), filepath.Join(prefix, "bin/laneward-guest"), filepath.Join(w.dir, "guest")
	run := func() result {
		return w.finish(w.command(link, "run", id, "--json", "--own", "src", "--", "sh", "-c", "echo b > src/b"))
	}
	refused := func(why string) {
		w.t.Helper()
		r := run()
		w.contains(r.String(), "exited 125", why, hint)
	}
	w.script(prefix, `ln -s "$PWD/bin/laneward" "$1"; mv "$2" "$3"`, link, guest, kept)
	w.contains(w.script(w.dir, `"$1" --version`, link), releaseTag)
	refused("the guest is missing")
	w.script(prefix, `printf '#!/bin/sh\necho 0\n' >"$1"; chmod +x "$1"`, guest)
	refused("of another version")
	w.script(prefix, `mv "$1" "$2"`, kept, guest)
	w.completed(w.report(run()))
}

func (w *world) checkStatic(program string) {
	w.t.Helper()
	f, err := elf.Open(program)
	if err != nil {
		w.t.Fatal(err)
	}
	defer f.Close()
	if f.Section(".interp") != nil {
		w.t.Errorf("%s needs the C library of the host that built it", program)
	}
}
