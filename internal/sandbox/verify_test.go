package sandbox

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/moby/sys/mountinfo"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/laneward/laneward/internal/sandbox/engine"
)

const hostTable = `20 1 0:30 / /run rw - tmpfs tmpfs rw
21 1 0:60 / /storage/c0ffee/userdata/shm rw - tmpfs shm rw
22 1 0:61 / /storage/beef/userdata/shm rw - tmpfs shm rw
`

const goodTable = `1 0 0:45 / / ro - overlay overlay rw
2 1 0:48 / /sys ro - sysfs sysfs ro
3 1 0:50 / /proc rw - proc proc rw
4 1 0:51 / /dev rw - tmpfs tmpfs rw
5 4 0:9 /null /dev/null rw - devtmpfs devtmpfs rw
6 3 0:9 /null /proc/keys rw - devtmpfs devtmpfs rw
7 1 8:0 /storage/c0ffee/userdata/passwd /etc/passwd ro - ext4 /dev/sda rw
8 1 0:52 / /tmp rw - tmpfs tmpfs rw
`

func TestCheckMounts(t *testing.T) {
	parse := func(table string) []*mountinfo.Info {
		mounts, err := mountinfo.GetMountsFromReader(strings.NewReader(table), nil)
		if err != nil {
			t.Fatal(err)
		}
		return mounts
	}
	spec := &engine.Container{ReadWriteTmpfs: true, Mounts: []specs.Mount{{Type: "tmpfs", Destination: "/tmp"}}}
	plan, err := planMounts(spec, "c0ffee", parse(hostTable))
	if err != nil {
		t.Fatal(err)
	}
	check := func(table string) error { return plan.check(parse(table)) }
	if err := check(goodTable + "9 1 0:53 / /run rw - tmpfs tmpfs rw\n"); err != nil {
		t.Errorf("an optional tmpfs: %v", err)
	}
	if err := check(goodTable + "9 4 0:60 / /dev/shm rw - tmpfs shm rw\n"); err != nil {
		t.Errorf("its own /dev/shm, which the host sees too: %v", err)
	}
	if err := check(goodTable); err != nil {
		t.Fatal(err)
	}
	for name, table := range map[string]string{
		"a host directory":        goodTable + "9 1 8:0 /home/me /mnt ro - ext4 /dev/sda rw\n",
		"one hidden under /dev":   goodTable + "9 4 8:0 /home/me /dev/x ro - ext4 /dev/sda rw\n",
		"part of a host tmpfs":    goodTable + "9 4 0:30 /bus /dev/shm rw - tmpfs tmpfs rw\n",
		"a host tmpfs under /dev": goodTable + "9 4 0:30 / /dev/shm rw - tmpfs tmpfs rw\n",
		"a host tmpfs as /run":    goodTable + "9 1 0:30 / /run rw - tmpfs tmpfs rw\n",
		"a host tmpfs as /tmp":    strings.Replace(goodTable, "0:52", "0:30", 1),
		"another's /dev/shm":      goodTable + "9 4 0:61 / /dev/shm rw - tmpfs shm rw\n",
		"a disk":                  goodTable + "9 4 0:9 /sda /dev/sda rw - devtmpfs devtmpfs rw\n",
		"another container's":     goodTable + "9 1 8:0 /storage/beef/userdata/x /x ro - ext4 /dev/sda rw\n",
		"over a planned mount":    goodTable + "9 8 8:0 /tmp /tmp rw - ext4 /dev/sda rw\n",
		"a writable image":        strings.Replace(goodTable, "/ / ro", "/ / rw", 1),
		"a planned mount missing": strings.Split(goodTable, "8 1 0:52")[0],
	} {
		if check(table) == nil {
			t.Errorf("%s passes", name)
		}
	}
}

