package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"
)

// clearStateOfLastBoot removes the runtime state that Podman left before a reboot.
// That survives if its directory is not on a tmpfs, and Podman 5 then refuses to start.
func (e *Engine) clearStateOfLastBoot() {
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("storage-run-%d", e.UID))
	if e.ServiceAccount {
		dir = e.socketDir()
	}
	if boot, err := os.ReadFile("/proc/sys/kernel/random/boot_id"); err == nil {
		clearOtherBoot(cmp.Or(e.sessionDir(), dir), e.UID, boot)
	}
}

// clearOtherBoot removes Podman's state from uid's dir if it is marked with a
// boot other than this one, and follows no link out of dir. It reports nothing,
// because Podman names whatever is still in its way.
func clearOtherBoot(dir string, uid int, boot []byte) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return
	}
	defer root.Close()
	if info, err := root.Stat("."); err != nil || owner(info) != uid {
		return
	}
	marker, err := root.OpenFile("libpod/tmp/alive", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return
	}
	defer marker.Close()
	if info, err := marker.Stat(); err != nil || !info.Mode().IsRegular() {
		return
	}
	marked, _ := io.ReadAll(io.LimitReader(marker, 64))
	marked = bytes.TrimSpace(marked)
	// Podman 4 leaves the marker empty, and recovers by itself.
	if len(marked) > 0 && !bytes.Equal(marked, bytes.TrimSpace(boot)) {
		_ = root.RemoveAll("containers")
		_ = root.RemoveAll("libpod/tmp")
	}
}
