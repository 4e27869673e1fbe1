package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
)

// Limits bound what a container may use. A field that is zero sets no limit.
type Limits struct {
	Memory int64 // in bytes
	CPUs   float64
	Pids   int
}

const (
	cpuPeriod = 100_000 // microseconds
	// guestThreads is added to the cgroup's limit on processes, so that the guest
	// can still start a thread when the command has reached its own limit.
	guestThreads = 64
)

// Resources returns the limits that these cgroup controllers can enforce. It leaves
// the others out, because the engine would refuse them or silently drop them.
func (l Limits) Resources(controllers []string) *specs.LinuxResources {
	if len(controllers) == 0 {
		return nil
	}
	var r specs.LinuxResources
	if l.Memory > 0 && slices.Contains(controllers, "memory") {
		r.Memory = &specs.LinuxMemory{Limit: new(l.Memory), Swap: new(l.Memory)}
	}
	if l.CPUs > 0 && slices.Contains(controllers, "cpu") {
		r.CPU = &specs.LinuxCPU{Quota: new(int64(l.CPUs * cpuPeriod)), Period: new(uint64(cpuPeriod))}
	}
	if l.Pids > 0 && slices.Contains(controllers, "pids") {
		r.Pids = &specs.LinuxPids{Limit: int64(l.Pids + guestThreads)}
	}
	return &r
}

// unenforced names the limits that the kernel does not show in the container's
// cgroup directory. rlimitHolds says that RLIMIT_NPROC enforces Pids without a cgroup.
func (l Limits) unenforced(cgroup string, rlimitHolds bool) []string {
	holds := func(file string, limit float64) bool {
		data, _ := os.ReadFile(filepath.Join(cgroup, file)) // a missing file is a missing limit
		first, _, _ := strings.Cut(strings.TrimSpace(string(data)), " ")
		value, err := strconv.ParseFloat(first, 64)
		return limit == 0 || err == nil && value <= limit
	}
	var names []string
	if !holds("memory.max", float64(l.Memory)) {
		names = append(names, "memory")
	}
	if !holds("cpu.max", l.CPUs*cpuPeriod) {
		names = append(names, "cpus")
	}
	if l.Pids > 0 && !rlimitHolds && !holds("pids.max", float64(l.Pids+guestThreads)) {
		names = append(names, "pids")
	}
	return names
}

// cgroupOf returns the path of a process's cgroup in the v2 hierarchy.
func cgroupOf(pid int) string {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid)) // on failure, every limit is reported as unenforced
	_, path, _ := strings.Cut(string(data), "0::")
	path, _, _ = strings.Cut(path, "\n")
	return path
}

// RlimitPerNamespace reports whether this kernel counts RLIMIT_NPROC for each
// user namespace, which makes it a limit on one container. That needs Linux 5.14.
func RlimitPerNamespace() bool {
	var name unix.Utsname
	var major, minor int
	if unix.Uname(&name) != nil {
		return false
	}
	_, err := fmt.Sscanf(unix.ByteSliceToString(name.Release[:]), "%d.%d", &major, &minor)
	return err == nil && (major > 5 || major == 5 && minor >= 14)
}