func TestCheckPrivileges(t *testing.T) {
	const good = "Name:\tx\nUid:\t7\t7\t7\t7\nCapPrm:\t0000000000000000\nCapBnd:\t0000000000000000\nNoNewPrivs:\t1\nSeccomp:\t2\n"
	if err := checkPrivileges(good, 7, &engine.Container{}); err != nil {
		t.Fatal(err)
	}
	for from, to := range map[string]string{"Uid:\t7\t7": "Uid:\t7\t0", "Bnd:\t00": "Bnd:\t01", "Privs:\t1": "Privs:\t0", "Seccomp:\t2": "Seccomp:\t0"} {
		if checkPrivileges(strings.Replace(good, from, to, 1), 7, &engine.Container{}) == nil {
			t.Errorf("%q passes", to)
		}
	}
}

func TestAContainersRootIsASubordinateIDWithThePlannedCapabilities(t *testing.T) {
	const good = "Name:\tx\nUid:\t9\t9\t9\t9\nCapPrm:\t0000000000000081\nCapBnd:\t0000000000000081\nNoNewPrivs:\t1\nSeccomp:\t2\n"
	spec := &engine.Container{User: ContainerRoot, CapAdd: []string{"CHOWN", "SETUID", "SYS_ADMIN"}}
	if err := checkPrivileges(good, 7, spec); err != nil {
		t.Fatal(err)
	}
	for _, change := range [][2]string{{"9", "7"}, {"9", "0"}, {"000081", "200081"}} {
		if checkPrivileges(strings.ReplaceAll(good, change[0], change[1]), 7, spec) == nil {
			t.Errorf("%q passes", change)
		}
	}
	if checkPrivileges(good, 9, &engine.Container{User: "9:9", CapAdd: spec.CapAdd}) == nil {
		t.Error("a container that runs as the account has capabilities")
	}
}

func TestCheckNetwork(t *testing.T) {
	const good = "Inter-|   Receive\n face |bytes\n    lo: 0 0\n  sit0: 0 0\n"
	if err := checkNetwork(good); err != nil {
		t.Fatal(err)
	}
	if err := checkNetwork(good + "  tap0: 0 0\n"); err == nil || !strings.Contains(err.Error(), "tap0") {
		t.Errorf("with another device: %v", err)
	}
}

func TestUnenforced(t *testing.T) {
	limits, cgroup := Limits{Memory: 1 << 30, CPUs: 1.5, Pids: 100}, t.TempDir()
	if got := limits.unenforced(cgroup, false); !slices.Equal(got, []string{"memory", "cpus", "pids"}) {
		t.Errorf("with no controller: %v", got)
	}
	for file, text := range map[string]string{"memory.max": "max\n", "cpu.max": "150000 100000\n"} {
		if err := os.WriteFile(filepath.Join(cgroup, file), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got := limits.unenforced(cgroup, true); !slices.Equal(got, []string{"memory"}) {
		t.Errorf("with only memory unlimited: %v", got)
	}
	if r := limits.Resources([]string{"memory"}); *r.Memory.Limit != 1<<30 || r.CPU != nil || r.Pids != nil {
		t.Errorf("asks for %+v", r)
	}
}

func TestDialNoFollow(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("x", 150))
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	l, err := net.Listen("unixpacket", "socket")
	if err := errors.Join(err, os.Symlink("socket", "link")); err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	conn, err := DialNoFollow("unixpacket", dir+"/socket")
	if err != nil {
		t.Fatalf("a long path: %v", err)
	}
	conn.Close()
	if _, err := DialNoFollow("unixpacket", dir+"/link"); err == nil {
		t.Error("it followed a link")
	}
}

func TestCheckTypes(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	defer w.Close()
	pipe := []*os.File{r}
	if checkTypes(pipe, []fs.FileMode{fs.ModeNamedPipe}) != nil || checkTypes(pipe, []fs.FileMode{fs.ModeSocket}) == nil || checkTypes(pipe, nil) == nil {
		t.Error("a pipe must pass as one pipe and as nothing else")
	}
}
