package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/guest/layout"
	"github.com/laneward/laneward/internal/sandbox/engine"
)

// verify compares what the kernel shows of a container's first process with
// spec: it has the planned user and privileges, no network device but loopback,
// and exactly the planned mounts. That catches what the engine's own
// configuration adds or loosens. It does not stop an engine that changes the
// container later.
func verify(pid, uid int, containerID string, spec *engine.Container) error {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	if err != nil {
		return err
	}
	if err := checkPrivileges(string(status), uid, spec); err != nil {
		return err
	}
	devices, err := os.ReadFile(fmt.Sprintf("/proc/%d/net/dev", pid))
	if err != nil {
		return err
	}
	if err := checkNetwork(string(devices)); err != nil {
		return err
	}
	table, err := os.Open(fmt.Sprintf("/proc/%d/mountinfo", pid))
	if err != nil {
		return err
	}
	defer table.Close()
	actual, err := mountinfo.GetMountsFromReader(table, nil)
	if err != nil {
		return err
	}
	host, err := mountinfo.GetMounts(nil)
	if err != nil {
		return err
	}
	plan, err := planMounts(spec, containerID, host)
	if err != nil {
		return err
	}
	return plan.check(actual)
}

// ContainerRoot is the user of a container whose image starts as root. On the host it is a subordinate id.
const ContainerRoot = "0:0"

// RootCapabilities are all that a container can be given, by their bits. They let an image's
// entrypoint own its files and switch to its own user, and hold only in the container's namespace.
var RootCapabilities = map[string]int{
	"CHOWN": unix.CAP_CHOWN, "DAC_OVERRIDE": unix.CAP_DAC_OVERRIDE, "FOWNER": unix.CAP_FOWNER, "KILL": unix.CAP_KILL,
	"SETGID": unix.CAP_SETGID, "SETUID": unix.CAP_SETUID, "NET_BIND_SERVICE": unix.CAP_NET_BIND_SERVICE,
}

// checkPrivileges takes the text of /proc/PID/status. The process must run as the
// account uid with no capability, unless spec asks for ContainerRoot.
func checkPrivileges(status string, uid int, spec *engine.Container) error {
	var capabilities uint64
	if spec.User == ContainerRoot && uid != 0 {
		account := uid
		_, ids, _ := strings.Cut(status, "\nUid:")
		if _, err := fmt.Sscan(ids, &uid); err != nil || uid == account {
			return errors.New("its root is not a subordinate id")
		}
		for name, bit := range RootCapabilities {
			if slices.Contains(spec.CapAdd, name) {
				capabilities |= 1 << bit
			}
		}
	}
	if uid == 0 {
		return errors.New("it belongs to root")
	}
	for _, want := range []string{
		fmt.Sprintf("Uid:\t%d\t%[1]d\t%[1]d\t%[1]d", uid), // real, effective, saved and file system
		fmt.Sprintf("CapBnd:\t%016x", capabilities), fmt.Sprintf("CapPrm:\t%016x", capabilities), "NoNewPrivs:\t1", "Seccomp:\t2",
	} {
		if !strings.Contains(status, "\n"+want+"\n") {
			return fmt.Errorf("its first process lacks %q", strings.ReplaceAll(want, "\t", " "))
		}
	}
	return nil
}

// tunnelStubs are the devices that the kernel puts in every network namespace
// while a tunnel module is loaded. They are down, and carry nothing without a real device.
var tunnelStubs = []string{"tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0", "ip6_vti0", "ip6tnl0", "ip6gre0"}

// checkNetwork takes the text of /proc/PID/net/dev, which has a line "NAME: COUNTERS" for each device.
func checkNetwork(devices string) error {
	for line := range strings.Lines(devices) {
		name, _, isDevice := strings.Cut(strings.TrimSpace(line), ":")
		if isDevice && name != "lo" && !slices.Contains(tunnelStubs, name) {
			return fmt.Errorf("it has the network device %s", name)
		}
	}
	return nil
}

// A mountPlan says what a container's mount table must hold.
type mountPlan struct {
	// required has a test for each mount point, of whether what is mounted there is what was asked for.
	required map[string]func(*mountinfo.Info) bool
	// optionalTmpfs lists the mount points where the engine may add an empty tmpfs.
	optionalTmpfs []string
	containerID   string
	host          []*mountinfo.Info // the host's mount table
}

