package sandbox

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// OutOfMemory reports whether the kernel killed a process of the container for
// lack of memory while the last command ran. It is always false on a host that
// does not enforce the memory limit.
func (s *Sandbox) OutOfMemory() bool { return s.outOfMemory }

// recordOOMKills must be called as soon as a command has ended: if the guest was
// killed too, the cgroup and its count are about to be removed.
func (s *Sandbox) recordOOMKills() {
	kills := readOOMKills(s.memoryCgroup)
	s.outOfMemory = kills > s.oomKills
	s.oomKills = max(kills, s.oomKills)
}

// readOOMKills returns how many of a cgroup's processes were killed for lack of memory, or 0 if it cannot tell.
func readOOMKills(cgroup string) int {
	if cgroup == "" {
		return 0
	}
	events, _ := os.ReadFile(filepath.Join(cgroup, "memory.events"))
	for line := range strings.Lines(string(events)) {
		if count, ok := strings.CutPrefix(line, "oom_kill "); ok {
			n, _ := strconv.Atoi(strings.TrimSpace(count))
			return n
		}
	}
	return 0
}
