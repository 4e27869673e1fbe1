package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/laneward/laneward/internal/sandbox/engine"
	"github.com/laneward/laneward/internal/util/fault"
)

const (
	labelAttribute = "security.selinux"
	// sharedLabel is the SELinux label that Podman gives a mount with the option z.
	sharedLabel = "system_u:object_r:container_file_t:s0"
)

// selinuxEnabled reports whether this host's kernel labels files and processes.
func selinuxEnabled() bool {
	_, err := os.Stat("/sys/fs/selinux/enforce")
	return err == nil
}

// labelReadOnlyMounts gives a container's read-only mounts the label that their option z asks for.
// Root must do that, since they are root's files, and rootless Podman may not relabel those.
// Podman leaves a file alone that has the label already.
func labelReadOnlyMounts(spec *engine.Container) error {
	for _, m := range spec.Mounts {
		if !slices.Contains(m.Options, "z") || !slices.Contains(m.Options, "ro") {
			continue
		}
		err := filepath.WalkDir(m.Source, func(path string, _ fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			return unix.Lsetxattr(path, labelAttribute, []byte(sharedLabel), 0)
		})
		if err != nil && !errors.Is(err, unix.ENOTSUP) { // some file systems have one label for all
			return fault.Host("cannot give %s an SELinux label for containers: %w", m.Source, err).Hint(fault.Doctor)
		}
	}
	return nil
}

// labelledForContainers reports whether SELinux lets every container read path.
func labelledForContainers(path string) bool {
	label := make([]byte, 256)
	n, err := unix.Getxattr(path, labelAttribute, label)
	if err != nil {
		return false
	}
	text := strings.TrimSuffix(string(label[:n]), "\x00")
	return strings.HasSuffix(text, ":container_file_t:s0") || strings.HasSuffix(text, ":container_ro_file_t:s0")
}