func planMounts(spec *engine.Container, containerID string, host []*mountinfo.Info) (*mountPlan, error) {
	p := &mountPlan{required: map[string]func(*mountinfo.Info) bool{"/": readOnly}, containerID: containerID, host: host}
	if spec.User == ContainerRoot && !spec.ReadOnly {
		p.required["/"] = func(*mountinfo.Info) bool { return true } // what it writes there ends with the container
	}
	if spec.ReadWriteTmpfs {
		p.optionalTmpfs = layout.ScratchDirs // not every version of Podman adds them when asked through the API
	}
	for _, mount := range spec.Mounts {
		writable := !slices.Contains(mount.Options, "ro")
		switch mount.Type {
		case "tmpfs":
			p.required[mount.Destination] = p.privateTmpfs
			continue
		case "overlay":
			p.required[mount.Destination] = func(m *mountinfo.Info) bool { return m.FSType == "overlay" && (writable || readOnly(m)) }
			continue
		}
		want, err := bindOrigin(host, mount.Source)
		if err != nil {
			return nil, err
		}
		p.required[mount.Destination] = func(m *mountinfo.Info) bool {
			return sameDevice(m, &want) && m.Root == want.Root && (writable || readOnly(m))
		}
	}
	return p, nil
}

// bindOrigin returns the device and root that a bind mount of source shows in a mount table.
func bindOrigin(host []*mountinfo.Info, source string) (mountinfo.Info, error) {
	source, err := filepath.EvalSymlinks(source)
	if err != nil {
		return mountinfo.Info{}, err
	}
	var stat unix.Statx_t
	if err := unix.Statx(unix.AT_FDCWD, source, 0, unix.STATX_MNT_ID, &stat); err != nil {
		return mountinfo.Info{}, err
	}
	for _, m := range host {
		if uint64(m.ID) == stat.Mnt_id {
			return mountinfo.Info{Major: m.Major, Minor: m.Minor, Root: filepath.Join(m.Root, strings.TrimPrefix(source, m.Mountpoint))}, nil
		}
	}
	return mountinfo.Info{}, fmt.Errorf("no mount of the host holds %s", source)
}

// check fails unless actual holds every required mount, and beyond those only what the engine always adds.
func (p *mountPlan) check(actual []*mountinfo.Info) error {
	seen := map[string]bool{}
	for _, m := range actual {
		matches, isPlanned := p.required[m.Mountpoint]
		switch {
		case isPlanned && !matches(m):
			return fmt.Errorf("%s is not mounted as planned (%s, %s of %s)", m.Mountpoint, m.Options, m.Root, m.Source)
		case !isPlanned && !p.addedByEngine(m):
			return fmt.Errorf("%s is mounted, and is not in the plan (%s of %s)", m.Mountpoint, m.Root, m.Source)
		}
		seen[m.Mountpoint] = true
	}
	for target := range p.required {
		if !seen[target] {
			return fmt.Errorf("%s is not mounted", target)
		}
	}
	return nil
}

var harmlessDevices = []string{"/null", "/zero", "/full", "/random", "/urandom", "/tty"}

// addedByEngine recognises what every container has: the kernel's pseudo file
// systems, the masks over parts of them, and a few files that Podman generates.
func (p *mountPlan) addedByEngine(m *mountinfo.Info) bool {
	top, _, _ := strings.Cut(m.Mountpoint[1:], "/")
	switch {
	case slices.Contains(p.optionalTmpfs, m.Mountpoint):
		return p.privateTmpfs(m)
	case top != "proc" && top != "sys" && top != "dev":
		return p.isContainersOwn(m.Root)
	case slices.Contains([]string{"proc", "sysfs", "cgroup", "cgroup2", "devpts", "mqueue"}, m.FSType):
		return true
	case slices.Contains(harmlessDevices, m.Root):
		return m.FSType == "devtmpfs" || m.FSType == "tmpfs"
	case top == "sys" && wholeTmpfs(m):
		return true // with cgroup v1, /sys/fs/cgroup can be the host's own tmpfs
	}
	return p.privateTmpfs(m) || readOnly(m) && filepath.Base(m.Root) == ".empty-directory" // crun's mask
}

// privateTmpfs reports whether m is a tmpfs that the host does not have mounted, as it may its own /tmp.
func (p *mountPlan) privateTmpfs(m *mountinfo.Info) bool {
	return wholeTmpfs(m) && !slices.ContainsFunc(p.host, func(h *mountinfo.Info) bool {
		// Podman mounts /dev/shm in the container's own directory first, and we see that if we run in its namespace.
		return sameDevice(m, h) && !p.isContainersOwn(h.Mountpoint)
	})
}

// isContainersOwn reports whether path is in the directory that Podman keeps for this container.
func (p *mountPlan) isContainersOwn(path string) bool {
	return strings.Contains(path, "/"+p.containerID+"/userdata/")
}

func sameDevice(a, b *mountinfo.Info) bool { return a.Major == b.Major && a.Minor == b.Minor }
func wholeTmpfs(m *mountinfo.Info) bool    { return m.FSType == "tmpfs" && m.Root == "/" }
func readOnly(m *mountinfo.Info) bool      { return slices.Contains(strings.Split(m.Options, ","), "ro") }
