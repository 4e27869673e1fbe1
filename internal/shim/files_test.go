package shim

import (
	"strings"
	"testing"
)

func TestFileCommandsChangeFilesAlone(t *testing.T) {
	const edit = "echo edited >a.txt; "
	const patch = edit + "git diff >../patch; git restore .; "
	for _, c := range []struct {
		script, status string
		code           int
	}{
		{"git mv a.txt b.txt", "D a.txt\n?? b.txt", 0},
		{"git mv a.txt b.txt; git mv b.txt c.txt", "D a.txt\n?? c.txt", 0},
		{"git rm -q main/x; git -C main mv ../main ../moved", "D main/x\n D main/y\n?? moved/", 0},
		{"git mv -n a.txt b.txt", "", 0},
		{"git mv a.txt main/x", "", 128},
		{"touch main/new; git rm -qr main", "D main/x\n D main/y\n?? main/new", 0},
		{edit + "git rm a.txt", "M a.txt", 1},
		{edit + "git rm -f a.txt", "D a.txt", 0},
		{edit + "git restore a.txt", "", 0},
		{edit + "git restore --staged --worktree --source=HEAD .", "", 0},
		{edit + "git checkout -- a.txt", "", 0},
		{edit + "git checkout .", "", 0},
		{"rm a.txt; git checkout a.txt", "", 0},
		{"rm -r main; git checkout HEAD main", "", 0},
		{"rm main/x; cd main; git checkout -f x", "", 0},
		{"git checkout HEAD~ -- a.txt", "M a.txt", 0},
		{patch + "git apply ../patch", "M a.txt", 0},
		{patch + "git apply <../patch; git apply -R ../patch", "", 0},
		{edit + "git diff >../patch; git restore a.txt; git apply --3way ../patch", "M a.txt", 0},
		{"rm main/x; git checkout main", "D main/x", ExitRefused},
		{"git checkout feature", "", ExitRefused},
	} {
		t.Run(c.script, func(t *testing.T) {
			lane := newRepo(t, tempDir(t)+"/lane")
			for _, name := range []string{"a.txt", "main/x", "main/y"} {
				write(t, lane+"/"+name, name+"\n")
			}
			git(t, lane, "add", ".")
			git(t, lane, "commit", "-qm", "second")
			write(t, lane+"/.git/hooks/post-checkout", "#!/bin/sh\ntouch hooked\n")
			out, code := shimmedShell(t, lane)(c.script)
			if status := git(t, lane, "status", "--porcelain"); code != c.code || status != c.status {
				t.Errorf("exit %d\n%s\nstatus:\n%s", code, out, status)
			}
		})
	}
}

func TestSubmodules(t *testing.T) {
	root := tempDir(t)
	lane := newRepo(t, root+"/lane")
	for _, name := range []string{"there", "missing"} {
		git(t, lane, "-c", "protocol.file.allow=always", "submodule", "add", newRepo(t, root+"/"+name), name)
	}
	git(t, lane, "commit", "-qm", "submodules")
	sh := shimmedShell(t, lane)
	for _, script := range lines("init; sync --recursive; update; --quiet update --init --recursive --depth 1 -j 4; foreach git status") {
		if out, code := sh("git submodule " + script); code != 0 {
			t.Errorf("git submodule %s: exit %d\n%s", script, code, out)
		}
	}
	for _, command := range []string{"git tag v1", "'git tag $name'"} {
		if out, code := sh("git submodule foreach --recursive " + command); code == 0 {
			t.Errorf("foreach %s ran:\n%s", command, out)
		}
	}

	git(t, lane, "submodule", "deinit", "missing")
	if out, code := sh("git submodule update --init -- there"); code != 0 {
		t.Errorf("exit %d\n%s", code, out)
	}
	if out, code := sh("git submodule update --init"); code != 1 || !strings.Contains(out, "submodule missing is not in this lane") {
		t.Errorf("exit %d\n%s", code, out)
	}
}
