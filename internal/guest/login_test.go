package guest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoginPath(t *testing.T) {
	const (
		own  = "/opt/laneward/bin:/opt/toolchains/go/bin"
		lane = own + ":/usr/local/bin:/usr/bin:/bin"
	)
	for _, c := range []struct{ name, before, after, want string }{
		{"untouched", lane, lane, lane},
		{"reset", lane, "/usr/local/bin:/usr/bin:/bin:/usr/games", lane + ":/usr/games"},
		{"reordered", lane, "/usr/bin:/usr/sbin:" + own, lane + ":/usr/sbin"},
		{"emptied", lane, "", lane},
		{"conda and nvm", lane, "/conda:/nvm:/usr/bin:/late", own + ":/conda:/nvm:/usr/local/bin:/usr/bin:/bin:/late"},
		{"a parent's directories", "/venv:node_modules/.bin:" + lane, "/usr/bin", "/venv:node_modules/.bin:" + lane},
		{"a system directory in front", "/bin:" + own + ":/usr/bin", "/conda:/bin", "/bin:" + own + ":/conda:/usr/bin"},
		{"the working directory", lane, ":.:/usr/bin", lane},
		{"no PATH", "", "/usr/bin", lane},
		{"a replaced PATH", "/venv:/usr/bin", "/usr/bin", own + ":/venv:/usr/local/bin:/usr/bin:/bin"},
	} {
		got := loginPath(lane, c.before, c.after)
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
		if nested := loginPath(lane, got, c.after); nested != got {
			t.Errorf("%s: a nested shell has %s", c.name, nested)
		}
	}
}

func TestWrapLoginFiles(t *testing.T) {
	dir := t.TempDir()
	profile, linked, absent, guest := filepath.Join(dir, "profile"), filepath.Join(dir, "zprofile"), filepath.Join(dir, "zlogin"), filepath.Join(dir, "guest")
	for name, text := range map[string]string{profile: "RUNS=x${RUNS-}; PATH=/reset; return\n", guest: "#!/bin/sh\necho \"$2+$3\"\n"} {
		if err := os.WriteFile(name, []byte(text), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Symlink("profile", linked); err != nil {
		t.Fatal(err)
	}
	for range 2 { // as for an image that is built on a lane image
		if err := wrapLoginFiles([]string{profile, linked, absent}, guest); err != nil {
			t.Fatal(err)
		}
	}
	for file, want := range map[string]string{profile: "x /a b+/reset", linked: "x /a b+/a b+/reset"} {
		out, err := exec.Command("sh", "-euc", `PATH='/a b'; . "$0"; echo "$RUNS $PATH${laneward_path_0-}"`, file).CombinedOutput()
		if got := strings.TrimSpace(string(out)); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", file, got, err, want)
		}
	}
	if _, err := os.Lstat(absent); err == nil {
		t.Error("a file was made that would hide the distribution's own")
	}
}
