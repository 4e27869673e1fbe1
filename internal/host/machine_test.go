package host

import (
	"context"
	"io/fs"
	"maps"
	"os/exec"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

// A fixture maps a file to its text, and a program (a name without a slash) to what it
// prints for --version.
type fixture map[string]string

// absent takes an entry out of the healthy fixture.
const absent = "\x00"

var (
	person = &engine.Engine{UID: 1234, GID: 1234, Name: "dev", Home: "/home/dev"}

	healthy = fixture{
		"proc/sys/kernel/osrelease":         "6.1.0-18-amd64\n",
		"proc/self/ns/user":                 "",
		"proc/sys/user/max_user_namespaces": "63000\n",
		"sys/fs/cgroup/cgroup.controllers":  "cpu memory pids\n",
		"run/systemd/system":                "",
		"run/user/1234/systemd":             "",
		"run/user/1234/bus":                 "",
		"var/lib/systemd/linger/dev":        "",
		"etc/subuid":                        "dev:100000:65536\n",
		"etc/subgid":                        "dev:100000:65536\n",

		"git": "git version 2.39.5\n", "podman": "podman version 5.4.2\n",
		"newuidmap": "", "newgidmap": "", "nsenter": "", "crun": "", "apt-get": "",
	}
)

// machine returns a healthy host with f's changes applied.
func (f fixture) machine() *machine {
	all := maps.Clone(healthy)
	maps.Copy(all, f)
	maps.DeleteFunc(all, func(_, text string) bool { return text == absent })
	files := fstest.MapFS{}
	for name, text := range all {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return &machine{
		files: files,
		lookPath: func(program string) (string, error) {
			if _, ok := all[program]; !ok {
				return "", exec.ErrNotFound
			}
			return "/usr/bin/" + program, nil
		},
		versionOutput: func(_ context.Context, program string) (string, error) {
			data, err := fs.ReadFile(files, program)
			return string(data), err
		},
	}
}

func expect(t *testing.T, got Finding, status, detail, fix string) {
	t.Helper()
	if got.Status != status || !strings.Contains(got.Detail, detail) || !strings.Contains(got.Fix, fix) {
		t.Errorf("got %+v\nwant %s, a detail with %q and a fix with %q", got, status, detail, fix)
	}
}
