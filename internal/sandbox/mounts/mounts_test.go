package mounts

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/laneward/laneward/internal/util/fault"
)

func TestResolve(t *testing.T) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(top)
	for _, dir := range []string{"home/repo/src", "home/repo2", "agent/deep", "piped", "config"} {
		err = errors.Join(err, os.MkdirAll(dir, 0o755))
	}
	if err := errors.Join(err, os.Symlink("home/repo", "link"), syscall.Mknod("agent/deep/s", syscall.S_IFSOCK, 0), syscall.Mkfifo("piped/f", 0o600)); err != nil {
		t.Fatal(err)
	}
	protected := []Protected{{top + "/link", "the repository"}, {top + "/config/not/yet", "the config"}, {"", "unset"}}
	resolve := func(entry string) (Mount, error) {
		absolute, err := Absolute(entry)
		if err != nil {
			return Mount{}, err
		}
		return Resolve(absolute, protected)
	}

	for entry, target := range map[string]string{"home/repo2": top + "/home/repo2", "home/repo2:/mnt/x/": "/mnt/x", "home/repo2:/mnt/x:ro": "/mnt/x", "home/repo2:~/.m2": "/home/lane/.m2"} {
		if m, err := resolve(entry); err != nil || m != (Mount{top + "/home/repo2", target}) {
			t.Errorf("%s: got %v, %v", entry, m, err)
		}
	}
	for entry, want := range map[string]string{
		"home":                         "overlaps the repository",
		"home/repo/src":                "overlaps the repository",
		"link:/mnt/x":                  "overlaps the repository",
		"config":                       "overlaps the config",
		"agent":                        "is a socket",
		"agent/deep/s":                 "is a socket",
		"piped":                        "is a FIFO",
		"missing":                      "no such file",
		":/mnt":                        "no host path",
		"home/repo2:mnt":               "absolute",
		"home/repo2:/mnt/x:rw":         "always read-only",
		"home/repo2:/":                 "the sandbox needs",
		"home/repo2:/mnt/../workspace": "the sandbox needs",
		"home/repo2:/run/laneward":     "the sandbox needs",
		"home/repo2:~":                 "cover the sandbox's /home/lane",
		"home/repo2:/home":             "cover the sandbox's /home/lane",
		"home/repo2:~/../../workspace": "the sandbox needs",
		"home/repo2:/usr":              "/usr/bin/git",
	} {
		if _, err := resolve(entry); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

func TestToolchain(t *testing.T) {
	for target, want := range map[string]string{
		"/opt/toolchains/go": "/opt/toolchains/go", "/opt/toolchains/node/bin/node": "/opt/toolchains/node", "/opt/other": "",
	} {
		if got := (Mount{Target: target}).Toolchain(); got != want {
			t.Errorf("%s: got %q", target, got)
		}
	}
}

func TestStageLeavesTheOriginalPrivate(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	private := filepath.Join(t.TempDir(), "private")
	if err := errors.Join(os.Mkdir(private, 0o700), os.WriteFile(private+"/tool", []byte("x"), 0o700), os.Symlink("tool", private+"/link")); err != nil {
		t.Fatal(err)
	}
	m := Mount{private, "/mnt/x"}
	staged, err := m.Stage(filepath.Join(t.TempDir(), "a/b"))
	if err != nil || m.WorldReadable() {
		t.Fatalf("public %v, %v", m.WorldReadable(), err)
	}
	for path, want := range map[string]os.FileMode{private + "/tool": 0o700, staged.Source + "/link": 0o745} {
		if info, err := os.Stat(path); err != nil || info.Mode() != want {
			t.Errorf("%s: got %v, %v", path, info, err)
		}
	}
}
